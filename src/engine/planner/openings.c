#include "engine/planner/openings.h"

#include "engine/planner/planner_queries.h"

/* Longer than the planner's horizon, so that an answer serves for some weeks. */
#define SEARCHED_S (YEAR_S + 60 * DAY_S)
#define SERVES_S (30 * DAY_S)
#define MOST_REMEMBERED 1000

/* A demand for which a search found no opening. */
struct closure {
    struct shape shape; /* with no `nodes` */
    struct bitset *nodes;
    struct reservation_access access;
    int64_t from_s;
};

static void closure_release(void *data)
{
    struct closure *closure = data;
    shape_release(&closure->shape);
    g_free(closure->nodes);
}

void openings_forget(struct planner *planner)
{
    g_clear_pointer(&planner->closures, g_hash_table_unref);
}

static bool closure_covers(const struct closure *closure, const struct demand *demand,
                           int64_t from_s)
{
    const struct shape *shape = &demand->shape;
    return closure->access.limit_s <= demand->access.limit_s &&
           closure->access.named == demand->access.named && closure->shape.cpus <= shape->cpus &&
           closure->from_s <= from_s && from_s <= closure->from_s + SERVES_S &&
           (!closure->nodes || (shape->nodes && bitset_is_subset(shape->nodes, closure->nodes))) &&
           shape_is_within(&closure->shape, shape);
}

static GArray *closures_of(struct planner *planner, struct access_class *access_class)
{
    if (!planner->closures)
        planner->closures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *closures = g_hash_table_lookup(planner->closures, access_class);
    if (!closures) {
        closures = g_array_new(FALSE, FALSE, sizeof(struct closure));
        g_array_set_clear_func(closures, closure_release);
        g_hash_table_insert(planner->closures, access_class, closures);
    }
    return closures;
}

static void remember(GArray *closures, const struct demand *demand, int64_t from_s)
{
    if (closures->len == MOST_REMEMBERED)
        g_array_set_size(closures, 0);
    struct closure closure = {shape_copy(&demand->shape), NULL, demand->access, from_s};
    closure.nodes = g_steal_pointer(&closure.shape.nodes);
    g_array_append_val(closures, closure);
}

/* `start_s` if it is an opening; else a later time before which there is none. */
static int64_t try_start_s(struct planner *planner, const struct demand *demand, int64_t start_s)
{
    int64_t fit_s =
        reservations_count_fit_alone_s(planner->reservations, &demand->access, demand->shape.cpus,
                                       planner->timeline->up_cpus, start_s);
    if (fit_s > start_s)
        return fit_s;
    struct fit_query query = query_for(planner, &(struct attempt){demand, start_s});
    int64_t changes_s = heed_reserved_nodes(planner, demand, start_s, &query);
    return fit_is_possible(planner->fitter, &query) ? start_s : changes_s;
}

/* A whole period with no opening means that there is none while the calendar repeats itself. A job
 * that lasts a period meets all that it has, so a longer one meets no more. */
static int64_t search_s(struct planner *planner, const struct demand *demand, int64_t from_s)
{
    int64_t period_s = planner->reservations->period_s;
    int64_t start_s = from_s;
    for (int64_t period_began_s = from_s; start_s < from_s + SEARCHED_S;) {
        int64_t next_s = try_start_s(planner, demand, start_s);
        if (next_s == start_s)
            break;
        start_s = next_s;
        if (!period_s || start_s < period_began_s + period_s)
            continue;
        int64_t until_s = reservations_regular_until_s(planner->reservations, period_began_s);
        int64_t alike_until_s = until_s - MIN(demand->access.limit_s, period_s);
        period_began_s = start_s = MAX(start_s, alike_until_s);
    }
    return start_s;
}

int64_t opening_next_s(struct planner *planner, const struct demand *demand, int64_t from_s)
{
    if (planner->reservations->count == 0)
        return from_s;
    GArray *closures = closures_of(planner, demand->access.access_class);
    for (guint i = 0; i < closures->len; i++) {
        const struct closure *closure = &g_array_index(closures, struct closure, i);
        if (closure_covers(closure, demand, from_s))
            return closure->from_s + SEARCHED_S;
    }
    int64_t start_s = search_s(planner, demand, from_s);
    if (start_s >= from_s + SEARCHED_S)
        remember(closures, demand, from_s);
    return start_s;
}

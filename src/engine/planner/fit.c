#include "engine/planner/fit.h"

#include "engine/planner/availability_index.h"
#include "engine/planner/fewest_cpus.h"
#include "engine/planner/lone_node.h"
#include "engine/planner/node_selection.h"

struct fitter {
    const struct timeline *timeline;
    struct lag *lag;
    struct availability_index *availability;
    struct node_selection selection;
    int32_t *capacities; /* by node type: the chunks of the present search that fit an empty node */
    struct min_heap changes; /* when each option must be looked at again */
};

struct fitter *fitter_new(struct lag *lag)
{
    const struct timeline *timeline = lag->timeline;
    struct fitter *fitter = g_new(struct fitter, 1);
    *fitter =
        (struct fitter){timeline, lag, availability_new(timeline), node_selection_new(timeline),
                        g_new(int32_t, timeline->cluster->node_type_count)};
    return fitter;
}

void fitter_free(struct fitter *fitter)
{
    min_heap_release(&fitter->changes);
    availability_free(fitter->availability);
    node_selection_release(&fitter->selection);
    g_free(fitter->capacities);
    g_free(fitter);
}

static const struct node_type *node_type_of(const struct fitter *fitter,
                                            const struct node_group *node_group)
{
    return &fitter->timeline->cluster->node_types[node_group->node_type];
}

static bool is_open(const struct fit_query *query, const struct node_group *node_group)
{
    return !node_group->drained && bitset_has(query->node_types, node_group->node_type);
}

static int32_t usable_nodes(const struct fitter *fitter, const struct fit_query *query,
                            const struct node_group *node_group)
{
    if (!is_open(query, node_group))
        return 0;
    return node_groups_count_among(&fitter->timeline->node_groups, node_group, query->nodes);
}

/* Notes the capacities on the way. */
static int64_t total_when_empty(struct fitter *fitter, const struct fit_query *query)
{
    const struct timeline *timeline = fitter->timeline;
    int64_t chunks = 0;
    for (int32_t index = 0; index < timeline->cluster->node_type_count; index++) {
        const struct node_type *node_type = &timeline->cluster->node_types[index];
        if (!bitset_has(query->node_types, index))
            continue;
        fitter->capacities[index] = shape_capacity(query->shape, node_type, &node_type->total);
        chunks += timeline->supply[index].nodes * fitter->capacities[index];
    }
    if (!query->nodes)
        return chunks;
    chunks = 0;
    node_groups_foreach(node_group, &timeline->node_groups) if (is_open(query, node_group))
        chunks += (int64_t)usable_nodes(fitter, query, node_group) *
                  fitter->capacities[node_group->node_type];
    return chunks;
}

bool fit_is_possible(struct fitter *fitter, const struct fit_query *query)
{
    return total_when_empty(fitter, query) >= query->shape->chunks;
}

/* The next node group that the job may use and that may have room by `time_s`, or NULL. */
static struct node_option *next_option(struct fitter *fitter, const struct fit_query *query,
                                       int64_t time_s)
{
    for (const struct node_group *node_group;
         (node_group = availability_next(fitter->availability, time_s));) {
        int32_t nodes = usable_nodes(fitter, query, node_group);
        if (nodes == 0)
            continue;
        struct node_option *option = &fitter->selection.all[fitter->selection.count++];
        option->node_group = node_group;
        option->nodes = nodes;
        option->chunks = 0;
        return option;
    }
    return NULL;
}

/* The next with room from query->from_s, or NULL. */
static const struct node_option *next_useful_option(struct fitter *fitter,
                                                    const struct fit_query *query)
{
    for (struct node_option *option; (option = next_option(fitter, query, query->from_s));) {
        int64_t unused_s = 0;
        option->free = profile_least(&option->node_group->profile, query->from_s, query->duration_s,
                                     &unused_s);
        option->chunks =
            shape_capacity(query->shape, node_type_of(fitter, option->node_group), &option->free);
        if (option->chunks > 0)
            return option;
        fitter->selection.count--;
    }
    return NULL;
}

/* Stops once it has enough, unless `all` are wanted. */
static bool gather_options(struct fitter *fitter, const struct fit_query *query, bool all)
{
    int64_t chunks = 0;
    fitter->selection.count = 0;
    if (query->from_s != TIME_NONE)
        lag_catch_up(fitter->lag, query->shape->node_types);
    if (query->idle_now)
        availability_open_idle(fitter->availability, query->shape);
    else
        availability_open(fitter->availability, query->shape, query->origin_s, query->duration_s);
    for (const struct node_option *option;
         (all || chunks < query->shape->chunks) && (option = next_useful_option(fitter, query));)
        chunks += (int64_t)option->nodes * option->chunks;
    return chunks >= query->shape->chunks;
}

/* What an option of this rank has on nodes that are sure to go before those of any later option. */
static int64_t chunks_ahead(const struct fitter *fitter, const struct fit_query *query,
                            const struct node_option *option, int64_t rank)
{
    if (packing_rank(fitter->timeline, option->node_group) < rank)
        return (int64_t)option->nodes * option->chunks;
    return !query->nodes || bitset_has(query->nodes, option->node_group->firsts[0]) ? option->chunks
                                                                                    : 0;
}

/* Later node groups of the last rank may have nodes that lie between those of the options so far.
 */
static void gather_ties(struct fitter *fitter, const struct fit_query *query)
{
    const struct node_selection *selection = &fitter->selection;
    if (availability_next_s(fitter->availability) == TIME_NEVER)
        return;
    int64_t rank = packing_rank(fitter->timeline, selection->all[selection->count - 1].node_group);
    int64_t chunks = 0;
    for (int32_t counted = 0; availability_next_has_rank(fitter->availability, rank);) {
        while (counted < selection->count)
            chunks += chunks_ahead(fitter, query, &selection->all[counted++], rank);
        if (chunks >= query->shape->chunks || !next_useful_option(fitter, query))
            return;
    }
}

static bool options_come_best_first(const struct fit_query *query)
{
    return query->idle_now && !query->fewest_nodes && !query->fewest_cpus &&
           !(query->preferred && bitset_next(query->preferred, 0) >= 0);
}

struct placement fit_place_found(struct fitter *fitter, const struct fit_query *query)
{
    if (lone_node_suits(fitter->timeline, query))
        return lone_node_place(fitter->timeline, query);
    return (query->fewest_cpus ? fewest_cpus_choose : node_selection_choose)(&fitter->selection,
                                                                             query);
}

static bool find_nodes(struct fitter *fitter, const struct fit_query *query, bool will_choose)
{
    if (!gather_options(fitter, query, will_choose && !options_come_best_first(query)))
        return false;
    if (will_choose && options_come_best_first(query))
        gather_ties(fitter, query);
    return true;
}

bool fit_place(struct fitter *fitter, const struct fit_query *query, struct placement *placement)
{
    g_assert(!placement || query->from_s != TIME_NONE); /* a choice of nodes heeds bookings */
    bool fits = lone_node_suits(fitter->timeline, query)
                    ? lone_node_fits(fitter->timeline, query)
                    : find_nodes(fitter, query, placement != NULL);
    if (fits && placement)
        *placement = fit_place_found(fitter, query);
    return fits;
}

bool fit_place_nothing(struct fitter *fitter, const struct fit_query *query,
                       struct placement *placement)
{
    const struct node_groups *node_groups = &fitter->timeline->node_groups;
    bitset_foreach (first, node_groups->firsts) {
        const struct segment *segment = &node_groups->segments[first];
        struct node_share share = {first, 1};
        if (is_open(query, segment->node_group) &&
            next_stretch(query, &share.first_node, first + segment->node_count, 1) > 0) {
            *placement = (struct placement){g_memdup2(&share, sizeof share), 1};
            return true;
        }
    }
    return false;
}

/* Brings an option up to a start at `start_s`, and returns by how many chunks it has grown. */
static int64_t renew_option(struct fitter *fitter, const struct fit_query *query,
                            struct node_option *option, int64_t start_s)
{
    int32_t before = option->chunks;
    if (option->has_least_s != start_s)
        option->has_least_s =
            profile_cursor_first_fit_s(&option->cursor, start_s, query->duration_s, &option->least);
    int64_t changes_s = option->has_least_s;
    option->chunks = 0;
    if (changes_s == start_s) {
        option->free =
            profile_cursor_least(&option->cursor, start_s, query->duration_s, &changes_s);
        option->chunks =
            shape_capacity(query->shape, node_type_of(fitter, option->node_group), &option->free);
    }
    if (changes_s < TIME_NEVER)
        min_heap_add(&fitter->changes, changes_s, 0, option);
    return (int64_t)option->nodes * (option->chunks - before);
}

/* Brings in the node groups that may have room by `start_s`, and returns the chunks that they add.
 */
static int64_t add_options(struct fitter *fitter, const struct fit_query *query, int64_t start_s,
                           int64_t spare_chunks)
{
    int64_t chunks = 0;
    for (struct node_option *option; (option = next_option(fitter, query, start_s));) {
        int64_t capacity = fitter->capacities[option->node_group->node_type];
        int64_t least =
            spare_chunks >= capacity * option->nodes ? 1 : capacity - spare_chunks / option->nodes;
        option->least =
            shape_need(query->shape, node_type_of(fitter, option->node_group), (int32_t)least);
        option->has_least_s = TIME_NONE;
        option->cursor = profile_cursor_at(&option->node_group->profile, start_s);
        chunks += renew_option(fitter, query, option, start_s);
    }
    return chunks;
}

/* Sweeps forward in time, looking only at the node group whose option changes next. */
static int64_t sweep_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s)
{
    int64_t spare_chunks = total_when_empty(fitter, query) - query->shape->chunks;
    if (spare_chunks < 0)
        return TIME_NEVER;
    int64_t chunks = 0;
    fitter->selection.count = 0;
    fitter->changes.count = 0;
    lag_catch_up(fitter->lag, query->shape->node_types);
    availability_open(fitter->availability, query->shape, query->origin_s, query->duration_s);
    for (int64_t start_s = query->from_s; start_s < before_s;) {
        chunks += add_options(fitter, query, start_s, spare_chunks);
        struct min_heap_entry change;
        while (min_heap_take(&fitter->changes, start_s, &change))
            chunks += renew_option(fitter, query, change.item, start_s);
        if (chunks >= query->shape->chunks)
            return start_s;
        int64_t available_s = availability_next_s(fitter->availability);
        start_s = MIN(min_heap_next_s(&fitter->changes), available_s);
    }
    return TIME_NEVER;
}

int64_t fit_earliest_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s)
{
    return lone_node_suits(fitter->timeline, query)
               ? lone_node_earliest_s(fitter->timeline, query, before_s)
               : sweep_s(fitter, query, before_s);
}

static bool node_group_holds(const struct fit_query *query, const struct node_group *node_group,
                             const struct resources *each)
{
    int64_t unused_s = 0;
    struct resources free =
        profile_least(&node_group->profile, query->from_s, query->duration_s, &unused_s);
    const struct berths *berths = &node_group->profile.berths;
    for (int slot = 0; slot < berths->first; slot++)
        if (free.counts[slot] < each->counts[slot])
            return false;
    berths_foreach (berth, berths)
        if (each->counts[berth] > MAX(berth_room(berths, berth, &free), 0))
            return false;
    return is_open(query, node_group) && free.cores >= each->cores &&
           (free.memory_mib >= each->memory_mib || !node_group->profile.has_memory);
}

bool fit_holds(const struct fitter *fitter, const struct fit_query *query,
               const struct placement *placement)
{
    const struct node_groups *node_groups = &fitter->timeline->node_groups;
    lag_catch_up(fitter->lag, query->shape->node_types);
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        if (query->nodes &&
            bitset_count(query->nodes, share->first_node, share->node_count) < share->node_count)
            return false;
        for (int32_t node = bitset_previous(node_groups->firsts, share->first_node);
             node < share_end_node(share); node += node_groups->segments[node].node_count)
            if (!node_group_holds(query, node_groups->segments[node].node_group, &share->each))
                return false;
    }
    return true;
}

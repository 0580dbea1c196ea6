/* The same figures for all jobs, for each name of each dimension, and for each pair of two.
 *
 * A trip through the rows is what costs time, so one trip serves all breakdowns. A second finds the
 * percentiles of the waits. */
#include "analysis/combinations.h"
#include "analysis/parts.h"
#include "analysis/spread_finder.h"
#include "analysis/usage_tally.h"

#include <math.h>
#include <string.h>

#define BREAKDOWNS_MAX (DIMENSION_COUNT + 2)

enum wait_kind {
    FROM_SUBMISSION,
    FROM_ELIGIBILITY,
    WAIT_KIND_COUNT,
};

struct group {
    const struct row *last_row; /* it stands for a group that is a job */
    struct usage_tally tally;
};

struct breakdown {
    const struct job_frame *job_frame;
    enum dimension by[2]; /* DIMENSION_COUNT: none */
    /* It numbers the groups of two dimensions. Those of one have their names' numbers. */
    struct combinations combinations;
    GArray *groups;
    struct spread_finder waits[WAIT_KIND_COUNT];
};

struct breakdowns {
    const struct job_frame *job_frame;
    struct breakdown list[BREAKDOWNS_MAX];
    size_t count;
    uint32_t *years; /* by month */
    /* Where no job was held, waits from eligibility are those from submission. */
    enum wait_kind eligible_kind;
};

static void breakdowns_free(struct breakdowns *all)
{
    for (size_t i = 0; i < all->count; i++) {
        combinations_clear(&all->list[i].combinations);
        g_array_unref(all->list[i].groups);
        for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            spread_finder_clear(&all->list[i].waits[kind]);
    }
    g_free(all->years);
    g_free(all);
}

static bool is_crossed(const struct breakdown *breakdown)
{
    return breakdown->by[1] != DIMENSION_COUNT;
}

static bool has_dimension(const struct breakdown *breakdown, enum dimension by)
{
    return breakdown->by[0] == by || breakdown->by[1] == by;
}

static struct group *group_at(const struct breakdown *breakdown, uint32_t number)
{
    return &g_array_index(breakdown->groups, struct group, number);
}

/* `names` is by dimension, with NO_NAME for none. */
static inline uint32_t group_of(struct breakdown *breakdown, const uint32_t *names)
{
    uint32_t number = names[breakdown->by[0]];
    if (is_crossed(breakdown))
        number = combinations_index(&breakdown->combinations, number, names[breakdown->by[1]], 0);
    return number;
}

typedef void group_visitor(struct breakdown *breakdown, uint32_t group, const void *context);

/* Every group that the row belongs to in this month: its account's, and each above that. */
static inline void each_group(struct breakdowns *all, const struct row *row, uint32_t month,
                              group_visitor *visit, const void *context)
{
    uint32_t names[DIMENSION_COUNT + 1] = {0};
    memcpy(names, row->names, sizeof row->names);
    names[BY_MONTH] = month;
    names[BY_YEAR] = all->years[month];
    for (size_t i = 0; i < all->count; i++)
        visit(&all->list[i], group_of(&all->list[i], names), context);
    while ((names[BY_ACCOUNT] = job_frame_parent(all->job_frame, names[BY_ACCOUNT])) != NO_NAME)
        for (size_t i = 0; i < all->count; i++)
            if (has_dimension(&all->list[i], BY_ACCOUNT))
                visit(&all->list[i], group_of(&all->list[i], names), context);
}

static inline void enter_piece(struct breakdown *breakdown, uint32_t number, const void *context)
{
    const struct piece_use *use = context;
    if (number >= breakdown->groups->len)
        g_array_set_size(breakdown->groups, number + 1);
    struct group *group = group_at(breakdown, number);
    usage_tally_add(&group->tally, use);
    if (!use->piece->row->ran_again || !group->last_row)
        group->last_row = use->piece->row;
}

static inline void count_waits(struct breakdown *breakdown, uint32_t group, const void *context)
{
    const struct keyed_value *waits_s = context;
    spread_finder_count(&breakdown->waits[FROM_SUBMISSION], group, waits_s[FROM_SUBMISSION]);
    spread_finder_count(&breakdown->waits[FROM_ELIGIBILITY], group, waits_s[FROM_ELIGIBILITY]);
}

static inline void keep_waits(struct breakdown *breakdown, uint32_t group, const void *context)
{
    const struct keyed_value *waits_s = context;
    spread_finder_keep(&breakdown->waits[FROM_SUBMISSION], group, waits_s[FROM_SUBMISSION]);
    spread_finder_keep(&breakdown->waits[FROM_ELIGIBILITY], group, waits_s[FROM_ELIGIBILITY]);
}

static inline void enter_waits(struct breakdowns *all, const struct row *row, group_visitor *visit)
{
    double wait_s = row_wait_s(row);
    if (!row->selected || isnan(wait_s))
        return;
    bool differs = all->eligible_kind == FROM_ELIGIBILITY;
    const struct keyed_value waits_s[] = {keyed_value(wait_s),
                                          keyed_value(differs ? row_eligible_wait_s(row) : NAN)};
    each_group(all, row, row->names[BY_MONTH], visit, waits_s);
}

static void enter_rows(struct breakdowns *all)
{
    const struct job_frame *job_frame = all->job_frame;
    const struct row *end = job_frame->rows + job_frame->count;
    for (const struct row *row = job_frame->rows; row < end; row++) {
        struct piece_cursor pieces = pieces_of(job_frame, row, &job_frame->months);
        for (struct piece piece; pieces_next(&pieces, &piece);) {
            struct piece_use use = piece_use_of(job_frame, &piece);
            each_group(all, row, piece.slice, enter_piece, &use);
        }
        enter_waits(all, row, count_waits);
    }
    for (size_t i = 0; i < all->count; i++)
        for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            spread_finder_narrow(&all->list[i].waits[kind]);
    for (const struct row *row = job_frame->rows; row < end; row++)
        enter_waits(all, row, keep_waits);
}

static const struct slices *slices_for(const struct breakdown *breakdown)
{
    if (has_dimension(breakdown, BY_MONTH))
        return &breakdown->job_frame->months;
    return has_dimension(breakdown, BY_YEAR) ? &breakdown->job_frame->years : NULL;
}

static void put_waits(json_t *out, const char *kind, struct spread spread)
{
    const char *const names[] = {"min", "mean", "median", "p95", "max"};
    const double figures[] = {spread.min, spread.mean, spread.median, spread.p95, spread.max};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char key[32];
        g_snprintf(key, sizeof key, "%s_%s_s", names[i], kind);
        json_put_figure(out, key, figures[i]);
    }
}

static uint32_t name_in(const struct breakdown *breakdown, uint32_t group, int side)
{
    return is_crossed(breakdown) ? combinations_at(&breakdown->combinations, group)->names[side]
                                 : group;
}

static void put_names(json_t *out, const struct breakdown *breakdown, uint32_t group)
{
    const struct job_frame *job_frame = breakdown->job_frame;
    for (int side = 0; side < 2 && breakdown->by[side] != DIMENSION_COUNT; side++) {
        enum dimension by = breakdown->by[side];
        uint32_t name = name_in(breakdown, group, side);
        json_put_text(out, is_crossed(breakdown) ? dimension_name(by) : "name",
                      names_text(&job_frame->names[by], name));
        if (by == BY_ACCOUNT && job_frame_parent(job_frame, name) != NO_NAME)
            json_put_text(out, "parent",
                          names_text(&job_frame->names[by], job_frame_parent(job_frame, name)));
    }
    if (has_dimension(breakdown, BY_JOB))
        put_request(out, job_frame, group_at(breakdown, group)->last_row);
}

/* The part of the group's own month or year, if it has one, that the input covers. */
static int64_t covered_s(const struct breakdown *breakdown, uint32_t group)
{
    struct span covered = breakdown->job_frame->covered;
    const struct slices *slices = slices_for(breakdown);
    if (!slices)
        return span_length_s(covered);
    uint32_t slice = name_in(breakdown, group, dimension_is_time(breakdown->by[1]));
    return slice ? span_length_s(span_overlap(covered, slices_span(slices, slice - 1))) : 0;
}

/* Sizes and times are numbered in their order. */
static int compare_groups(const void *a, const void *b, void *data)
{
    const struct breakdown *breakdown = data;
    for (int side = 0; side < 2 && breakdown->by[side] != DIMENSION_COUNT; side++) {
        enum dimension by = breakdown->by[side];
        const struct names *names = &breakdown->job_frame->names[by];
        uint32_t first = name_in(breakdown, *(const uint32_t *)a, side);
        uint32_t second = name_in(breakdown, *(const uint32_t *)b, side);
        if (first != second && dimension_has_order(by))
            return first < second ? -1 : 1;
        if (first != second)
            return g_strcmp0(names_text(names, first), names_text(names, second));
    }
    return 0;
}

/* One object for each group that has jobs. The whole has one in any case. */
static json_t *describe(struct breakdown *breakdown, enum wait_kind eligible_kind)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 0; number < breakdown->groups->len; number++)
        if (group_at(breakdown, number)->tally.plain.counts[COUNT_PIECES] ||
            breakdown->by[0] == DIMENSION_COUNT)
            g_array_append_val(numbers, number);
    g_array_sort_with_data(numbers, compare_groups, breakdown);
    json_t *list = json_array();
    for (guint i = 0; i < numbers->len; i++) {
        uint32_t number = g_array_index(numbers, uint32_t, i);
        const struct group *group = group_at(breakdown, number);
        json_t *out = json_object();
        put_names(out, breakdown, number);
        usage_tally_put(out, &group->tally, breakdown->job_frame, covered_s(breakdown, number));
        put_waits(out, "wait", spread_finder_result(&breakdown->waits[FROM_SUBMISSION], number));
        put_waits(out, "eligible_wait",
                  spread_finder_result(&breakdown->waits[eligible_kind], number));
        json_array_append_new(list, out);
    }
    if (!is_crossed(breakdown) && !dimension_has_order(breakdown->by[0]))
        keep_largest(list, "cpu_hours", SIZE_MAX);
    return list;
}

static size_t name_count(const struct job_frame *job_frame, enum dimension by)
{
    return by == DIMENSION_COUNT ? 1 : names_count(&job_frame->names[by]);
}

static void add_breakdown(struct breakdowns *all, enum dimension first, enum dimension second)
{
    const struct job_frame *job_frame = all->job_frame;
    struct breakdown *breakdown = &all->list[all->count++];
    *breakdown = (struct breakdown){job_frame,
                                    {first, second},
                                    combinations_new(),
                                    g_array_new(false, true, sizeof(struct group))};
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        breakdown->waits[kind] = spread_finder_new(
            job_frame->count, name_count(job_frame, first) * name_count(job_frame, second));
}

static uint32_t *years_by_month(const struct job_frame *job_frame)
{
    uint32_t *years = g_new0(uint32_t, slices_count(&job_frame->months) + 1);
    for (uint32_t i = 0; i < slices_count(&job_frame->months); i++)
        years[i + 1] =
            slices_index(&job_frame->years, slices_span(&job_frame->months, i).from_s) + 1;
    return years;
}

/* Other figures are drawn from those of users, months and node types. */
static bool is_wanted(const struct query *query, enum dimension by)
{
    if (query->dimensions & 1U << by)
        return true;
    return by != BY_JOB &&
           (!query->dimensions || by == BY_USER || by == BY_MONTH || by == BY_NODE_TYPE);
}

static bool can_wait(const struct breakdown *breakdown)
{
    return !has_dimension(breakdown, BY_JOB) &&
           (has_dimension(breakdown, BY_USER) || has_dimension(breakdown, BY_ACCOUNT));
}

static void put_tables(json_t *tables, struct breakdowns *all, bool that_can_wait)
{
    for (struct breakdown *breakdown = all->list + 1; breakdown < all->list + all->count;
         breakdown++) {
        if (can_wait(breakdown) != that_can_wait)
            continue;
        json_object_set_new(tables,
                            is_crossed(breakdown) ? crossed_name(breakdown->by).text
                                                  : dimension_name(breakdown->by[0]),
                            describe(breakdown, all->eligible_kind));
        g_array_unref(breakdown->groups);
        breakdown->groups = g_array_new(false, true, sizeof(struct group));
    }
}

struct breakdowns *add_breakdowns(const struct job_frame *job_frame, json_t *out)
{
    const struct query *query = &job_frame->query;
    struct breakdowns all = {job_frame, .years = years_by_month(job_frame),
                             .eligible_kind =
                                 job_frame->has_held_jobs ? FROM_ELIGIBILITY : FROM_SUBMISSION};
    add_breakdown(&all, DIMENSION_COUNT, DIMENSION_COUNT);
    g_array_set_size(all.list->groups, 1);
    json_t *tables = json_object();
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        if (is_wanted(query, by))
            json_object_set_new(tables, dimension_name(by), json_array());
        if (is_wanted(query, by) && names_count(&job_frame->names[by]) > 1)
            add_breakdown(&all, by, DIMENSION_COUNT);
    }
    if (query->is_crossed)
        add_breakdown(&all, query->crossed[0], query->crossed[1]);

    enter_rows(&all);
    put_tables(tables, &all, false);
    json_put_count(out, "users", 0);
    g_autoptr(Json) totals = describe(all.list, all.eligible_kind);
    json_object_update(out, json_array_get(totals, 0));
    json_object_set_new(out, "by", tables);
    return g_memdup2(&all, sizeof all);
}

void finish_breakdowns(struct breakdowns *all, json_t *out)
{
    json_t *tables = json_object_get(out, "by");
    put_tables(tables, all, true);
    json_put_count(out, "users", (int64_t)json_array_size(json_object_get(tables, "user")));
    breakdowns_free(all);
}

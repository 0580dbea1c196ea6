/* The same figures for all jobs, for each name of each dimension, and for each pair of two. */
#include "analysis/combinations.h"
#include "analysis/parts.h"
#include "analysis/ranks.h"
#include "analysis/usage_tally.h"

#include <math.h>
#include <string.h>

/* Each job's waits, once for each group that it belongs to. */
struct waits {
    double *from_submission;
    double *from_eligibility;
    uint32_t *groups;
    size_t count;
    size_t capacity;
};

typedef struct breakdown {
    const struct job_frame *job_frame;
    enum dimension by[2]; /* DIMENSION_COUNT: none */
    struct combinations
        combinations;     /* numbers the groups of two dimensions; one has its names' numbers */
    GArray *tallies;      /* struct usage_tally, by group */
    GPtrArray *last_rows; /* by group, where that is a job */
    struct waits waits;
} Breakdown;

static void breakdown_clear(struct breakdown *breakdown)
{
    combinations_clear(&breakdown->combinations);
    g_array_unref(breakdown->tallies);
    g_ptr_array_unref(breakdown->last_rows);
    g_free(breakdown->waits.from_submission);
    g_free(breakdown->waits.from_eligibility);
    g_free(breakdown->waits.groups);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Breakdown, breakdown_clear)

static void add_wait(struct waits *waits, const struct row *row, uint32_t group)
{
    if (waits->count == waits->capacity) {
        waits->capacity = MAX(1024, 2 * waits->capacity);
        waits->from_submission = g_renew(double, waits->from_submission, waits->capacity);
        waits->from_eligibility = g_renew(double, waits->from_eligibility, waits->capacity);
        waits->groups = g_renew(uint32_t, waits->groups, waits->capacity);
    }
    waits->from_submission[waits->count] = row_wait_s(row);
    waits->from_eligibility[waits->count] = row_eligible_wait_s(row);
    waits->groups[waits->count++] = group;
}

static bool is_crossed(const struct breakdown *breakdown)
{
    return breakdown->by[1] != DIMENSION_COUNT;
}

static bool has_dimension(const struct breakdown *breakdown, enum dimension by)
{
    return breakdown->by[0] == by || breakdown->by[1] == by;
}

static void add_to_group(struct breakdown *breakdown, const struct piece *piece,
                         const uint32_t *names)
{
    uint32_t group = is_crossed(breakdown)
                         ? combinations_index(&breakdown->combinations, names[0], names[1], 0)
                         : names[0];
    if (group >= breakdown->tallies->len) {
        g_array_set_size(breakdown->tallies, group + 1);
        g_ptr_array_set_size(breakdown->last_rows, (int)group + 1);
    }
    usage_tally_add(&g_array_index(breakdown->tallies, struct usage_tally, group),
                    breakdown->job_frame, piece);
    if (!piece->row->ran_again || !breakdown->last_rows->pdata[group])
        breakdown->last_rows->pdata[group] = (void *)piece->row;
    if (piece->has_end)
        add_wait(&breakdown->waits, piece->row, group);
}

static uint32_t name_of(const struct piece *piece, enum dimension by)
{
    if (by == DIMENSION_COUNT)
        return NO_NAME;
    return dimension_is_time(by) ? piece->slice : piece->row->names[by];
}

/* It counts for its account, and for each above it. */
static void add_piece(struct breakdown *breakdown, const struct piece *piece)
{
    uint32_t names[] = {name_of(piece, breakdown->by[0]), name_of(piece, breakdown->by[1])};
    add_to_group(breakdown, piece, names);
    if (!has_dimension(breakdown, BY_ACCOUNT))
        return;
    uint32_t *account = &names[breakdown->by[1] == BY_ACCOUNT];
    while ((*account = job_frame_parent(breakdown->job_frame, *account)) != NO_NAME)
        add_to_group(breakdown, piece, names);
}

static const struct slices *slices_for(const struct breakdown *breakdown)
{
    if (has_dimension(breakdown, BY_MONTH))
        return &breakdown->job_frame->months;
    return has_dimension(breakdown, BY_YEAR) ? &breakdown->job_frame->years : NULL;
}

static void put_waits(json_t *out, const char *kind, const struct spread *spread)
{
    const char *const names[] = {"min", "mean", "median", "p95", "max"};
    const double figures[] = {spread->min, spread->mean, spread->median, spread->p95, spread->max};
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
        put_request(out, job_frame, breakdown->last_rows->pdata[group]);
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
static json_t *describe(struct breakdown *breakdown)
{
    const struct waits *waits = &breakdown->waits;
    const struct usage_tally *tallies = (struct usage_tally *)breakdown->tallies->data;
    uint32_t count = breakdown->tallies->len;
    g_autofree struct spread *submitted =
        spreads_by_group(waits->from_submission, waits->groups, waits->count, count);
    bool has_eligible = breakdown->job_frame->fields & FIELD_ELIGIBLE;
    g_autofree struct spread *eligible = spreads_by_group(waits->from_eligibility, waits->groups,
                                                          has_eligible ? waits->count : 0, count);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t group = 0; group < count; group++)
        if (tallies[group].pieces || breakdown->by[0] == DIMENSION_COUNT)
            g_array_append_val(groups, group);
    g_array_sort_with_data(groups, compare_groups, breakdown);
    json_t *list = json_array();
    for (guint i = 0; i < groups->len; i++) {
        uint32_t group = g_array_index(groups, uint32_t, i);
        json_t *out = json_object();
        put_names(out, breakdown, group);
        usage_tally_put(out, &tallies[group], breakdown->job_frame, covered_s(breakdown, group));
        put_waits(out, "wait", &submitted[group]);
        put_waits(out, "eligible_wait", &eligible[group]);
        json_array_append_new(list, out);
    }
    return list;
}

static json_t *break_down(const struct job_frame *job_frame, enum dimension first,
                          enum dimension second)
{
    g_auto(Breakdown) breakdown = {job_frame,
                                   {first, second},
                                   combinations_new(),
                                   g_array_new(false, true, sizeof(struct usage_tally)),
                                   g_ptr_array_new()};
    if (first == DIMENSION_COUNT) {
        g_array_set_size(breakdown.tallies, 1);
        g_ptr_array_set_size(breakdown.last_rows, 1);
    }
    const struct slices *slices = slices_for(&breakdown);
    for (size_t i = 0; i < job_frame->count; i++) {
        struct piece_cursor pieces = pieces_of(job_frame, &job_frame->rows[i], slices);
        for (struct piece piece; pieces_next(&pieces, &piece);)
            add_piece(&breakdown, &piece);
    }
    return describe(&breakdown);
}

static json_t *describe_dimension(const struct job_frame *job_frame, enum dimension by)
{
    if (names_count(&job_frame->names[by]) == 1)
        return json_array();
    json_t *list = break_down(job_frame, by, DIMENSION_COUNT);
    if (!dimension_has_order(by))
        keep_largest(list, "cpu_hours", SIZE_MAX);
    return list;
}

/* The totals, the users and the months are always needed. */
static bool is_wanted(const struct query *query, enum dimension by)
{
    if (query->dimensions & 1U << by)
        return true;
    return by != BY_JOB && (!query->dimensions || by == BY_USER || by == BY_MONTH);
}

void add_breakdowns(const struct job_frame *job_frame, json_t *out)
{
    const struct query *query = &job_frame->query;
    json_t *breakdowns = json_object();
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        if (is_wanted(query, by))
            json_object_set_new(breakdowns, dimension_name(by), describe_dimension(job_frame, by));
    if (query->is_crossed)
        json_object_set_new(breakdowns, crossed_name(query->crossed).text,
                            break_down(job_frame, query->crossed[0], query->crossed[1]));
    json_put_count(out, "users", (int64_t)json_array_size(json_object_get(breakdowns, "user")));
    g_autoptr(Json) totals = break_down(job_frame, DIMENSION_COUNT, DIMENSION_COUNT);
    json_object_update(out, json_array_get(totals, 0));
    json_object_set_new(out, "by", breakdowns);
}

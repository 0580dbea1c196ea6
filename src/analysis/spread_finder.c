#include "analysis/spread_finder.h"

#define STEPS_MAX_LOG2 9
/* Finer buckets would take more memory than the values that they spare. */
#define VALUES_FOR_A_STEP 16
#define NO_BUCKET UINT32_MAX

static const size_t percents[PERCENTILE_COUNT] = {50, 95};

struct spread_finder spread_finder_new(size_t value_count, size_t group_count)
{
    size_t steps = value_count / MAX(group_count, 1) / VALUES_FOR_A_STEP;
    unsigned steps_log2 = MIN(g_bit_storage(steps) - 1, STEPS_MAX_LOG2);
    return (struct spread_finder){BUCKETS_RANGE_LOG2 - steps_log2, (size_t)2 << steps_log2,
                                  g_array_new(false, false, sizeof(struct finder_group)),
                                  g_array_new(false, true, sizeof(uint32_t))};
}

void spread_finder_clear(struct spread_finder *finder)
{
    g_clear_pointer(&finder->groups, g_array_unref);
    g_clear_pointer(&finder->counts, g_array_unref);
    g_clear_pointer(&finder->kept, g_free);
}

void spread_finder_make_room(struct spread_finder *finder, uint32_t group)
{
    const struct finder_group empty = {.spread = {.min = INFINITY, .max = -INFINITY}};
    while (finder->groups->len <= group)
        g_array_append_val(finder->groups, empty);
    g_array_set_size(finder->counts, finder->groups->len * finder->bucket_count);
}

void spread_finder_count_group(struct spread_finder *finder, uint32_t group, uint32_t part)
{
    spread_finder_make_room(finder, MAX(group, part));
    struct spread *whole = &g_array_index(finder->groups, struct finder_group, group).spread;
    const struct spread *more = &g_array_index(finder->groups, struct finder_group, part).spread;
    whole->count += more->count;
    whole->mean += more->mean;
    whole->min = MIN(whole->min, more->min);
    whole->max = MAX(whole->max, more->max);
    uint32_t *counts = &g_array_index(finder->counts, uint32_t, 0);
    for (size_t i = 0; i < finder->bucket_count; i++)
        counts[group * finder->bucket_count + i] += counts[part * finder->bucket_count + i];
}

static double *figure_of(struct spread *spread, enum percentile percentile)
{
    return percentile == PERCENTILE_MEDIAN ? &spread->median : &spread->p95;
}

static double value_at_edge(const struct spread_finder *finder, uint32_t bucket)
{
    uint64_t bits = bucket ? BUCKETS_LOWEST_BITS + ((uint64_t)bucket / 2 << finder->shift) : 0;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Returns how many values it will keep, from `first` on. */
static size_t seek(struct spread_finder *finder, uint32_t number, enum percentile percentile,
                   size_t first)
{
    struct finder_group *group = &g_array_index(finder->groups, struct finder_group, number);
    const uint32_t *counts =
        &g_array_index(finder->counts, uint32_t, number * finder->bucket_count);
    struct spread *spread = &group->spread;
    group->sought[percentile].bucket = NO_BUCKET;
    *figure_of(spread, percentile) = spread->min;
    if (spread->min >= spread->max)
        return 0;
    g_assert(spread->min >= 0);
    size_t rank = nearest_rank((size_t)spread->count, percents[percentile]);
    uint32_t bucket = 0;
    for (; rank >= counts[bucket]; bucket++)
        rank -= counts[bucket];
    if (bucket % 2 == 0) {
        *figure_of(spread, percentile) = value_at_edge(finder, bucket);
        return 0;
    }
    group->sought[percentile] = (struct sought_value){bucket, (uint32_t)rank, first, first};
    return counts[bucket];
}

void spread_finder_narrow(struct spread_finder *finder)
{
    size_t total = 0;
    for (uint32_t group = 0; group < finder->groups->len; group++)
        for (enum percentile i = 0; i < PERCENTILE_COUNT; i++)
            total += seek(finder, group, i, total);
    finder->kept = g_new(double, total);
}

struct spread spread_finder_result(struct spread_finder *finder, uint32_t group)
{
    if (group >= finder->groups->len)
        return NO_SPREAD;
    const struct finder_group *found = &g_array_index(finder->groups, struct finder_group, group);
    struct spread spread = found->spread;
    if (spread.count == 0)
        return NO_SPREAD;
    spread.mean /= (double)spread.count;
    for (enum percentile i = 0; i < PERCENTILE_COUNT; i++) {
        const struct sought_value *sought = &found->sought[i];
        if (sought->bucket != NO_BUCKET)
            *figure_of(&spread, i) = select_rank(finder->kept + sought->first,
                                                 sought->end - sought->first, sought->rank);
    }
    return spread;
}

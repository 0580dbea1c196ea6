/* Exact spreads of many groups, in two trips through values that are neither kept nor sorted.
 *
 * The first trip counts each group's values in buckets, which shows the two that hold its median
 * and its 95th percentile. The second keeps only the values in those. No value may be negative, and
 * both trips must give the same ones. NaNs are left out. */
#pragma once

#include "analysis/ranks.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Buckets are even steps of a double's bits, which rise with its value, from 1/16 to 2^28. */
#define BUCKETS_LOWEST_BITS ((uint64_t)(1023 - 4) << 52)
#define BUCKETS_RANGE_LOG2 57

enum percentile {
    PERCENTILE_MEDIAN,
    PERCENTILE_95,
    PERCENTILE_COUNT,
};

struct sought_value {
    uint32_t bucket; /* whose values are kept; UINT32_MAX if the value is known */
    uint32_t rank;   /* among those */
    size_t first;    /* in `kept` */
    size_t end;
};

struct finder_group {
    struct spread spread; /* until the result, `mean` holds the sum */
    struct sought_value sought[PERCENTILE_COUNT];
};

typedef struct spread_finder {
    unsigned shift;
    size_t bucket_count;
    GArray *groups;
    GArray *counts; /* by group, and then by bucket */
    double *kept;
} SpreadFinder;

/* Both numbers are upper bounds, which only choose how fine the buckets are. */
struct spread_finder spread_finder_new(size_t value_count, size_t group_count);
void spread_finder_clear(struct spread_finder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpreadFinder, spread_finder_clear)

/* A value that is ready for any number of groups. */
struct keyed_value {
    double value;
    uint64_t key;
};

static inline struct keyed_value keyed_value(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = CLAMP(bits, BUCKETS_LOWEST_BITS + 1,
                 BUCKETS_LOWEST_BITS + (UINT64_C(1) << BUCKETS_RANGE_LOG2) - 1);
    return (struct keyed_value){value, value > 0 ? bits - BUCKETS_LOWEST_BITS : 0};
}

/* An edge has an even bucket to itself, so that a crowd of zeros or ones need not be kept. */
static inline uint32_t spread_finder_bucket(const struct spread_finder *finder, uint64_t key)
{
    return (uint32_t)((key >> finder->shift) +
                      ((key + (UINT64_C(1) << finder->shift) - 1) >> finder->shift));
}

void spread_finder_make_room(struct spread_finder *finder, uint32_t group);

/* The first trip. */
static inline void spread_finder_count(struct spread_finder *finder, uint32_t group,
                                       struct keyed_value keyed)
{
    if (isnan(keyed.value))
        return;
    if (group >= finder->groups->len)
        spread_finder_make_room(finder, group);
    struct spread *spread = &g_array_index(finder->groups, struct finder_group, group).spread;
    spread->count++;
    spread->mean += keyed.value;
    spread->min = MIN(spread->min, keyed.value);
    spread->max = MAX(spread->max, keyed.value);
    g_array_index(finder->counts, uint32_t,
                  group * finder->bucket_count + spread_finder_bucket(finder, keyed.key))++;
}

/* Counts in `group` all that has been counted in `part`. */
void spread_finder_count_group(struct spread_finder *finder, uint32_t group, uint32_t part);

/* Between the trips. */
void spread_finder_narrow(struct spread_finder *finder);

/* The second trip. */
static inline void spread_finder_keep(struct spread_finder *finder, uint32_t group,
                                      struct keyed_value keyed)
{
    if (isnan(keyed.value))
        return;
    uint32_t bucket = spread_finder_bucket(finder, keyed.key);
    struct sought_value *sought = g_array_index(finder->groups, struct finder_group, group).sought;
    for (enum percentile i = 0; i < PERCENTILE_COUNT; i++)
        if (sought[i].bucket == bucket)
            finder->kept[sought[i].end++] = keyed.value;
}

/* After the second trip, of any group. */
struct spread spread_finder_result(struct spread_finder *finder, uint32_t group);

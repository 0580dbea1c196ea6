/* Exact order statistics in linear time. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Percentiles are by nearest rank, so each is a value that occurred. All NaN if `count` is 0. */
struct spread {
    int64_t count;
    double min;
    double mean;
    double median;
    double p95;
    double max;
};

#define NO_SPREAD ((struct spread){0, NAN, NAN, NAN, NAN, NAN})

/* One spread for each group, in which values[i] belongs to groups[i]. NaNs are left out. With
 * `groups` NULL, all belong to group 0. Free with g_free. */
struct spread *spreads_by_group(const double *values, const uint32_t *groups, size_t count,
                                uint32_t group_count);
struct spread spread_of(const double *values, size_t count);

/* From 0, among `count` values that are at least one. */
static inline size_t nearest_rank(size_t count, size_t percent)
{
    return (count * percent + 99) / 100 - 1;
}

/* Puts the value of this rank (from 0) in its sorted place, with none smaller after it. */
double select_rank(double *values, size_t count, size_t rank);

struct timed_index {
    int64_t time_s;
    uint32_t index;
} __attribute__((packed, aligned(4)));

/* The indices by rising time, equal times as they came. Takes over `items`. Free with g_free. */
uint32_t *indices_by_time(struct timed_index *items, size_t count);

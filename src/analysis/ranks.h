/* Exact order statistics in linear time. */
#pragma once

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

/* The spread of values that come in rising order. It starts zeroed but for `spread.count`. */
struct rising_spread {
    struct spread spread; /* until the end, `mean` holds the sum */
    int64_t seen;
};

static inline void rising_spread_add(struct rising_spread *rising, double value)
{
    struct spread *spread = &rising->spread;
    size_t rank = (size_t)rising->seen++;
    if (rank == 0)
        spread->min = value;
    if (rank == nearest_rank((size_t)spread->count, 50))
        spread->median = value;
    if (rank == nearest_rank((size_t)spread->count, 95))
        spread->p95 = value;
    spread->max = value;
    spread->mean += value;
}

struct spread rising_spread_result(const struct rising_spread *rising);

struct timed_index {
    int64_t time_s;
    uint32_t index;
} __attribute__((packed, aligned(4)));

/* The indices by rising time, equal times as they came. Takes over `items`. Free with g_free. */
uint32_t *indices_by_time(struct timed_index *items, size_t count);

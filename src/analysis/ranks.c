#include "analysis/ranks.h"

#include <glib.h>
#include <math.h>

#define PIVOT_SAMPLE 31
#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)

/* Moves the values below `bound` to the front, and counts them. It has no branch to mispredict. */
static size_t partition_below(double *values, size_t count, double bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

/* Of a random sample, the value just to the roomier side of the rank, so that side is cut off. */
static double choose_pivot(const double *values, size_t count, size_t rank, uint64_t *dice)
{
    double sample[PIVOT_SAMPLE];
    size_t size = count < 20 * (size_t)PIVOT_SAMPLE ? 1 : PIVOT_SAMPLE;
    for (size_t i = 0; i < size; i++) {
        *dice = *dice * UINT64_C(6364136223846793005) + 1;
        double value = values[(*dice >> 32) % count];
        size_t place = i;
        for (; place > 0 && sample[place - 1] > value; place--)
            sample[place] = sample[place - 1];
        sample[place] = value;
    }
    size_t at = rank * size / count;
    return sample[2 * rank < count ? MIN(at + 2, size - 1) : at - MIN(at, 2)];
}

double select_rank(double *values, size_t count, size_t rank)
{
    for (uint64_t dice = count;;) {
        double pivot = choose_pivot(values, count, rank, &dice);
        size_t below = partition_below(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        /* Only a pivot that is the least needs a pass for its equals. */
        size_t passed = below ? below : partition_below(values, count, nextafter(pivot, INFINITY));
        if (rank < passed)
            return pivot;
        values += passed;
        count -= passed;
        rank -= passed;
    }
}

static struct spread spread_in_place(double *values, size_t count)
{
    if (count == 0)
        return NO_SPREAD;
    struct spread spread = {.count = (int64_t)count, .min = values[0], .max = values[0]};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        spread.min = MIN(spread.min, values[i]);
        spread.max = MAX(spread.max, values[i]);
    }
    spread.mean = sum / (double)count;
    size_t middle = nearest_rank(count, 50);
    spread.median = select_rank(values, count, middle);
    spread.p95 = select_rank(values + middle, count - middle, nearest_rank(count, 95) - middle);
    return spread;
}

/* Turns each count into the sum of those before it, and returns the total. */
static size_t counts_to_offsets(size_t *counts, size_t length)
{
    size_t total = 0;
    for (size_t i = 0; i < length; i++) {
        size_t count = counts[i];
        counts[i] = total;
        total += count;
    }
    return total;
}

struct spread *spreads_by_group(const double *values, const uint32_t *groups, size_t count,
                                uint32_t group_count)
{
    g_autofree size_t *next = g_new0(size_t, group_count);
    for (size_t i = 0; i < count; i++)
        next[groups ? groups[i] : 0] += !isnan(values[i]);
    size_t total = counts_to_offsets(next, group_count);
    g_autofree double *grouped = g_new0(double, total + 1);
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            grouped[next[groups ? groups[i] : 0]++] = values[i];

    struct spread *spreads = g_new0(struct spread, group_count);
    size_t first = 0;
    for (uint32_t group = 0; group < group_count; first = next[group++])
        spreads[group] = spread_in_place(grouped + first, next[group] - first);
    return spreads;
}

struct spread spread_of(const double *values, size_t count)
{
    g_autofree double *known = g_new0(double, count + 1);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        known[total] = values[i];
        total += !isnan(values[i]);
    }
    return spread_in_place(known, total);
}

static void sort_by_digit(const struct timed_index *from, struct timed_index *to, size_t count,
                          int64_t origin_s, unsigned shift)
{
    size_t next[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        next[((uint64_t)(from[i].time_s - origin_s) >> shift) % DIGIT_VALUES]++;
    counts_to_offsets(next, DIGIT_VALUES);
    for (size_t i = 0; i < count; i++)
        to[next[((uint64_t)(from[i].time_s - origin_s) >> shift) % DIGIT_VALUES]++] = from[i];
}

uint32_t *indices_by_time(struct timed_index *items, size_t count)
{
    int64_t first_s = count ? items[0].time_s : 0;
    int64_t last_s = first_s;
    for (size_t i = 0; i < count; i++) {
        first_s = MIN(first_s, items[i].time_s);
        last_s = MAX(last_s, items[i].time_s);
    }
    struct timed_index *spare = g_new0(struct timed_index, count);
    for (unsigned shift = 0; shift < 64 && (last_s - first_s) >> shift; shift += DIGIT_BITS) {
        sort_by_digit(items, spare, count, first_s, shift);
        struct timed_index *sorted = spare;
        spare = items;
        items = sorted;
    }
    g_free(spare);
    uint32_t *indices = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        indices[i] = items[i].index;
    g_free(items);
    return indices;
}

#include "replay/search.h"

#include <math.h>
#include <stdbool.h>

/* Not the number of workers, on which the result must not depend. */
#define ROUND_SIZE 8
#define ATTEMPTS_PER_POINT 64

struct search {
    uint32_t *sizes;
    size_t axes;
    size_t length;
    bool is_exhaustive;
    GRand *dice;
    GHashTable *tried; /* a set of GBytes, each a point */
};

struct search *search_new(const uint32_t *sizes, size_t axes, size_t budget, uint32_t seed)
{
    double points = 1;
    for (size_t axis = 0; axis < axes; axis++)
        points *= sizes[axis];
    struct search *search = g_new(struct search, 1);
    *search = (struct search){
        .sizes = g_memdup2(sizes, axes * sizeof *sizes),
        .axes = axes,
        .length = (size_t)fmin(points, (double)budget),
        .is_exhaustive = points <= (double)budget,
        .dice = g_rand_new_with_seed(seed),
        .tried =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    g_hash_table_unref(search->tried);
    g_rand_free(search->dice);
    g_free(search->sizes);
    g_free(search);
}

size_t search_length(const struct search *search)
{
    return search->length;
}

/* Adds a copy of the point to the round, unless it has been tried. */
static void offer(struct search *search, GPtrArray *round, const uint32_t *point)
{
    g_autoptr(GBytes) bytes = g_bytes_new(point, search->axes * sizeof *point);
    if (g_hash_table_contains(search->tried, bytes))
        return;
    g_ptr_array_add(round, (void *)g_bytes_get_data(bytes, NULL));
    g_hash_table_add(search->tried, g_steal_pointer(&bytes));
}

static void offer_all(struct search *search, GPtrArray *round)
{
    g_autofree uint32_t *point = g_new(uint32_t, search->axes);
    for (size_t number = 0; number < search->length; number++) {
        size_t rest = number;
        for (size_t axis = search->axes; axis-- > 0; rest /= search->sizes[axis])
            point[axis] = (uint32_t)(rest % search->sizes[axis]);
        offer(search, round, point);
    }
}

/* A Latin hypercube: along each axis the points are evenly spread. */
static void offer_spread(struct search *search, GPtrArray *round, size_t count)
{
    g_autofree uint32_t *points = g_new0(uint32_t, count * search->axes);
    for (size_t axis = 0; axis < search->axes; axis++) {
        for (size_t i = 0; i < count; i++) {
            size_t other = (size_t)g_rand_int_range(search->dice, 0, (gint32)i + 1);
            points[i * search->axes + axis] = points[other * search->axes + axis];
            points[other * search->axes + axis] =
                (uint32_t)((2 * i + 1) * search->sizes[axis] / (2 * count));
        }
    }
    for (size_t i = 0; i < count; i++)
        offer(search, round, &points[i * search->axes]);
}

/* `reach` is the part of an axis by which a step may move. It grows while steps find nothing new.
 */
static void offer_near(struct search *search, GPtrArray *round, const uint32_t *best, size_t count)
{
    g_autofree uint32_t *point = g_new(uint32_t, search->axes);
    double unspent = 1 - g_hash_table_size(search->tried) / (double)search->length;
    for (size_t attempt = 0; round->len < count && attempt < count * ATTEMPTS_PER_POINT;
         attempt++) {
        double reach = unspent / 3 + (double)attempt / (double)(count * ATTEMPTS_PER_POINT);
        for (size_t axis = 0; axis < search->axes; axis++) {
            int32_t size = (int32_t)search->sizes[axis];
            int32_t steps = (int32_t)ceil(reach * size);
            int32_t place = (int32_t)best[axis];
            if (g_rand_boolean(search->dice))
                place = g_rand_int_range(search->dice, MAX(0, place - steps),
                                         MIN(size, place + steps + 1));
            point[axis] = (uint32_t)place;
        }
        offer(search, round, point);
    }
}

GPtrArray *search_next_round(struct search *search, const uint32_t *best)
{
    GPtrArray *round = g_ptr_array_new();
    size_t left = search->length - g_hash_table_size(search->tried);
    if (left == 0)
        return round;
    if (search->is_exhaustive)
        offer_all(search, round);
    else if (!best)
        offer_spread(search, round, (left + 1) / 2);
    else
        offer_near(search, round, best, MIN(left, ROUND_SIZE));
    return round;
}

/* Lanes, with the best and the shortest of them always at hand.
 *
 * The entries lie unsorted in an array. Like a heap's they form a tree, in which each entry knows
 * the best and the shortest among itself and those below it. */
#pragma once

#include "base/duration.h"

struct lane;

struct contender {
    int64_t key;
    int64_t arrival; /* ends ties */
    int64_t estimate_s;
    int64_t until_s; /* when the key goes out of date */
    struct lane *lane;
    guint best;
    guint shortest;
};

/* Starts zeroed. */
struct lane_order {
    struct contender *entries;
    guint count;
    guint capacity;
    int64_t until_s; /* no entry's is earlier */
};

void lane_order_release(struct lane_order *order);

/* These keep the lanes' `order` and `place` true. */
void lane_order_add(struct lane_order *order, const struct contender *contender);
void lane_order_remove(struct lane *lane);

/* The best of those with a shorter estimate than this, or NULL. Borrowed until the next change. */
const struct contender *lane_order_best(const struct lane_order *order, int64_t too_long_s);

/* For an order that has lanes. */
static inline const struct contender *lane_order_shortest(const struct lane_order *order)
{
    return &order->entries[order->entries[0].shortest];
}

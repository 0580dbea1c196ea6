#include "engine/queue/lane_order.h"

#include "engine/queue/queue.h"

void lane_order_release(struct lane_order *order)
{
    g_free(order->entries);
    *order = (struct lane_order){0};
}

static bool is_better(const struct contender *a, const struct contender *b)
{
    return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

static bool is_shorter(const struct contender *a, const struct contender *b)
{
    return a->estimate_s != b->estimate_s ? a->estimate_s < b->estimate_s : a->arrival < b->arrival;
}

/* Returns whether one of the challengers has won the place. */
static inline bool challenge(struct contender *entries, guint place, guint best, guint shortest)
{
    struct contender *holder = &entries[place];
    bool better = is_better(&entries[best], &entries[holder->best]);
    bool shorter = is_shorter(&entries[shortest], &entries[holder->shortest]);
    holder->best = better ? best : holder->best;
    holder->shortest = shorter ? shortest : holder->shortest;
    return better || shorter;
}

void lane_order_add(struct lane_order *order, const struct contender *contender)
{
    if (order->count == order->capacity) {
        order->capacity = MAX(2, order->capacity + order->capacity / 2);
        order->entries = g_renew(struct contender, order->entries, order->capacity);
    }
    order->until_s = order->count ? MIN(order->until_s, contender->until_s) : contender->until_s;
    guint added = order->count++;
    struct contender *entry = &order->entries[added];
    *entry = *contender;
    entry->best = entry->shortest = entry->lane->place = added;
    entry->lane->order = order;
    for (guint place = added; place > 0;) {
        place = (place - 1) / 2;
        if (!challenge(order->entries, place, added, added))
            return;
    }
}

/* Finds the winners again at this place and at all above it. */
static void replay_from(struct lane_order *order, guint place)
{
    struct contender *entries = order->entries;
    for (;; place = (place - 1) / 2) {
        entries[place].best = entries[place].shortest = place;
        for (guint child = 2 * place + 1; child < MIN(2 * place + 3, order->count); child++)
            challenge(entries, place, entries[child].best, entries[child].shortest);
        if (place == 0)
            return;
    }
}

void lane_order_remove(struct lane *lane)
{
    struct lane_order *order = g_steal_pointer(&lane->order);
    guint last = --order->count;
    guint hole = lane->place;
    if (hole < last) {
        order->entries[hole] = order->entries[last];
        order->entries[hole].lane->place = hole;
        order->entries[hole].best = order->entries[hole].shortest = hole;
    }
    if (last > 0)
        replay_from(order, (last - 1) / 2);
    if (hole < last && hole != (last - 1) / 2)
        replay_from(order, hole);
}

static const struct contender *best_under(const struct lane_order *order, guint place,
                                          int64_t too_long_s, const struct contender *found)
{
    const struct contender *entries = order->entries;
    if (place >= order->count || entries[entries[place].shortest].estimate_s >= too_long_s)
        return found;
    const struct contender *best = &entries[entries[place].best];
    if (found && is_better(found, best))
        return found;
    if (best->estimate_s < too_long_s)
        return best;
    if (entries[place].estimate_s < too_long_s && (!found || is_better(&entries[place], found)))
        found = &entries[place];
    found = best_under(order, 2 * place + 1, too_long_s, found);
    return best_under(order, 2 * place + 2, too_long_s, found);
}

const struct contender *lane_order_best(const struct lane_order *order, int64_t too_long_s)
{
    if (order->count == 0)
        return NULL;
    const struct contender *best = &order->entries[order->entries[0].best];
    return best->estimate_s < too_long_s ? best : best_under(order, 0, too_long_s, NULL);
}

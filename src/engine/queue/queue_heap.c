#include "engine/queue/queue_heap.h"

#include "engine/queue/queue.h"

void queue_heap_release(struct queue_heap *order)
{
    g_free(order->entries);
    *order = (struct queue_heap){0};
}

static bool is_better(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

static bool is_shorter(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->estimate_s != b->estimate_s ? a->estimate_s < b->estimate_s : a->arrival < b->arrival;
}

/* Returns whether one of the challengers has won the place. */
static inline bool challenge(struct queue_entry *entries, guint place,
                             const struct queue_entry *challengers)
{
    struct queue_entry *holder = &entries[place];
    guint best = challengers->best;
    guint shortest = challengers->shortest;
    bool briefer = challengers->has_brief > holder->has_brief;
    bool better = is_better(&entries[best], &entries[holder->best]);
    bool shorter = is_shorter(&entries[shortest], &entries[holder->shortest]);
    holder->best = better ? best : holder->best;
    holder->shortest = shorter ? shortest : holder->shortest;
    holder->has_brief |= briefer;
    return better || shorter || briefer;
}

void queue_heap_append(struct queue_heap *order, struct queue_entry queue_entry)
{
    if (order->count == order->capacity) {
        order->capacity = MAX(2, order->capacity + order->capacity / 2);
        order->entries = g_renew(struct queue_entry, order->entries, order->capacity);
    }
    order->until_s = order->count ? MIN(order->until_s, queue_entry.until_s) : queue_entry.until_s;
    guint added = order->count++;
    struct queue_entry *entry = &order->entries[added];
    /* A copy of the whole would stall on the stores that have just made it. */
    entry->key = queue_entry.key;
    entry->arrival = queue_entry.arrival;
    entry->estimate_s = queue_entry.estimate_s;
    entry->until_s = queue_entry.until_s;
    entry->class_queue = queue_entry.class_queue;
    entry->share_holder = queue_entry.share_holder;
    entry->best = entry->shortest = entry->class_queue->place = added;
    entry->has_brief = entry->is_brief = queue_entry.is_brief;
    entry->class_queue->order = order;
}

void queue_heap_sort_in(struct queue_heap *order, guint first)
{
    struct queue_entry *entries = order->entries;
    if (first == 0) {
        for (guint place = order->count; place-- > 1;)
            challenge(entries, (place - 1) / 2, &entries[place]);
        return;
    }
    for (guint added = first; added < order->count; added++)
        for (guint place = added;
             place > 0 && challenge(entries, (place - 1) / 2, &entries[added]);)
            place = (place - 1) / 2;
}

/* Finds the winners again at this place and at all above it. */
static void replay_from(struct queue_heap *order, guint place)
{
    struct queue_entry *entries = order->entries;
    for (;; place = (place - 1) / 2) {
        entries[place].best = entries[place].shortest = place;
        entries[place].has_brief = entries[place].is_brief;
        for (guint child = 2 * place + 1; child < MIN(2 * place + 3, order->count); child++)
            challenge(entries, place, &entries[child]);
        if (place == 0)
            return;
    }
}

void queue_heap_remove(struct class_queue *class_queue)
{
    struct queue_heap *order = g_steal_pointer(&class_queue->order);
    guint last = --order->count;
    guint hole = class_queue->place;
    if (hole < last) {
        order->entries[hole] = order->entries[last];
        order->entries[hole].class_queue->place = hole;
        order->entries[hole].best = order->entries[hole].shortest = hole;
    }
    if (last > 0)
        replay_from(order, (last - 1) / 2);
    if (hole < last && hole != (last - 1) / 2)
        replay_from(order, hole);
}

static const struct queue_entry *best_under(const struct queue_heap *order, guint place,
                                            int64_t too_long_s, const struct queue_entry *found)
{
    const struct queue_entry *entries = order->entries;
    if (place >= order->count || entries[entries[place].shortest].estimate_s >= too_long_s)
        return found;
    const struct queue_entry *best = &entries[entries[place].best];
    if (found && is_better(found, best))
        return found;
    if (best->estimate_s < too_long_s)
        return best;
    if (entries[place].estimate_s < too_long_s && (!found || is_better(&entries[place], found)))
        found = &entries[place];
    found = best_under(order, 2 * place + 1, too_long_s, found);
    return best_under(order, 2 * place + 2, too_long_s, found);
}

const struct queue_entry *queue_heap_best(const struct queue_heap *order, int64_t too_long_s)
{
    if (order->count == 0)
        return NULL;
    const struct queue_entry *best = &order->entries[order->entries[0].best];
    return best->estimate_s < too_long_s ? best : best_under(order, 0, too_long_s, NULL);
}

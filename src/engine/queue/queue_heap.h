/* Class queues, with the best and the shortest of them always at hand.
 *
 * The entries lie unsorted in an array. Like a heap's they form a tree, in which each entry knows
 * the best and the shortest among itself and those below it, and whether any of them is brief. */
#pragma once

#include "base/duration.h"

struct class_queue;

struct queue_entry {
    int64_t key;
    int64_t arrival; /* ends ties */
    int64_t estimate_s;
    int64_t until_s; /* when the key goes out of date */
    struct class_queue *class_queue;
    bool is_brief;
    bool has_brief;
    guint best;
    guint shortest;
    int32_t share_holder;
};

/* Starts zeroed. */
struct queue_heap {
    struct queue_entry *entries;
    guint count;
    guint capacity;
    int64_t until_s; /* no entry's is earlier */
};

void queue_heap_release(struct queue_heap *order);

/* These keep the class queues' `order` and `place` true. */
void queue_heap_append(struct queue_heap *order, struct queue_entry queue_entry);
void queue_heap_remove(struct class_queue *class_queue);
/* Must follow appending, before any other use. `first` is the count that it had before. */
void queue_heap_sort_in(struct queue_heap *order, guint first);

/* The best of those with a shorter estimate than this, or NULL. Borrowed until the next change. */
const struct queue_entry *queue_heap_best(const struct queue_heap *order, int64_t too_long_s);

/* For an order that has class queues. */
static inline const struct queue_entry *queue_heap_shortest(const struct queue_heap *order)
{
    return &order->entries[order->entries[0].shortest];
}

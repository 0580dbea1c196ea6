/* Things that fall due, earliest first; equal times leave in the order of `tie`. */
#pragma once

#include "base/duration.h"

struct min_heap_entry {
    int64_t time_s;
    int64_t tie;
    void *item;
};

/* Starts zeroed. `entries` may be read, in no useful order. */
struct min_heap {
    struct min_heap_entry *entries;
    size_t count;
    size_t capacity;
};

/* Frees the entries, not the items, and leaves an empty heap. */
void min_heap_release(struct min_heap *min_heap);
/* Removes the entries whose item is not wanted. */
void min_heap_keep(struct min_heap *min_heap, bool (*wanted)(const void *item, void *context),
                   void *context);

/* These three are for the two that follow them, which hot paths want inline. */
void min_heap_grow(struct min_heap *min_heap);
void min_heap_fill_top(struct min_heap *min_heap);

static inline bool min_heap_is_before(const struct min_heap_entry *a,
                                      const struct min_heap_entry *b)
{
    return (a->time_s < b->time_s) | ((a->time_s == b->time_s) & (a->tie < b->tie));
}

static inline void min_heap_add(struct min_heap *min_heap, int64_t time_s, int64_t tie, void *item)
{
    if (G_UNLIKELY(min_heap->count == min_heap->capacity))
        min_heap_grow(min_heap);
    struct min_heap_entry *heap = min_heap->entries;
    struct min_heap_entry added = {time_s, tie, item};
    size_t hole = min_heap->count++;
    for (; hole > 0 && min_heap_is_before(&added, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = added;
}

/* Removes the first entry if it is due by `now_s`. */
static inline bool min_heap_take(struct min_heap *min_heap, int64_t now_s,
                                 struct min_heap_entry *entry)
{
    if (min_heap->count == 0 || min_heap->entries[0].time_s > now_s)
        return false;
    *entry = min_heap->entries[0];
    if (--min_heap->count > 0)
        min_heap_fill_top(min_heap);
    return true;
}

static inline int64_t min_heap_next_s(const struct min_heap *min_heap)
{
    return min_heap->count ? min_heap->entries[0].time_s : TIME_NEVER;
}

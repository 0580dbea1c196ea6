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
void min_heap_add(struct min_heap *min_heap, int64_t time_s, int64_t tie, void *item);
/* Removes the first entry if it is due by `now_s`. */
bool min_heap_take(struct min_heap *min_heap, int64_t now_s, struct min_heap_entry *entry);
/* Removes the entries whose item is not wanted. */
void min_heap_keep(struct min_heap *min_heap, bool (*wanted)(const void *item, void *context),
                   void *context);

static inline int64_t min_heap_next_s(const struct min_heap *min_heap)
{
    return min_heap->count ? min_heap->entries[0].time_s : TIME_NEVER;
}

#include "base/min_heap.h"

void min_heap_release(struct min_heap *min_heap)
{
    g_free(min_heap->entries);
    *min_heap = (struct min_heap){0};
}

void min_heap_grow(struct min_heap *min_heap)
{
    min_heap->capacity = MAX(16, 2 * min_heap->capacity);
    min_heap->entries = g_renew(struct min_heap_entry, min_heap->entries, min_heap->capacity);
}

void min_heap_fill_top(struct min_heap *min_heap)
{
    struct min_heap_entry *heap = min_heap->entries;
    size_t count = min_heap->count;
    const struct min_heap_entry *last = &heap[count];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        /* The last entry stands in for a child that is missing, and then stays behind itself. */
        child += min_heap_is_before(&heap[child + 1], &heap[child]);
        if (!min_heap_is_before(&heap[child], last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = *last;
}

void min_heap_keep(struct min_heap *min_heap, bool (*wanted)(const void *item, void *context),
                   void *context)
{
    size_t count = min_heap->count;
    min_heap->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct min_heap_entry entry = min_heap->entries[i];
        if (wanted(entry.item, context))
            min_heap_add(min_heap, entry.time_s, entry.tie, entry.item);
    }
}

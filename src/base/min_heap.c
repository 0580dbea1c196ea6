#include "base/min_heap.h"

static bool is_before(const struct min_heap_entry *a, const struct min_heap_entry *b)
{
    return a->time_s != b->time_s ? a->time_s < b->time_s : a->tie < b->tie;
}

void min_heap_release(struct min_heap *min_heap)
{
    g_free(min_heap->entries);
    *min_heap = (struct min_heap){0};
}

void min_heap_add(struct min_heap *min_heap, int64_t time_s, int64_t tie, void *item)
{
    if (min_heap->count == min_heap->capacity) {
        min_heap->capacity = MAX(16, 2 * min_heap->capacity);
        min_heap->entries = g_renew(struct min_heap_entry, min_heap->entries, min_heap->capacity);
    }
    struct min_heap_entry added = {time_s, tie, item};
    size_t hole = min_heap->count++;
    for (; hole > 0 && is_before(&added, &min_heap->entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
        min_heap->entries[hole] = min_heap->entries[(hole - 1) / 2];
    min_heap->entries[hole] = added;
}

bool min_heap_take(struct min_heap *min_heap, int64_t now_s, struct min_heap_entry *entry)
{
    struct min_heap_entry *heap = min_heap->entries;
    if (min_heap->count == 0 || heap[0].time_s > now_s)
        return false;
    *entry = heap[0];
    struct min_heap_entry last = heap[--min_heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < min_heap->count; child = 2 * hole + 1) {
        child += child + 1 < min_heap->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
    return true;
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

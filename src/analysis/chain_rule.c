#include "analysis/chain_rule.h"

#define CHAIN_GAP_MAX_S (7 * DAY_S)

static void free_min_heap(void *min_heap)
{
    min_heap_release(min_heap);
    g_free(min_heap);
}

GHashTable *chain_ends_new(GHashFunc hash_kind, GEqualFunc are_alike)
{
    return g_hash_table_new_full(hash_kind, are_alike, NULL, free_min_heap);
}

struct min_heap *chain_ends_of(GHashTable *ends, const void *kind)
{
    struct min_heap *open = g_hash_table_lookup(ends, kind);
    if (!open) {
        open = g_new0(struct min_heap, 1);
        g_hash_table_insert(ends, (void *)kind, open);
    }
    return open;
}

void *chain_before(struct min_heap *open, int64_t time_s)
{
    for (struct min_heap_entry entry; min_heap_take(open, time_s, &entry);)
        if (time_s - entry.time_s <= CHAIN_GAP_MAX_S)
            return entry.item;
    return NULL;
}

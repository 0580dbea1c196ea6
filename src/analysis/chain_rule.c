#include "analysis/chain_rule.h"

#define CHAIN_GAP_MAX_S (7 * DAY_S)

static void free_agenda(void *agenda)
{
    agenda_release(agenda);
    g_free(agenda);
}

GHashTable *chain_ends_new(GHashFunc hash_kind, GEqualFunc are_alike)
{
    return g_hash_table_new_full(hash_kind, are_alike, NULL, free_agenda);
}

struct agenda *chain_ends_of(GHashTable *ends, const void *kind)
{
    struct agenda *open = g_hash_table_lookup(ends, kind);
    if (!open) {
        open = g_new0(struct agenda, 1);
        g_hash_table_insert(ends, (void *)kind, open);
    }
    return open;
}

void *chain_before(struct agenda *open, int64_t time_s)
{
    for (struct agenda_entry entry; agenda_take(open, time_s, &entry);)
        if (time_s - entry.time_s <= CHAIN_GAP_MAX_S)
            return entry.item;
    return NULL;
}

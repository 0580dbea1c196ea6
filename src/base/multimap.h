/* A hash table from borrowed keys to lists of borrowed items. */
#pragma once

#include <glib.h>

static inline GHashTable *multimap_new(GHashFunc hash, GEqualFunc equal)
{
    return g_hash_table_new_full(hash, equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

/* The key's list, which is made if it has none. */
static inline GPtrArray *multimap_list(GHashTable *multimap, const void *key)
{
    GPtrArray *list = g_hash_table_lookup(multimap, key);
    if (!list)
        g_hash_table_insert(multimap, (void *)key, list = g_ptr_array_new());
    return list;
}

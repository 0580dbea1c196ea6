/* Numbers for names, from 1, in the order in which they are first met. */
#pragma once

#include <glib.h>

/* Free with g_hash_table_unref. */
static inline GHashTable *numbering_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static inline guint numbering_get(GHashTable *numbering, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbering, name));
    if (!number) {
        number = g_hash_table_size(numbering) + 1;
        g_hash_table_insert(numbering, g_strdup(name), GUINT_TO_POINTER(number));
    }
    return number;
}

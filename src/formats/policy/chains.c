/* Entries that lead to others of their kind, as `parent` and `route` do. Whoever follows such links
 * relies on their coming to an end soon. */
#include "formats/policy/reader.h"

#define CHAIN_MAX 100
#define WAYS_MAX 10000

struct stop {
    const struct tree *entry;
    int length;   /* of the longest chain from here; 0 until all that it leads to is sound */
    int64_t ways; /* how many stops are made in following every chain from here */
};

struct scan {
    struct reader *reader;
    const char *key;
    GHashTable *stops; /* by name */
    GPtrArray *path;   /* names */
};

static bool scan_from(struct scan *scan, struct stop *stop);

static bool reject_cycle(struct scan *scan, const struct tree *link, guint first)
{
    g_autoptr(GString) circle = g_string_new(NULL);
    for (guint i = first; i < scan->path->len; i++)
        g_string_append_printf(circle, "%s -> ", (const char *)scan->path->pdata[i]);
    return reject(scan->reader, link, "a cycle: %s%s", circle->str, link->text);
}

static bool follow(struct scan *scan, const struct tree *link, struct stop *from)
{
    struct stop *to = link->text ? g_hash_table_lookup(scan->stops, link->text) : NULL;
    guint first = 0;
    if (!to)
        return true;
    if (g_ptr_array_find(scan->path, to->entry->key, &first))
        return reject_cycle(scan, link, first);
    if (scan->path->len + MAX(to->length, 1) - 1 > CHAIN_MAX)
        return reject(scan->reader, link, "the chain is longer than %d", CHAIN_MAX);
    if (!scan_from(scan, to))
        return false;
    from->length = MAX(from->length, to->length + 1);
    from->ways += to->ways;
    return from->ways <= WAYS_MAX ||
           reject(scan->reader, link, "it leads on in over %d ways", WAYS_MAX);
}

static bool scan_from(struct scan *scan, struct stop *stop)
{
    if (stop->length > 0)
        return true;
    struct stop found = {stop->entry, .length = 1, .ways = 1};
    const struct tree *links = tree_given(stop->entry, scan->key);
    if (links) {
        g_ptr_array_add(scan->path, stop->entry->key);
        if (!follow(scan, links, &found))
            return false;
        tree_foreach (link, links)
            if (!follow(scan, link, &found))
                return false;
        g_ptr_array_remove_index(scan->path, scan->path->len - 1);
    }
    *stop = found;
    return true;
}

bool check_acyclic(struct reader *reader, const struct tree *entries, const char *key)
{
    g_autoptr(GHashTable) stops = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    struct scan scan = {reader, key, stops, path};
    tree_foreach (entry, entries)
        g_hash_table_insert(stops, entry->key,
                            g_memdup2(&(struct stop){entry}, sizeof(struct stop)));
    tree_foreach (entry, entries)
        if (!scan_from(&scan, g_hash_table_lookup(stops, entry->key)))
            return false;
    return true;
}

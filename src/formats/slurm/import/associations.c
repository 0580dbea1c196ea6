/* The tree of accounts and users, with what each inherits. */
#include "formats/slurm/import/importer.h"

#include <string.h>

#define DEPTH_MAX 100

static bool is_user(const struct slurm_entry *entry)
{
    return strcmp(entry->kind, "user") == 0;
}

/* Plain names replace the parent's list; `+name` and `-name` change it. */
static const struct bitset *qos_list_of(struct importer *importer, const struct slurm_entry *entry,
                                        const struct bitset *inherited)
{
    g_autoptr(GPtrArray) names = import_lower_names(importer, entry, QOS_KEYS);
    int32_t count = (int32_t)importer->qos_names->len;
    if (names->len == 0 || !import_afford(importer, entry, count / 64))
        return inherited;
    struct bitset *list = import_own(importer, bitset_new(count));
    bool is_change = strchr("+-", *(const char *)names->pdata[0]);
    if (is_change && inherited)
        bitset_assign(list, inherited);
    else if (is_change)
        bitset_put(list, qos_index(importer, "normal"), true);
    entries_foreach (const char, name, names) {
        int32_t index = qos_index(importer, name + strspn(name, "+-"));
        if (index >= 0)
            bitset_put(list, index, *name != '-');
    }
    return list;
}

static void inherit(struct importer *importer, struct association *association)
{
    const struct slurm_entry *entry = association->entry;
    const struct association *parent = association->parent;
    association->qos = parent ? parent->qos : NULL;
    association->default_qos = parent ? parent->default_qos : NULL;
    if (!entry)
        return;
    association->qos = qos_list_of(importer, entry, association->qos);
    association->caps = import_caps(importer, entry);
    const char *named = slurm_value(entry, DEFAULT_QOS_KEYS);
    if (named && qos_index(importer, import_lower(importer, named)) >= 0)
        association->default_qos = import_lower(importer, named);
}

static struct association *add(struct importer *importer, const struct slurm_entry *entry,
                               struct association *parent)
{
    struct association *added = g_new(struct association, 1);
    *added = (struct association){entry, entry ? entry->name : "root", parent};
    g_ptr_array_add(importer->associations, added);
    inherit(importer, added);
    if (parent && entry && is_user(entry)) {
        g_ptr_array_add(parent->users, added);
        return added;
    }
    added->accounts = g_ptr_array_new();
    added->users = g_ptr_array_new();
    g_hash_table_insert(importer->accounts, (char *)added->name, added);
    if (parent)
        g_ptr_array_add(parent->accounts, added);
    return added;
}

static int depth_of(const struct association *association)
{
    return association->parent ? 1 + depth_of(association->parent) : 0;
}

/* Adds the account above `child`, and those above that, unless they are in the tree already. */
static struct association *parent_of(struct importer *importer, GHashTable *listed,
                                     const struct slurm_entry *child, int steps)
{
    const char *written = slurm_value(child, "ParentName");
    const char *name = import_lower(importer, written ? written : "root");
    struct association *parent = g_hash_table_lookup(importer->accounts, name);
    const struct slurm_entry *entry = g_hash_table_lookup(listed, name);
    if (!parent && !entry)
        import_fail(importer, child, "there is no account `%s` above `%s`", name, child->name);
    else if (steps + (parent ? depth_of(parent) : 0) >= DEPTH_MAX)
        import_fail(importer, child, "account `%s` is in a cycle, or over %d deep", name,
                    DEPTH_MAX);
    if (parent || !entry || importer->error)
        return importer->error ? NULL : parent;
    struct association *above = parent_of(importer, listed, entry, steps + 1);
    return above ? add(importer, entry, above) : NULL;
}

void gather_associations(struct importer *importer)
{
    const GPtrArray *entries = importer->site->associations;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    if (entries->len == 0)
        return;
    entries_foreach (const struct slurm_entry, entry, entries)
        if (!is_user(entry) && !g_hash_table_insert(listed, (char *)entry->name, (void *)entry))
            import_fail(importer, entry,
                        "account `%s` is listed twice; give one cluster's accounts", entry->name);
    importer->root = add(importer, g_hash_table_lookup(listed, "root"), NULL);
    entries_foreach (const struct slurm_entry, entry, entries) {
        if (!is_user(entry) && g_hash_table_contains(importer->accounts, entry->name))
            continue;
        struct association *parent = parent_of(importer, listed, entry, 0);
        if (!parent)
            return;
        add(importer, entry, parent);
    }
}

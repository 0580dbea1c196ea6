/* Which nodes each partition has, and where its tier stands. */
#include "base/hostlist.h"
#include "formats/policy/sizes.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

static const struct site_node *node_at(const struct importer *importer, int32_t index)
{
    return &g_array_index(importer->nodes, struct site_node, index);
}

static const struct slurm_entry *node_set_named(struct importer *importer, const char *name)
{
    entries_foreach (const struct slurm_entry, set, importer->site->node_sets)
        if (strcmp(set->name, name) == 0)
            return set;
    return NULL;
}

static void add_with_feature(struct importer *importer, const char *feature, struct bitset *nodes)
{
    const struct slurm_entry *entry = NULL;
    bool has_feature = false;
    for (int32_t i = 0; i < nodes->size; i++) {
        if (node_at(importer, i)->entry != entry) {
            entry = node_at(importer, i)->entry;
            has_feature = slurm_value_has(entry, features_key(entry), feature);
        }
        if (has_feature)
            bitset_put(nodes, i, true);
    }
}

static bool add_nodes(struct importer *importer, const struct slurm_entry *entry,
                      struct bitset *nodes);

static void add_named(struct importer *importer, const struct slurm_entry *entry, const char *name,
                      struct bitset *nodes)
{
    bool is_all = slurm_list_has("ALL", name);
    bool takes_sets = strcmp(entry->kind, "partition") == 0;
    if (!import_afford(importer, entry, importer->site->node_sets->len / 8))
        return;
    const struct slurm_entry *set = takes_sets ? node_set_named(importer, name) : NULL;
    if (!is_all && !set) {
        omit(importer, entry, "Nodes", "some of these nodes are not listed, and are left out");
        return;
    }
    import_afford(importer, entry, nodes->size / 8);
    for (int32_t i = 0; is_all && i < nodes->size; i++)
        bitset_put(nodes, i, true);
    if (set && slurm_value(set, "Feature,Features"))
        add_with_feature(importer, slurm_value(set, "Feature,Features"), nodes);
    if (set)
        add_nodes(importer, set, nodes);
}

/* `entry` is a partition or a node set. True if its list names nothing but nodes. */
static bool add_nodes(struct importer *importer, const struct slurm_entry *entry,
                      struct bitset *nodes)
{
    const struct slurm_setting *list = slurm_setting(entry, "Nodes");
    const char *tidy = list ? import_host_list(importer, list->value) : "";
    if (!*tidy || !import_afford(importer, entry, (int64_t)strlen(tidy) / 16))
        return false;
    GError *cause = NULL;
    g_autoptr(GPtrArray) names = hostlist_expand(tidy, &cause);
    import_blame(importer, list, cause);
    if (!names || !import_afford(importer, entry, names->len))
        return false;
    if (nodes->size == 0) /* the nodes are unknown, so the list must stand as it is */
        return !slurm_list_has("ALL", list->value);
    bool is_plain = true;
    for (guint i = 0; i < names->len && !importer->error; i++) {
        int index = GPOINTER_TO_INT(g_hash_table_lookup(importer->node_indices, names->pdata[i]));
        if (index)
            bitset_put(nodes, index - 1, true);
        else
            add_named(importer, entry, names->pdata[i], nodes);
        is_plain = is_plain && index;
    }
    return is_plain;
}

static const char *host_list_of(struct importer *importer, const struct bitset *nodes)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    bitset_foreach (index, nodes)
        g_ptr_array_add(names, (char *)node_at(importer, index)->name);
    hostlist_append(list, (const char *const *)names->pdata, names->len);
    return import_text(importer, "%s", list->str);
}

struct site_partition nodes_of_entry(struct importer *importer, const struct slurm_entry *entry)
{
    int32_t node_count = (int32_t)importer->nodes->len;
    struct site_partition partition = {
        .entry = entry,
        .nodes = import_own(importer, bitset_new(node_count)),
        .tier = import_count(importer, entry,
                             slurm_prevailing_key(entry, "Priority", "PriorityTier"), 1),
    };
    bool is_plain = add_nodes(importer, entry, partition.nodes);
    int32_t count = bitset_count(partition.nodes, 0, node_count);
    partition.is_empty = node_count ? count == 0 : !slurm_value(entry, "Nodes");
    if (is_plain)
        partition.host_list = import_host_list(importer, slurm_value(entry, "Nodes"));
    else if (count > 0 && count < node_count && import_afford(importer, entry, count))
        partition.host_list = host_list_of(importer, partition.nodes);
    import_afford(importer, entry, node_count / 64);
    return partition;
}

static void rank_tiers(struct importer *importer)
{
    g_autoptr(GHashTable) tiers = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < importer->partitions->len; i++) {
        int64_t *tier = &partition_at(importer, i)->tier;
        if (!g_hash_table_add(tiers, tier))
            continue;
        for (guint other = 0; other < importer->partitions->len; other++)
            partition_at(importer, other)->tier_rank += partition_at(importer, other)->tier > *tier;
    }
    importer->tier_count = g_hash_table_size(tiers);
}

void gather_partitions(struct importer *importer)
{
    entries_foreach (const struct slurm_entry, entry, importer->site->partitions) {
        if (!g_hash_table_add(importer->partition_names, (char *)entry->name))
            import_fail(importer, entry, "partition `%s` is listed twice", entry->name);
        if (importer->partitions->len == POLICY_PARTITIONS_MAX)
            import_fail(importer, entry, "at most %d partitions can be imported",
                        POLICY_PARTITIONS_MAX);
        if (importer->error)
            return;
        struct site_partition partition = nodes_of_entry(importer, entry);
        g_array_append_val(importer->partitions, partition);
    }
    rank_tiers(importer);
}

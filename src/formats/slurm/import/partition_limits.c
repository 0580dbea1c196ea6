/* The `limits` that stand for settings of a partition's own. */
#include "formats/slurm/import/importer.h"

#include <string.h>

struct owner {
    struct importer *importer;
    GHashTable *names;
    const struct slurm_entry *entry;
};

static void write_rule(const struct owner *owner, const char *key, enum limit_scope scope,
                       const char *also_where, const char *terms)
{
    struct importer *importer = owner->importer;
    const char *name = unique_limit_name(
        importer, owner->names, import_text(importer, "partition-%s-%s", owner->entry->name, key));
    put_line(importer, "  - {name: %s, per: %s, where: {partition: %s%s}, %s}", name,
             limit_scope_name(scope), yaml_name(importer, owner->entry->name), also_where, terms);
}

/* A policy has no lists that deny, but a cap of no CPUs refuses the same jobs. Slurm heeds such a
 * list only where there is none that allows. */
static void write_denial(const struct owner *owner, const char *key, const char *allowing_key,
                         const char *condition)
{
    struct importer *importer = owner->importer;
    g_autoptr(GPtrArray) allowed = import_lower_names(importer, owner->entry, allowing_key);
    g_autoptr(GPtrArray) listed = import_lower_names(importer, owner->entry, key);
    g_autoptr(GPtrArray) denied = g_ptr_array_new();
    entries_foreach (const char, name, listed)
        if (strcmp(condition, "qos") == 0
                ? qos_index(importer, name) >= 0
                : !importer->root || g_hash_table_contains(importer->accounts, name))
            g_ptr_array_add(denied, (char *)name);
    if (denied->len > 0 && allowed->len == 0)
        write_rule(owner, key, PER_JOB,
                   import_text(importer, ", %s: %s", condition, yaml_names(importer, denied)),
                   "cpus: 0");
}

/* A bound of each job, which a QOS with the flag may pass. */
static void write_bound(const struct owner *owner, const char *key, const char *flag,
                        const char *cap)
{
    struct importer *importer = owner->importer;
    g_autoptr(GPtrArray) freed = qos_with_flag(importer, flag);
    write_rule(owner, key, PER_JOB, "",
               freed->len ? import_text(importer, "except: {qos: %s}, %s",
                                        yaml_names(importer, freed), cap)
                          : cap);
}

static void write_bounds(const struct owner *owner)
{
    struct importer *importer = owner->importer;
    int64_t nodes = import_count(importer, owner->entry, "MaxNodes", -1);
    if (nodes >= 0)
        write_bound(owner, "MaxNodes", "PartitionMaxNodes",
                    import_text(importer, "nodes: %d", (int)MIN(nodes, INT32_MAX)));
    int64_t max_s = import_duration(importer, owner->entry, "MaxTime", 0);
    if (max_s && importer->time_limits_yield)
        write_bound(owner, "MaxTime", "PartitionTimeLimit",
                    import_text(importer, "time: %s", duration_format(max_s).text));
}

/* A partition's own bound, for each node or each CPU, goes before the cluster's. */
static void write_memory_for_each_node(const struct owner *owner)
{
    struct importer *importer = owner->importer;
    int64_t memory_mib = import_size_mib(importer, owner->entry, "MaxMemPerNode");
    if (memory_mib)
        slurm_mark_used(owner->entry, "MaxMemPerCPU");
    else if (!import_size_mib(importer, owner->entry, "MaxMemPerCPU"))
        memory_mib = import_size_mib(importer, importer->cluster, "MaxMemPerNode");
    else
        omit(importer, owner->entry, "MaxMemPerCPU", WHY_NO_MEMORY_PER_CPU)->is_limit = true;
    if (memory_mib)
        write_rule(owner, "MaxMemPerNode", PER_JOB_NODE, "",
                   import_text(importer, "memory: %s", yaml_size(importer, memory_mib)));
}

/* Slurm adds up the partition's jobs on each node. Two rules come close, and on one node exactly.
 */
static void write_cpus_for_each_node(const struct owner *owner, const struct bitset *nodes)
{
    struct importer *importer = owner->importer;
    const char *const key = "MaxCPUsPerNode";
    int64_t cpus = import_count(importer, owner->entry, key, -1);
    if (cpus < 0 || !import_afford(importer, owner->entry, nodes->size / 16))
        return;
    int64_t total = 0;
    bitset_foreach (index, nodes)
        total += MIN(g_array_index(importer->nodes, struct site_node, index).stock->cpus, cpus);
    write_rule(owner, key, PER_JOB_NODE, "",
               import_text(importer, "cpus: %d", (int)MIN(cpus, INT32_MAX)));
    if (total > 0)
        write_rule(owner, "MaxCPUsPerNode-total", PER_ALL, "",
                   import_text(importer, "cpus: %d", (int)MIN(total, INT32_MAX)));
    if (bitset_count(nodes, 0, nodes->size) != 1)
        omit(importer, owner->entry, key,
             "the policy caps each job on each node, and the partition's jobs on all nodes "
             "together");
}

void write_partition_limits(struct importer *importer, GHashTable *names,
                            const struct site_partition *partition)
{
    struct owner owner = {importer, names, partition->entry};
    write_bounds(&owner);
    write_memory_for_each_node(&owner);
    write_cpus_for_each_node(&owner, partition->nodes);
    write_denial(&owner, "DenyAccounts", "AllowAccounts", "account");
    write_denial(&owner, "DenyQos", "AllowQos", "qos");
    const char *qos = slurm_value(owner.entry, "QOS");
    if (qos && !qos_entry(importer, import_lower(importer, qos)))
        omit(importer, owner.entry, "QOS", "its caps are in no table of QOS that was given");
}

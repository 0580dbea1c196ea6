/* `partitions`. */
#include "formats/slurm/import/importer.h"

#include <inttypes.h>

#define MIN_TRES_KEYS "MinTRES,MinTRESPerJob"

static bool is_up(const struct slurm_entry *entry)
{
    return !slurm_value(entry, "State") || is_switched_on(entry, "State");
}

/* Slurm takes the last that says so. With none it has no default, but a policy always has. */
static guint default_partition(const struct importer *importer)
{
    guint marked = G_MAXUINT;
    guint usable = G_MAXUINT;
    for (guint i = 0; i < importer->partitions->len; i++) {
        const struct site_partition *partition = partition_at(importer, i);
        if (is_switched_on(partition->entry, "Default"))
            marked = i;
        if (is_up(partition->entry) && !partition->is_empty &&
            !is_switched_on(partition->entry, "Hidden"))
            usable = MIN(usable, i);
    }
    return marked != G_MAXUINT ? marked : usable;
}

static void write_times(struct importer *importer, const struct slurm_entry *entry)
{
    int64_t max_s = import_duration(importer, entry, "MaxTime", 0);
    int64_t default_s = import_duration(importer, entry, "DefaultTime", 0);
    if (max_s && default_s > max_s) {
        omit(importer, entry, "DefaultTime", "it is over MaxTime, which serves instead");
        default_s = 0;
    }
    /* A MaxTime that some QOS may pass is among the limits. A prepaid job needs some time limit. */
    if (!default_s && importer->time_limits_yield)
        default_s = max_s;
    if (!default_s && !max_s && importer->has_budgets)
        default_s = YEAR_S;
    if (default_s)
        put_line(importer, "    default_time: %s", duration_format(default_s).text);
    if (max_s && !importer->time_limits_yield)
        put_line(importer, "    max_time: %s", duration_format(max_s).text);
}

/* Of the lower bounds in a partition's QOS, a policy has only that on CPUs. */
static void write_least_size(struct importer *importer, const struct slurm_entry *entry)
{
    const char *name = slurm_value(entry, "QOS");
    const struct slurm_entry *qos = name ? qos_entry(importer, import_lower(importer, name)) : NULL;
    if (!qos || !slurm_value(qos, MIN_TRES_KEYS))
        return;
    omit(importer, qos, MIN_TRES_KEYS, WHY_NO_LOWER_BOUND)->is_limit = true;
    if (slurm_value_has(qos, "Flags", "Relative"))
        return;
    g_auto(GStrv) items = slurm_items(qos, MIN_TRES_KEYS);
    int64_t cpus = 0;
    for (char **item = items; *item && import_afford(importer, entry, 1); item++)
        if (g_str_has_prefix(*item, "cpu="))
            count_parse(*item + strlen("cpu="), &cpus, NULL);
    if (cpus > 0)
        put_line(importer, "    min_cpus: %" PRId64, cpus);
}

static void write_sharing(struct importer *importer, const struct slurm_entry *entry)
{
    const char *key = slurm_prevailing_key(entry, "OverSubscribe", "Shared");
    const char *sharing = slurm_value(entry, key);
    const char *exclusive = slurm_value(entry, "Exclusive");
    bool is_whole =
        slurm_value_has(entry, key, "EXCLUSIVE") || is_switched_on(entry, "ExclusiveTopo");
    if (exclusive && !slurm_list_has("USER", exclusive))
        is_whole = slurm_list_has("NODE,TOPO", exclusive);
    if (is_whole || slurm_value_has(importer->cluster, "SelectType", "select/linear"))
        put_line(importer, "    whole_nodes: true");
    if (sharing && !slurm_list_has("NO,EXCLUSIVE,FORCE:1,YES:1", sharing))
        omit(importer, entry, key, "mete never gives a core to two jobs");
    if (exclusive && !slurm_list_has("NO,NONE,NODE", exclusive))
        omit(importer, entry, "Exclusive", "mete gives a job nodes, and no user or switch");
    if (is_switched_on(entry, "ExclusiveTopo"))
        omit(importer, entry, "ExclusiveTopo", "mete gives a job nodes, and no user or switch");
}

/* A partition's own default goes before the cluster's, and one for each node before one for each
 * CPU. */
static void write_default_memory(struct importer *importer, const struct slurm_entry *entry)
{
    if (!slurm_value(entry, "DefMemPerCPU") && !import_size_mib(importer, entry, "DefMemPerNode"))
        entry = importer->cluster;
    int64_t memory_mib = import_size_mib(importer, entry, "DefMemPerCPU");
    if (import_size_mib(importer, entry, "DefMemPerNode"))
        omit(importer, entry, "DefMemPerNode", "a job that names no memory gets its CPUs' share");
    else if (memory_mib)
        put_line(importer, "    default_memory_per_cpu: %s", yaml_size(importer, memory_mib));
}

static void write_priority(struct importer *importer, const struct site_partition *partition)
{
    const struct slurm_entry *entry = partition->entry;
    int64_t factor = import_count(importer, entry,
                                  slurm_prevailing_key(entry, "Priority", "PriorityJobFactor"), 1);
    if (tiers_become_priorities(importer)) {
        put_line(importer, "    priority: %" PRId64 "  # the rank of PriorityTier=%" PRId64,
                 partition->tier_rank, partition->tier);
        return;
    }
    if (slurm_value(entry, "PriorityJobFactor,Priority") ||
        import_count(importer, importer->cluster, "PriorityWeightPartition", 0))
        put_line(importer, "    priority: %" PRId64, factor);
    if (partition->tier_rank > 0)
        omit(importer, entry, "PriorityTier,Priority",
             "Slurm takes a higher tier first whatever the priorities; mete has only the weight "
             "`partition`");
}

/* With a tree of accounts, a name outside it would be an error. */
void drop_unknown_accounts(struct importer *importer, const struct slurm_entry *entry,
                           const char *key, GPtrArray *accounts)
{
    for (guint i = accounts->len; importer->root && i-- > 0;) {
        if (g_hash_table_contains(importer->accounts, accounts->pdata[i]))
            continue;
        omit(importer, entry, key, "accounts that do not exist are left out");
        g_ptr_array_remove_index_fast(accounts, i);
    }
}

/* Slurm keeps default QOS with the accounts. Without those, every job that named none would be
 * refused by a partition that does not allow `normal`. */
static void write_default_qos(struct importer *importer, const struct slurm_entry *entry,
                              const GPtrArray *allowed)
{
    if (importer->root || allowed->len == 0 || slurm_value_has(entry, "AllowQos", "normal"))
        return;
    const char *qos = slurm_value_has(entry, "AllowQos", entry->name)
                          ? import_lower(importer, entry->name)
                          : allowed->pdata[0];
    if (qos_index(importer, qos) >= 0)
        put_line(importer, "    default_qos: %s  # a guess", yaml_name(importer, qos));
}

static void write_access(struct importer *importer, const struct slurm_entry *entry, bool is_closed)
{
    g_autoptr(GString) lists = g_string_new(NULL);
    g_autoptr(GPtrArray) accounts = import_lower_names(importer, entry, "AllowAccounts");
    g_autoptr(GPtrArray) qos = import_lower_names(importer, entry, "AllowQos");
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_auto(GStrv) written_groups = slurm_items(entry, "AllowGroups");
    for (char **group = written_groups; *group && import_afford(importer, entry, 1); group++)
        if (!slurm_list_has("ALL", *group))
            g_ptr_array_add(groups, *group);

    if (is_switched_on(entry, "RootOnly") || is_closed)
        yaml_add(lists, "users", is_closed ? "[]" : "[root]");
    yaml_add_names(importer, lists, "groups", groups);
    if (accounts->len > 0 && !slurm_value_has(entry, "AllowAccounts", "root")) {
        drop_unknown_accounts(importer, entry, "AllowAccounts", accounts);
        yaml_add(lists, "accounts", yaml_names(importer, accounts));
    }
    yaml_add_names(importer, lists, "qos", qos);
    if (lists->len > 0)
        put_line(importer, "    require: {%s}", lists->str);
    write_default_qos(importer, entry, qos);
}

static void write_partition(struct importer *importer, const struct site_partition *partition,
                            bool is_default, bool others_have_nodes)
{
    const struct slurm_entry *entry = partition->entry;
    put_line(importer, "  %s:", yaml_name(importer, entry->name));
    if (is_default)
        put_line(importer, "    default: true%s",
                 is_switched_on(entry, "Default") ? "" : "  # Slurm has no default partition");
    if (partition->host_list)
        put_line(importer, "    nodes: %s", yaml_name(importer, partition->host_list));
    write_times(importer, entry);
    write_least_size(importer, entry);
    write_sharing(importer, entry);
    write_default_memory(importer, entry);
    write_priority(importer, partition);
    write_access(importer, entry, partition->is_empty && others_have_nodes);
    write_evicted_partitions(importer, partition);
    write_rates(importer, partition);
    write_payment(importer);

    if (partition->is_empty)
        omit(importer, entry, "Nodes",
             others_have_nodes ? "it has no nodes, so the policy admits nobody to it"
                               : "it has no nodes, so the policy gives it all");
    if (!is_up(entry))
        omit(importer, entry, "State", "the policy treats every partition as up");
}

static void omit_selection(struct importer *importer)
{
    const struct slurm_entry *cluster = importer->cluster;
    const char *const key = "SelectTypeParameters";
    g_auto(GStrv) items = slurm_items(cluster, key);
    slurm_mark_used(cluster, "DefMemPerCPU,SelectType");
    for (char **item = items; *item; item++) {
        const char *setting = import_text(importer, "%s=%.80s", key, *item);
        if (slurm_list_has("CR_Core,CR_CPU,CR_Socket", *item))
            omit_as(importer, cluster, key, setting,
                    "Slurm does not count memory, so the nodes state none, and no job is refused "
                    "for it");
        if (!slurm_list_has("CR_Core,CR_CPU,CR_Core_Memory,CR_CPU_Memory,CR_Memory,NONE", *item))
            omit_as(importer, cluster, key, setting,
                    "mete hands out whole cores, and packs jobs onto the busiest nodes");
    }
}

void write_partitions(struct importer *importer)
{
    omit_selection(importer);
    if (importer->partitions->len == 0)
        return;
    guint chosen = default_partition(importer);
    bool any_has_nodes = false;
    for (guint i = 0; i < importer->partitions->len; i++)
        any_has_nodes = any_has_nodes || !partition_at(importer, i)->is_empty;
    put_section(importer, "partitions",
                "A partition without `nodes` has them all. Memory `rates` are per GiB.");
    for (guint i = 0; i < importer->partitions->len && !importer->error; i++)
        write_partition(importer, partition_at(importer, i), i == chosen, any_has_nodes);
}

/* Who evicts whom. Slurm may set the manner by partition, but a policy sets it by QOS. */
#include "formats/slurm/import/importer.h"

#include <string.h>

static bool preempts_by(const struct importer *importer, const char *plugin)
{
    const struct slurm_entry *cluster = importer->cluster;
    bool is_off =
        !slurm_value(cluster, "PreemptMode") || slurm_value_has(cluster, "PreemptMode", "OFF");
    return slurm_value_has(cluster, "PreemptType", plugin) &&
           (!is_off || strcmp(plugin, "preempt/partition_prio") == 0);
}

/* The entry whose PreemptMode applies to `entry`, which may be NULL. */
static const struct slurm_entry *mode_holder(const struct importer *importer,
                                             const struct slurm_entry *entry)
{
    bool has_own = entry && slurm_value(entry, "PreemptMode") &&
                   !slurm_value_has(entry, "PreemptMode", "cluster");
    return has_own ? entry : importer->cluster;
}

static bool has_mode(const struct importer *importer, const struct slurm_entry *entry,
                     const char *mode)
{
    return slurm_value_has(mode_holder(importer, entry), "PreemptMode", mode);
}

static bool can_be_evicted(struct importer *importer, const struct slurm_entry *entry)
{
    if (!has_mode(importer, entry, "SUSPEND"))
        return has_mode(importer, entry, "REQUEUE") || has_mode(importer, entry, "CANCEL");
    omit(importer, mode_holder(importer, entry), "PreemptMode",
         "mete does not suspend jobs, so the policy requeues them");
    return true;
}

static bool is_cancelled(const struct importer *importer, const struct slurm_entry *entry)
{
    return has_mode(importer, entry, "CANCEL") ||
           (has_mode(importer, entry, "REQUEUE") &&
            slurm_value_has(importer->cluster, "JobRequeue", "0"));
}

static int64_t grace_of(struct importer *importer, const struct slurm_entry *entry)
{
    const struct slurm_setting *setting = entry ? slurm_setting(entry, "GraceTime") : NULL;
    int64_t grace_s = 0;
    GError *cause = NULL;
    if (setting && !is_unlimited(setting->value) &&
        !duration_parse(setting->value, 1, &grace_s, &cause))
        import_blame(importer, setting, cause);
    return grace_s;
}

static bool evicts(struct importer *importer, const struct site_partition *partition,
                   const struct site_partition *victim)
{
    return victim->tier < partition->tier &&
           import_afford(importer, partition->entry, partition->nodes->size / 1024) &&
           bitset_intersects(victim->nodes, partition->nodes) &&
           can_be_evicted(importer, victim->entry);
}

void write_evicted_partitions(struct importer *importer, const struct site_partition *partition)
{
    slurm_mark_used(partition->entry, "PreemptMode,GraceTime");
    if (!preempts_by(importer, "preempt/partition_prio"))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < importer->partitions->len; i++) {
        struct site_partition *victim = partition_at(importer, i);
        if (!evicts(importer, partition, victim))
            continue;
        g_ptr_array_add(names, (char *)victim->entry->name);
        victim->is_evicted = true;
    }
    if (names->len > 0)
        put_line(importer, "    preempts: %s", yaml_names(importer, names));
}

/* The gentlest of the evicted partitions' manners serves for all. */
struct manner manner_of_partitions(struct importer *importer)
{
    struct manner manner = {0};
    bool any_requeues = false;
    for (guint i = 0; i < importer->partitions->len; i++) {
        const struct site_partition *partition = partition_at(importer, i);
        if (!partition->is_evicted)
            continue;
        any_requeues = any_requeues || !is_cancelled(importer, partition->entry);
        manner = (struct manner){!any_requeues,
                                 MAX(manner.grace_s, grace_of(importer, partition->entry))};
    }
    for (guint i = 0; i < importer->partitions->len; i++) {
        const struct slurm_entry *entry = partition_at(importer, i)->entry;
        if (partition_at(importer, i)->is_evicted &&
            (is_cancelled(importer, entry) != manner.cancels ||
             grace_of(importer, entry) != manner.grace_s))
            omit_as(importer, entry, "PreemptMode,GraceTime", "PreemptMode and GraceTime",
                    "mete sets these by QOS, so the gentlest of the partitions' serve for all");
    }
    return manner;
}

void add_preemption(struct importer *importer, const struct slurm_entry *entry,
                    struct manner manner, GString *qos)
{
    if (entry)
        slurm_mark_used(entry, "Preempt,PreemptMode,GraceTime");
    if (preempts_by(importer, "preempt/qos")) {
        g_autoptr(GPtrArray) listed =
            entry ? import_lower_names(importer, entry, "Preempt") : g_ptr_array_new();
        g_autoptr(GPtrArray) victims = g_ptr_array_new();
        entries_foreach (const char, name, listed)
            if (can_be_evicted(importer, qos_entry(importer, name)))
                g_ptr_array_add(victims, (char *)name);
        yaml_add_names(importer, qos, "preempts", victims);
        manner = (struct manner){is_cancelled(importer, entry), grace_of(importer, entry)};
    } else if (entry && slurm_value(entry, "Preempt")) {
        omit(importer, entry, "Preempt", "slurm.conf does not turn on preemption by QOS");
    }
    if (manner.cancels)
        yaml_add(qos, "on_preempt", "cancel");
    if (manner.grace_s > 0)
        yaml_add(qos, "grace", duration_format(manner.grace_s).text);
}

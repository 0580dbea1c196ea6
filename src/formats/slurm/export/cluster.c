/* The settings of the whole cluster, and its nodes. */
#include "base/hostlist.h"
#include "formats/slurm/export/exporter.h"
#include "model/access.h"
#include "model/gres.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define WEIGHT_MAX (UINT32_MAX - 2)

static void set(struct exporter *exporter, const char *key, const char *value)
{
    if (value && *value)
        item_set(item_for(exporter, ITEM_SETTING, key, NULL), key, value);
}

static void append_item(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? "," : "", item);
}

static const char *kept(struct exporter *exporter, const GString *list)
{
    return list->len ? export_text(exporter, "%s", list->str) : NULL;
}

static void describe_resources(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    g_autoptr(GString) families = g_string_new(NULL);
    g_autoptr(GString) tracked = g_string_new(NULL);
    g_autoptr(GString) licenses = g_string_new(NULL);
    bool has_gpus = policy->node_count == 0;
    for (int32_t i = 0; i < policy->node_count; i++)
        has_gpus = has_gpus || hardware_gpus(policy->nodes[i].hardware) > 0;
    for (int32_t i = 0; i < policy->resource_type_count; i++) {
        const struct resource_type *type = &policy->resource_types[i];
        if (is_temporary_disk(type) || (i == RESOURCE_GPU && !has_gpus))
            continue;
        append_item(tracked, export_tres(exporter, type));
        if (type->scope == PER_CLUSTER)
            append_item(licenses, export_text(exporter, "%s:%d", type->name, type->count));
        else if (type->family == i)
            append_item(families, type->name);
    }
    set(exporter, "GresTypes", kept(exporter, families));
    set(exporter, "AccountingStorageTRES", kept(exporter, tracked));
    set(exporter, "Licenses", kept(exporter, licenses));
}

static void describe_priority(struct exporter *exporter)
{
    static const char *const keys[FACTOR_COUNT] = {[FACTOR_FAIRSHARE] = "PriorityWeightFairshare",
                                                   [FACTOR_AGE] = "PriorityWeightAge",
                                                   [FACTOR_QOS] = "PriorityWeightQOS",
                                                   [FACTOR_PARTITION] = "PriorityWeightPartition",
                                                   [FACTOR_SIZE] = "PriorityWeightJobSize"};
    const struct priority_rules *rules = &exporter->policy->priority;
    set(exporter, "PriorityType", "priority/multifactor");
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        const char *setting = export_text(exporter, "priority.weights.%s", factor_name(factor));
        double weight =
            factor == FACTOR_SIZE ? fabs(rules->weights[factor]) : rules->weights[factor];
        weight += factor == FACTOR_FAIRSHARE ? rules->weights[FACTOR_USAGE] : 0;
        if (keys[factor] && weight >= 0)
            set(exporter, keys[factor], export_whole(exporter, weight, WEIGHT_MAX, setting));
        else if (weight != 0 && factor == FACTOR_USAGE)
            note_gap(exporter, setting, "Slurm has no such factor; it was added to fair-share");
        else if (weight != 0)
            note_gap(exporter, setting, "Slurm has no such factor");
    }
    if (rules->weights[FACTOR_SIZE] != 0)
        note_gap(exporter, "priority.weights.size",
                 "Slurm averages a job's shares of the CPUs and of the nodes");
    set(exporter, "PriorityFavorSmall", rules->weights[FACTOR_SIZE] < 0 ? "YES" : "NO");
    set(exporter, "PriorityMaxAge",
        export_duration(exporter, rules->max_age_s, "priority.max_age"));
}

static void describe_fairshare(struct exporter *exporter)
{
    const struct fairshare_rules *rules = &exporter->policy->fairshare;
    enum combine combine = exporter->policy->billing.combine;
    set(exporter, "PriorityDecayHalfLife",
        export_duration(exporter, rules->half_life_s, "fairshare.half_life"));
    if (rules->half_life_s == 0)
        set(exporter, "PriorityUsageResetPeriod", "NONE");
    set(exporter, "PriorityCalcPeriod",
        export_duration(exporter, rules->every_s, "fairshare.every"));
    if (rules->window_s)
        note_gap(exporter, "fairshare.window",
                 "Slurm's usage only decays, or is reset all at once");
    if (rules->gpus_as_cpus)
        note_gap(exporter, "fairshare.gpus_as_cpus",
                 "Slurm's usage counts GPUs only where a partition's `rates` name them");
    g_autoptr(GString) flags = g_string_new(rules->classic ? "NO_FAIR_TREE" : NULL);
    if (combine != COMBINE_SUM)
        append_item(flags, combine == COMBINE_MAX ? "MAX_TRES" : "MAX_TRES_GRES");
    if (combine == COMBINE_MAX_PLUS_RESOURCES)
        note_gap(exporter, "billing.combine",
                 "older releases of Slurm lack MAX_TRES_GRES; see its slurm.conf manual");
    set(exporter, "PriorityFlags", kept(exporter, flags));
}

static void describe_scheduling(struct exporter *exporter)
{
    const struct scheduling_rules *rules = &exporter->policy->scheduling;
    set(exporter, "SchedulerType",
        rules->backfill == BACKFILL_NONE ? "sched/builtin" : "sched/backfill");
    if (rules->backfill != BACKFILL_NONE && rules->bookings != BOOKINGS_ALL)
        set(exporter, "SchedulerParameters",
            export_text(exporter, "bf_job_part_count_reserve=%d", MAX(rules->bookings, 1)));
    if (rules->bookings == 0)
        note_gap(exporter, "scheduling.bookings",
                 "Slurm books at least one start in each partition");
    if (rules->backfill == BACKFILL_SHORTEST_FIRST)
        note_gap(exporter, "scheduling.backfill", "Slurm backfills in order of priority");
    if (rules->pool_count > 0)
        note_gap(exporter, "scheduling.pools",
                 "Slurm counts bookings by partition, and not by QOS");
    if (rules->catch_up_bookings > 1)
        note_gap(exporter, "scheduling.catch_up_bookings", "Slurm counts every booking alike");
    if (rules->slack.max_s > 0 && exporter->policy->priority.weights[FACTOR_URGENCY] != 0)
        note_gap(exporter, "scheduling.slack", "Slurm lets no job delay a booked start");
    if (rules->keep_bookings)
        note_gap(exporter, "scheduling.keep_bookings", "Slurm books afresh in each cycle");
    if (rules->estimates != ESTIMATES_REQUESTED)
        note_gap(exporter, "scheduling.estimates", "Slurm plans by time limits");
}

static void describe_preemption(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    if (!preempts_by_qos(policy) && !preempts_by_partition(policy))
        return;
    set(exporter, "PreemptType",
        preempts_by_qos(policy) ? "preempt/qos" : "preempt/partition_prio");
    set(exporter, "PreemptMode", "REQUEUE");
}

static void describe_hardware(struct exporter *exporter, const struct hardware *hardware,
                              struct item *item)
{
    item_set(item, "CPUs", export_text(exporter, "%d", hardware_cpus(hardware)));
    if (hardware->threads_per_core > 1)
        item_set(item, "ThreadsPerCore", export_text(exporter, "%d", hardware->threads_per_core));
    if (hardware->memory_mib > 0)
        item_set(item, "RealMemory", export_text(exporter, "%d", hardware->memory_mib));
    g_autoptr(GString) gres = g_string_new(NULL);
    for (int i = 0; i < RESOURCE_SLOTS && hardware->slots[i].count > 0; i++) {
        const struct resource_type *type =
            &exporter->policy->resource_types[hardware->slots[i].resource];
        if (is_temporary_disk(type))
            item_set(item, "TmpDisk", export_text(exporter, "%d", hardware->slots[i].count));
        else
            gres_append(gres, type->name, resource_count_written(type, hardware->slots[i].count));
    }
    item_set(item, "Gres", kept(exporter, gres));
    if (hardware->features && *hardware->features)
        item_set(item, "Features", export_names(exporter, hardware->features));
    if (hardware->weight != NODE_WEIGHT_DEFAULT)
        item_set(item, "Weight", export_text(exporter, "%" PRId64, hardware->weight));
}

static void describe_nodes(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    int32_t with_memory = 0;
    for (int32_t i = 0; i < policy->node_count; i++) {
        const struct node *node = &policy->nodes[i];
        with_memory += node->hardware->memory_mib > 0;
        g_ptr_array_add(names, (char *)export_name(exporter, node->name));
        if (i + 1 < policy->node_count && node[1].hardware == node->hardware)
            continue;
        hostlist_append(g_string_truncate(list, 0), (name_list)names->pdata, names->len);
        describe_hardware(exporter, node->hardware,
                          item_for(exporter, ITEM_NODES, kept(exporter, list), NULL));
        g_ptr_array_set_size(names, 0);
    }
    if (policy->node_count == 0)
        return;
    set(exporter, "SelectType", "select/cons_tres");
    set(exporter, "SelectTypeParameters", with_memory ? "CR_Core_Memory" : "CR_Core");
    if (with_memory > 0 && with_memory < policy->node_count)
        note_gap(exporter, "nodes.memory",
                 "Slurm counts memory on all nodes or none, so each needs its RealMemory");
}

void describe_cluster(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    if (policy->account_count > 0 || policy->limit_count > 0 || policy->qos_count > 1)
        set(exporter, "AccountingStorageEnforce",
            has_budgets(policy) ? "associations,limits,qos,safe" : "associations,limits,qos");
    if (policy->account_count == 0 && (policy->limit_count > 0 || policy->qos_count > 1))
        note_gap(exporter, "accounts",
                 "Slurm enforces limits and QOS only for users whom sacctmgr has added");
    describe_nodes(exporter);
    describe_resources(exporter);
    describe_priority(exporter);
    describe_fairshare(exporter);
    describe_scheduling(exporter);
    describe_preemption(exporter);
    if (policy->billing.currency || policy->billing.product_count > 0)
        note_gap(exporter, "billing", "Slurm has no prices or products");
}

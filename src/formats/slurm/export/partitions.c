/* PartitionName lines. */
#include "base/size.h"
#include "formats/slurm/export/exporter.h"
#include "model/access.h"

#include <inttypes.h>
#include <string.h>

#define PRIORITY_MAX 65533

struct subject {
    struct exporter *exporter;
    const struct partition *partition;
    struct item *item;
};

static const char *path_of(const struct subject *subject, const char *key)
{
    return export_text(subject->exporter, "partitions.%s.%s", subject->partition->name, key);
}

static void note(const struct subject *subject, const char *key, const char *why)
{
    note_gap(subject->exporter, path_of(subject, key), why);
}

static void describe_list(const struct subject *subject, const char *policy_key, const char *key,
                          name_list names)
{
    if (names && (!*names || item_value(subject->item, key, NULL)))
        note(subject, policy_key, "Slurm has one list of each kind, which is never empty");
    else if (names)
        item_set(subject->item, key, export_names(subject->exporter, names));
}

static void describe_access(const struct subject *subject, const struct selector *lists,
                            const char *key)
{
    describe_list(subject, key, "AllowGroups", lists->groups);
    describe_list(subject, key, "AllowAccounts", lists->accounts);
    describe_list(subject, key, "AllowQos", lists->qos);
    if (lists->users && !lists->users[0])
        item_set(subject->item, "Nodes", "\"\"");
    else if (lists->users && g_strv_equal(lists->users, (const char *[]){"root", NULL}))
        item_set(subject->item, "RootOnly", "YES");
    else if (lists->users || lists->partitions)
        note(subject, key,
             "Slurm admits groups, accounts and QOS to a partition, and no single users");
}

static void set_weight(const struct subject *subject, const char *tres, double rate,
                       const char *unit)
{
    if (rate > 0 || strcmp(tres, "CPU") == 0)
        item_assign(subject->item,
                    (struct assignment){"TRESBillingWeights", tres,
                                        export_text(subject->exporter, "%.15g%s", rate, unit)});
}

static double family_rate(const struct partition *partition, int32_t family)
{
    for (int32_t i = 0; i < partition->resource_rate_count; i++)
        if (partition->resource_rates[i].resource == family)
            return partition->resource_rates[i].rate;
    return family == RESOURCE_GPU ? partition->rates.gpu : 0;
}

/* Slurm bills a typed resource under both its names, so a type's weight is what comes on top. */
static void describe_resource_rate(const struct subject *subject, const struct resource_rate *given)
{
    const struct policy *policy = subject->exporter->policy;
    const struct resource_type *type = &policy->resource_types[given->resource];
    double base = type->family == type->index ? 0 : family_rate(subject->partition, type->family);
    if (is_temporary_disk(type))
        note(subject, "rates", "Slurm does not bill temporary disk");
    else if (given->rate < base)
        note(subject, "rates",
             "in Slurm a type costs at least its family's rate; give each type its own");
    else
        set_weight(subject, export_tres(subject->exporter, type),
                   given->rate - (policy->billing.combine == COMBINE_MAX ? 0 : base),
                   type->is_size ? "G" : "");
}

/* Where all its nodes have the same. */
static bool rates_by_cost(const struct subject *subject, struct rates *rates)
{
    const struct policy *policy = subject->exporter->policy;
    g_autofree struct bitset *nodes = policy_node_set(policy, subject->partition->nodes, NULL);
    *rates = hardware_cost_rates(policy->nodes[bitset_next(nodes, 0)].hardware);
    bitset_foreach (index, nodes) {
        struct rates own = hardware_cost_rates(policy->nodes[index].hardware);
        if (own.cpu != rates->cpu || own.memory_gib != rates->memory_gib || own.gpu != rates->gpu)
            return false;
    }
    return true;
}

static void describe_cost(const struct subject *subject)
{
    const struct partition *partition = subject->partition;
    struct rates rates = partition->rates;
    if (partition->rates_from_cost && !rates_by_cost(subject, &rates))
        note(subject, "rates",
             "Slurm has one set for a partition, so those of its first node serve");
    if (rates.cpu != 1 || rates.memory_gib + rates.gpu + rates.node > 0 ||
        partition->resource_rate_count > 0) {
        set_weight(subject, "CPU", rates.cpu, "");
        set_weight(subject, "Mem", rates.memory_gib, "G");
        set_weight(subject, "Node", rates.node, "");
        set_weight(subject, "gres/gpu", rates.gpu, "");
    }
    for (int32_t i = 0; i < partition->resource_rate_count; i++)
        describe_resource_rate(subject, &partition->resource_rates[i]);
    if (partition->payment != PAYMENT_NONE && !has_budgets(subject->exporter->policy))
        note(subject, "payment", "Slurm has no bank, and its budgets bind all partitions alike");
    if (partition->charge_factor != 1)
        note(subject, "charge_factor", "Slurm has no charge apart from usage");
}

static bool is_evicted(const struct policy *policy, const struct partition *victim)
{
    for (int32_t i = 0; i < policy->partition_count; i++)
        if (partition_is_among(policy, victim->name, policy->partitions[i].preempts))
            return true;
    return false;
}

/* Victims have the lowest tier and evictors the highest; one that is both lies between. */
static void describe_preemption(const struct subject *subject)
{
    const struct policy *policy = subject->exporter->policy;
    bool evicts = subject->partition->preempts && *subject->partition->preempts;
    if (evicts)
        note(subject, "preempts",
             preempts_by_qos(policy)
                 ? "Slurm evicts by QOS or by partition, and not both"
                 : "a higher PriorityTier also goes first in the queue, and evicts "
                   "from every lower one that allows it");
    if (preempts_by_qos(policy) || !preempts_by_partition(policy))
        return;
    const struct qos *manner = policy_qos(policy, "normal");
    bool is_victim = is_evicted(policy, subject->partition);
    item_set(subject->item, "PriorityTier",
             export_text(subject->exporter, "%d", evicts ? 3 - is_victim : 1));
    item_set(subject->item, "PreemptMode", is_victim ? "REQUEUE" : "OFF");
    if (is_victim && manner->cancel_on_preempt)
        item_set(subject->item, "PreemptMode", "CANCEL");
    if (is_victim && manner->grace_s > 0)
        item_set(subject->item, "GraceTime",
                 export_text(subject->exporter, "%" PRId64, manner->grace_s));
}

static void describe_terms(const struct subject *subject)
{
    struct exporter *exporter = subject->exporter;
    const struct partition *partition = subject->partition;
    struct item *item = subject->item;
    if (partition->default_time_s)
        item_set(
            item, "DefaultTime",
            export_duration(exporter, partition->default_time_s, path_of(subject, "default_time")));
    item_set(item, "MaxTime",
             export_duration(exporter, partition->max_time_s, path_of(subject, "max_time")));
    if (partition->default_memory_per_cpu_mib)
        item_set(item, "DefMemPerCPU",
                 export_text(exporter, "%" PRId64, partition->default_memory_per_cpu_mib));
    else if (exporter->policy->node_count > 0 &&
             exporter->policy->nodes[0].hardware->memory_mib > 0 && !partition->whole_nodes)
        note(subject, "default_memory_per_cpu",
             "without one, Slurm gives a job all of a node's memory, and not its CPUs' share");
    if (partition->whole_nodes)
        item_set(item, "OverSubscribe", "EXCLUSIVE");
    if (exporter->policy->priority.weights[FACTOR_PARTITION] != 0)
        item_set(item, "PriorityJobFactor",
                 export_whole(exporter, partition->priority, PRIORITY_MAX,
                              path_of(subject, "priority")));
    if (partition->default_qos)
        note(subject, "default_qos", "Slurm keeps default QOS with accounts and users");
    if (partition->max_cpus == 0)
        note(subject, "max_cpus", "every job in Slurm has a CPU");
}

static const struct partition *first_destination(const struct policy *policy)
{
    const struct partition *partition = &policy->partitions[policy->default_partition];
    while (partition->route)
        partition = policy_partition(policy, partition->route[0]);
    return partition;
}

static void describe_partition(struct exporter *exporter, const struct partition *partition)
{
    struct subject subject = {exporter, partition};
    if (partition->route) {
        note(&subject, "route",
             "Slurm has no routing partitions; jobs can name several, as in `-p a,b`");
        return;
    }
    subject.item = item_for(exporter, ITEM_PARTITION, partition->name, NULL);
    item_set(subject.item, "Nodes",
             partition->nodes ? export_host_list(exporter, partition->nodes) : "ALL");
    if (partition == first_destination(exporter->policy))
        item_set(subject.item, "Default", "YES");
    describe_terms(&subject);
    const struct selector *allow = &partition->allow;
    describe_access(&subject, &partition->require, "require");
    if (!!allow->users + !!allow->groups + !!allow->accounts + !!allow->qos > 1)
        note(&subject, "allow",
             "Slurm asks a job to match every list, so they are left out and it is open to all");
    else
        describe_access(&subject, allow, "allow");
    describe_preemption(&subject);
    describe_cost(&subject);
}

void describe_partitions(struct exporter *exporter)
{
    for (int32_t i = 0; i < exporter->policy->partition_count; i++)
        describe_partition(exporter, &exporter->policy->partitions[i]);
}

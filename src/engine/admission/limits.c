#include "engine/admission/limits.h"

#include "base/size.h"
#include "base/text.h"

#include <math.h>

/* Billing has fractions, whose sums must not overshoot a cap by rounding. */
#define CAP_TOLERANCE 1e-12

static void counter_free(void *data)
{
    struct counter *counter = data;
    g_free(counter->subject);
    g_free(counter);
}

static struct bitset *node_types_under(const struct cluster *cluster, name_list partitions)
{
    const struct policy *policy = cluster->policy;
    if (!partitions)
        return cluster_node_types_named(cluster, NULL);
    struct bitset *node_types = bitset_new(cluster->node_type_count);
    for (int32_t i = 0; i < policy->partition_count; i++)
        if (partition_is_among(policy, policy->partitions[i].name, partitions))
            bitset_add_all(node_types, cluster->partition_node_types[i]);
    return node_types;
}

static struct rule rule_new(const struct cluster *cluster, const struct limit *limit)
{
    struct rule rule = {.policy = cluster->policy,
                        .limit = limit,
                        .by_subject = g_hash_table_new(g_str_hash, g_str_equal),
                        .counters = g_ptr_array_new_with_free_func(counter_free)};
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct cap *cap = &limit->caps[measure];
        rule.caps[measure] = cap->given ? cap->max : INFINITY;
        rule.measures |= cap->given ? 1U << measure : 0;
        if (cap->elastic && !rule.node_types)
            rule.node_types = node_types_under(cluster, limit->where.partitions);
    }
    return rule;
}

struct limits *limits_new(const struct cluster *cluster)
{
    const struct policy *policy = cluster->policy;
    struct limits *limits = g_new0(struct limits, 1);
    limits->policy = policy;
    limits->rules = g_new(struct rule, policy->limit_count);
    for (int32_t i = 0; i < policy->limit_count; i++) {
        limits->rules[i] = rule_new(cluster, &policy->limits[i]);
        if (limits->rules[i].node_types)
            pointers_add(&limits->elastic_rules, &limits->rules[i]);
    }
    return limits;
}

void limits_free(struct limits *limits)
{
    for (int32_t i = 0; i < limits->policy->limit_count; i++) {
        g_hash_table_unref(limits->rules[i].by_subject);
        g_ptr_array_unref(limits->rules[i].counters);
        g_free(limits->rules[i].node_types);
    }
    pointers_release(&limits->elastic_rules);
    g_free(limits->rules);
    g_free(limits);
}

static double count_on_nodes(const struct policy *policy, int32_t resource,
                             const struct holding *holding)
{
    const struct demand *demand = holding->demand;
    const struct placement *placement = holding->placement;
    int64_t shards = holding->amounts->shards;
    if (!placement)
        return gpus_with_shards(resource_uses_count(demand->least, resource),
                                demand->shape.gpu_resource == resource ? shards : 0);
    return gpus_with_shards(placement_count(policy, placement, resource),
                            shards ? placement_shards(policy, placement, resource) : 0);
}

static double count_held(const struct policy *policy, const struct resource_type *type,
                         const struct holding *holding)
{
    const struct demand *demand = holding->demand;
    if (type->scope == PER_NODE)
        return count_on_nodes(policy, type->index, holding);
    for (int32_t i = 0; i < demand->license_count; i++)
        if (policy->licenses[demand->licenses[i].license].index == type->index)
            return demand->licenses[i].count;
    return 0;
}

double limit_measure_of(const struct policy *policy, const struct limit *limit,
                        enum measure measure, const struct holding *holding, int64_t time_limit_s)
{
    if (measure == MEASURE_RESOURCE)
        return count_held(policy, &limit->resource, holding);
    return measure_of(measure, holding->amounts, time_limit_s);
}

static bool is_broken(const struct limit_violation *violation)
{
    double earmarked = violation->earmark ? violation->earmark->amounts[violation->measure] : 0;
    return violation->wanted > 0 &&
           violation->used + earmarked + violation->wanted > violation->cap * (1 + CAP_TOLERANCE);
}

bool limits_forbid(const struct policy *policy, const GPtrArray *binding,
                   const struct holding *holding, int64_t time_limit_s,
                   struct limit_violation *violation)
{
    for (guint i = 0; binding && i < binding->len; i++) {
        const struct limit *limit = binding->pdata[i];
        if (limit->soft || limit->per == PER_JOB_NODE)
            continue;
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (!limit->caps[measure].given)
                continue;
            *violation = (struct limit_violation){
                limit, .measure = measure, .cap = limit->caps[measure].max,
                .wanted = limit_measure_of(policy, limit, measure, holding, time_limit_s)};
            if (is_broken(violation))
                return true;
        }
    }
    return false;
}

static struct counter *counter_for(struct rule *rule, const struct identity *who)
{
    const char *subject = NULL;
    if (rule->limit->per == PER_USER || rule->limit->per == PER_ACCOUNT)
        subject = rule->limit->per == PER_USER ? who->user : who->account;
    struct counter *counter = g_hash_table_lookup(rule->by_subject, subject ? subject : "");
    if (counter)
        return counter;
    counter = g_new0(struct counter, 1);
    counter->rule = rule;
    counter->subject = g_strdup(subject);
    g_hash_table_insert(rule->by_subject, subject ? counter->subject : "", counter);
    g_ptr_array_add(rule->counters, counter);
    return counter;
}

GPtrArray *limits_bind(struct limits *limits, const struct identity *who)
{
    GPtrArray *counters = NULL;
    g_autoptr(GPtrArray) binding = limits_binding(limits->policy, who);
    for (guint i = 0; binding && i < binding->len; i++) {
        const struct limit *limit = binding->pdata[i];
        if (limit->per == PER_JOB_NODE)
            continue;
        counters = counters ? counters : g_ptr_array_new();
        g_ptr_array_add(counters, counter_for(&limits->rules[limit - limits->policy->limits], who));
    }
    return counters;
}

void rule_add_holding(const struct rule *rule, double *sums, const struct holding *holding,
                      int sign)
{
    for (int measure = 0; measure <= MEASURE_RUNNING_JOBS; measure++)
        sums[measure] += sign * measure_of(measure, holding->amounts, 0);
    if (rule->limit->caps[MEASURE_RESOURCE].given)
        sums[MEASURE_RESOURCE] += sign * count_held(rule->policy, &rule->limit->resource, holding);
    if (sums[MEASURE_RUNNING_JOBS] == 0)
        sums[MEASURE_BILLING] = 0;
}

void limits_count_queued(const GPtrArray *counters, int more_jobs)
{
    for (guint i = 0; counters && i < counters->len; i++)
        ((struct counter *)counters->pdata[i])->used[MEASURE_QUEUED_JOBS] += more_jobs;
}

void limits_count_eligible(const GPtrArray *counters, const struct holding *holding, int sign)
{
    for (guint i = 0; counters && i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        rule_add_holding(counter->rule, counter->waiting, holding, sign);
    }
}

void limits_count_running(const GPtrArray *counters, const struct holding *holding, int sign)
{
    for (guint i = 0; counters && i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        rule_add_holding(counter->rule, counter->used, holding, sign);
    }
}

static struct limit_violation weigh(const struct counter *counter, enum measure measure,
                                    double wanted)
{
    const struct limit *limit = counter->rule->limit;
    struct limit_violation violation = {limit, counter, measure,
                                        0,     wanted,  counter->rule->caps[measure]};
    if (limit->per != PER_JOB)
        violation.used = counter->used[measure];
    /* An elastic cap never keeps out someone who has nothing running. */
    if (limit->caps[measure].elastic && counter->used[MEASURE_RUNNING_JOBS] == 0)
        violation.cap = limit->caps[measure].max;
    return violation;
}

bool limits_queue_is_full(const GPtrArray *counters, struct limit_violation *violation)
{
    for (guint i = 0; counters && i < counters->len; i++) {
        *violation = weigh(counters->pdata[i], MEASURE_QUEUED_JOBS, 1);
        if (is_broken(violation))
            return true;
    }
    return false;
}

static inline bool find_broken_cap(const struct counter *counter, const struct holding *holding,
                                   int64_t time_limit_s, const struct earmark *earmark,
                                   struct limit_violation *violation)
{
    const struct rule *rule = counter->rule;
    for (unsigned rest = rule->measures; rest; rest &= rest - 1) {
        enum measure measure = __builtin_ctz(rest);
        double wanted = limit_measure_of(rule->policy, rule->limit, measure, holding, time_limit_s);
        if (!earmark && counter->used[measure] + wanted <= rule->caps[measure])
            continue; /* most, and weighing only lowers the use or raises the cap */
        struct limit_violation found = weigh(counter, measure, wanted);
        found.earmark = earmark;
        if (is_broken(&found)) {
            *violation = found;
            return true;
        }
    }
    return false;
}

bool counter_blocks(const struct counter *counter, const struct holding *holding,
                    const struct earmark *earmark, struct limit_violation *violation)
{
    return find_broken_cap(counter, holding, 0, earmark, violation);
}

bool limits_block(const GPtrArray *counters, const struct holding *holding, int64_t time_limit_s,
                  struct limit_violation *violation)
{
    bool blocked = false;
    for (guint i = 0; counters && i < counters->len; i++) {
        if (!find_broken_cap(counters->pdata[i], holding, time_limit_s, NULL, violation))
            continue;
        blocked = true;
        if (!violation->limit->soft)
            break;
    }
    return blocked;
}

char *violation_describe(const struct limit_violation *violation, double amount)
{
    if (violation->measure == MEASURE_RESOURCE)
        return resource_describe(&violation->limit->resource, amount);
    return measure_describe(violation->measure, amount);
}

char *violation_describe_cap(const struct limit_violation *violation)
{
    const struct limit *limit = violation->limit;
    const char *subject = violation->counter ? violation->counter->subject : NULL;
    g_autofree char *cap = violation_describe(violation, violation->cap);
    g_autofree char *holder = NULL;
    if (limit->per == PER_JOB || violation->measure == MEASURE_TIME)
        holder = g_strdup("each job");
    else if (limit->per == PER_JOB_NODE)
        holder = g_strdup("each job, on each node,");
    else if (limit->per == PER_ALL)
        holder = g_strdup("all its jobs together");
    else if (subject)
        holder = g_strdup_printf("%s `%s`", limit_scope_name(limit->per), subject);
    else
        holder = g_strdup_printf("each %s", limit_scope_name(limit->per));
    return g_strdup_printf("limit `%s` allows %s %s", limit->name, holder, cap);
}

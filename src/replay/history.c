#include "replay/history.h"

#include "engine/view.h"
#include "model/access.h"
#include "replay/workload.h"

#include <inttypes.h>

struct pricing {
    const struct policy *policy;
    struct engine *engine;
    struct engine *lenient; /* prices what the policy would refuse */
    int64_t refused;
    char *first_refusal;
};

/* The policy's hardware, rates and factors with none of its conditions. It borrows from `policy`.
 */
static struct policy *without_conditions(const struct policy *policy)
{
    struct policy *lenient = policy_new();
    lenient->nodes = policy->nodes;
    lenient->node_count = policy->node_count;
    lenient->billing = policy->billing;
    lenient->default_partition = policy->default_partition;
    lenient->partition_count = policy->partition_count;
    lenient->partitions = policy_alloc(lenient, policy->partition_count, sizeof(struct partition));
    for (int32_t i = 0; i < policy->partition_count; i++) {
        struct partition *partition = &lenient->partitions[i];
        *partition = policy->partitions[i];
        partition->allow = partition->require = (struct selector){0};
        partition->max_time_s = TIME_NEVER;
        partition->min_cpus = 0;
        partition->max_cpus = partition->max_cpus ? NO_MAXIMUM : 0;
        partition->payment = PAYMENT_NONE;
    }
    lenient->qos_count = policy->qos_count;
    lenient->qos = policy_alloc(lenient, policy->qos_count, sizeof(struct qos));
    for (int32_t i = 0; i < policy->qos_count; i++) {
        lenient->qos[i] = policy->qos[i];
        lenient->qos[i].allow = (struct selector){0};
        lenient->qos[i].flags = 0;
    }
    policy_index(lenient);
    return lenient;
}

static struct quote price_leniently(const struct pricing *pricing, struct job_request request)
{
    const struct policy *policy = pricing->policy;
    struct quote quote;
    /* The account, and the QOS that comes with it, are often clear even so. */
    struct identity who = {.user = request.user, .groups = request.groups};
    const struct account *account =
        request.account ? policy_account(policy, request.account) : default_account(policy, &who);
    request.account = account ? account->name : request.account;
    if (!policy_qos(policy, request.qos))
        request.qos = account ? account->default_qos : NULL;
    if (!policy_partition(policy, request.partition))
        request.partition = NULL;
    request.licenses = NULL;
    if (engine_quote(pricing->lenient, &request, &quote, NULL))
        return quote;
    /* No such hardware is left, so there is no rate for it but the default. */
    const struct qos *qos = policy_qos(policy, request.qos);
    return (struct quote){.account = request.account ? request.account : request.user,
                          .amounts.billing = request.cpus,
                          .usage_factor = qos ? qos->usage_factor : 1};
}

static struct quote price(struct pricing *pricing, const struct job_record *record)
{
    struct job_request request = workload_request(record, pricing->policy);
    request.cpus = record->allocated_cpus ? record->allocated_cpus : record->cpus;
    request.reservation = NULL;
    request.begin_s = 0;
    g_autoptr(GError) refusal = NULL;
    struct quote quote;
    if (engine_quote(pricing->engine, &request, &quote, &refusal))
        return quote;
    if (pricing->refused++ == 0)
        pricing->first_refusal = g_strdup_printf("job %s: %s", record->id, refusal->message);
    return price_leniently(pricing, request);
}

static int64_t start_of(const struct job_record *record)
{
    if (record->start_s != TIME_NONE)
        return record->start_s;
    return record->end_s != TIME_NONE ? record->end_s - record->runtime_s : record->submit_s;
}

static bool feed_usage(struct pricing *pricing, const struct workload *workload, GError **error)
{
    int64_t now_s = engine_now_s(pricing->engine);
    struct action_list actions;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record *record = workload_at(workload, i);
        struct quote quote = price(pricing, record);
        g_autofree char *account = g_strdup(quote.account);
        struct usage_record usage = {.account = account,
                                     .user = record->user,
                                     .from_s = start_of(record),
                                     .until_s = start_of(record) + record->runtime_s,
                                     .rate = quote.amounts.billing * quote.usage_factor};
        struct event event = {.kind = EVENT_PAST_USAGE, .time_s = now_s, .usage = &usage};
        if (!engine_step(pricing->engine, &event, &actions, error))
            return false;
    }
    return engine_step(pricing->engine, &(struct event){.kind = EVENT_TICK, .time_s = now_s},
                       &actions, error);
}

/* A policy without nodes gets one on which every job fits. */
static struct policy *build_policy(const struct policy_source *source,
                                   const struct workload *workload, GError **error)
{
    struct hardware roomy = {.cores = MAX(1, workload->pool_cpus), .threads_per_core = 1};
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record *record = workload_at(workload, i);
        int32_t cpus = MIN(MAX(record->cpus, record->allocated_cpus), NODE_CPUS_MAX);
        roomy.cores = MAX(roomy.cores, cpus);
        roomy.gpus[0].count = MAX(roomy.gpus[0].count, record->gpus);
    }
    struct policy_setting setting = {.default_node = &(struct node){"pool", &roomy},
                                     .default_zone = workload->zone};
    return policy_build(source, &setting, error);
}

static int64_t last_end_s(const struct workload *workload)
{
    int64_t last_s = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record *record = workload_at(workload, i);
        last_s = MAX(last_s, start_of(record) + record->runtime_s);
    }
    return last_s;
}

struct history *history_load(const struct policy_source *source, name_list paths,
                             const struct job_file_options *options, GError **error)
{
    g_autoptr(Workload) workload =
        workload_read(source, paths, options, WORKLOAD_AS_HISTORY, error);
    g_autoptr(Policy) policy = workload ? build_policy(source, workload, error) : NULL;
    if (!policy)
        return NULL;
    if (!policy_source_has_nodes(source))
        workload_flatten(workload, policy);
    g_autoptr(History) history = g_new0(struct history, 1);
    history->bank = bank_new();
    history->engine = engine_new(policy, history->bank, last_end_s(workload));

    g_autoptr(Policy) lenient = without_conditions(policy);
    struct bank *unused_bank = bank_new();
    struct pricing pricing = {policy, history->engine, engine_new(lenient, unused_bank, 0)};
    bool ok = feed_usage(&pricing, workload, error);
    if (pricing.refused)
        options->warn("this policy would refuse %" PRId64 " of the jobs, but their usage counts; "
                      "the first is %s",
                      pricing.refused, pricing.first_refusal);
    engine_free(pricing.lenient);
    bank_free(unused_bank);
    g_free(pricing.first_refusal);
    return ok ? g_steal_pointer(&history) : NULL;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    engine_free(history->engine);
    bank_free(history->bank);
    g_free(history);
}

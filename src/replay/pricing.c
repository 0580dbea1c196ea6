#include "replay/pricing.h"

#include "model/access.h"
#include "replay/workload.h"

#include <inttypes.h>

#define ROOMY_GPUS 1000000

struct pricing {
    struct policy *policy;
    bool is_flat;
    struct bank *banks[2]; /* an engine needs one, though nothing is paid */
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
    policy_copy_resources(lenient, policy);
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

static bool policy_has_gpu_type(const struct policy *policy, const char *type)
{
    g_autofree char *name = g_strconcat("gpu:", type, NULL);
    return policy_resource(policy, PER_NODE, name) != NULL;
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
    request.only_nodes = request.excluded_nodes = NULL;
    if (engine_quote(pricing->lenient, &request, &quote, NULL))
        return quote;
    request.licenses = request.gres = request.features = NULL;
    request.gpu_type =
        request.gpu_type && policy_has_gpu_type(policy, request.gpu_type) ? request.gpu_type : NULL;
    if (engine_quote(pricing->lenient, &request, &quote, NULL))
        return quote;
    /* No such hardware is left, so there is no rate for it but the default. */
    const struct qos *qos = policy_qos(policy, request.qos);
    return (struct quote){.account = request.account ? request.account : request.user,
                          .amounts.billing = request.cpus,
                          .charge_factor = qos ? qos->charge_factor : 1,
                          .usage_factor = qos ? qos->usage_factor : 1};
}

struct quote pricing_quote(struct pricing *pricing, const struct job_record *record)
{
    struct job_record held = *record;
    held.request.gpus = MAX(record->request.gpus, record->allocated_gpus);
    job_record_total_memory(&held);
    held.request.memory_mib = MAX(held.request.memory_mib, record->allocated_memory_mib);
    if (record->nodes_are_least)
        held.request.nodes = record->allocated_nodes;
    if (!held.request.gpu_type && record->allocated_gpu_type &&
        policy_has_gpu_type(pricing->policy, record->allocated_gpu_type))
        held.request.gpu_type = record->allocated_gpu_type;
    if (pricing->is_flat)
        workload_flatten_record(&held, pricing->policy);
    struct job_request request = workload_request(&held, pricing->policy);
    request.cpus = record->allocated_cpus ? record->allocated_cpus : record->request.cpus;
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

double pricing_charge(struct pricing *pricing, const struct job_record *record)
{
    if (!job_record_ran(record) || record->allocated_cpus <= 0 || record->state == JOB_NODE_FAIL)
        return 0;
    struct quote quote = pricing_quote(pricing, record);
    return units_to_number(
        cost_of_time(quote.amounts.billing, quote.charge_factor, record->runtime_s));
}

struct pricing *pricing_new(const struct policy_source *source, GTimeZone *default_zone,
                            GError **error)
{
    struct hardware roomy = {
        .cores = NODE_CPUS_MAX, .threads_per_core = 1, .slots[0].count = ROOMY_GPUS};
    struct policy_setting setting = {.default_node = &(struct node){"pool", &roomy},
                                     .default_zone = default_zone};
    struct policy *policy = policy_build(source, &setting, error);
    if (!policy)
        return NULL;
    struct pricing *pricing = g_new0(struct pricing, 1);
    *pricing = (struct pricing){policy, !policy_source_has_nodes(source), {bank_new(), bank_new()}};
    g_autoptr(Policy) lenient = without_conditions(policy);
    pricing->engine = engine_new(policy, pricing->banks[0], 0);
    pricing->lenient = engine_new(lenient, pricing->banks[1], 0);
    return pricing;
}

void pricing_free(struct pricing *pricing)
{
    if (!pricing)
        return;
    engine_free(pricing->lenient);
    engine_free(pricing->engine);
    bank_free(pricing->banks[0]);
    bank_free(pricing->banks[1]);
    policy_unref(pricing->policy);
    g_free(pricing->first_refusal);
    g_free(pricing);
}

struct policy *pricing_policy(const struct pricing *pricing)
{
    return pricing->policy;
}

char *pricing_warning(const struct pricing *pricing)
{
    if (!pricing->refused)
        return NULL;
    return g_strdup_printf("this policy would refuse %" PRId64
                           " of the jobs, but their usage counts; "
                           "the first is %s",
                           pricing->refused, pricing->first_refusal);
}

#include "replay/pricing.h"

#include "model/access.h"
#include "replay/workload.h"

#include <inttypes.h>
#include <math.h>

#define ROOMY_GPUS 1000000

struct pricing {
    struct policy *policy;
    bool is_flat;
    struct bank *banks[3]; /* an engine needs one, though nothing is paid */
    struct engine *engine;
    struct engine *lenient; /* prices what the policy would refuse */
    struct engine *exact;   /* the same, but it rounds nothing up to whole nodes */
    GHashTable *node_sizes; /* in CPUs */
    bool has_unlike_nodes;
    bool has_whole_nodes;
    int64_t refused;
    char *first_refusal;
};

/* The policy's hardware, rates and factors with none of its conditions. It borrows from `policy`.
 */
static struct policy *without_conditions(const struct policy *policy, bool shares_all_nodes)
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
        partition->whole_nodes &= !shares_all_nodes;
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

static struct job_request request_for(const struct pricing *pricing,
                                      const struct job_record *record)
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
    return request;
}

/* Some files have only requests, which whole nodes would have rounded up. */
static bool tells_allocation(const struct pricing *pricing, const struct job_record *record)
{
    int32_t node_cpus = record->allocated_cpus / MAX(1, record->allocated_nodes);
    return record->node_list || record->billing >= 0 ||
           g_hash_table_contains(pricing->node_sizes, GINT_TO_POINTER(node_cpus));
}

/* On the run's own nodes if they are still there, and whether or not it had as much of each. */
static bool quote_on_nodes(struct engine *engine, struct job_request request, const char *node_list,
                           struct quote *quote)
{
    const char *const lists[] = {node_list, NULL};
    const int32_t counts[] = {request.nodes, 0};
    request.excluded_nodes = NULL;
    for (size_t attempt = node_list ? 0 : 2; attempt < 4; attempt++) {
        request.only_nodes = lists[attempt / 2];
        request.nodes = counts[attempt % 2];
        if (engine_quote(engine, &request, quote, NULL))
            return true;
    }
    return false;
}

/* A quote is for the dearest nodes that a job could get, but a run has had its nodes. */
static void bill_what_was_held(const struct pricing *pricing, const struct job_record *record,
                               struct job_request request, struct quote *quote)
{
    bool may_differ = pricing->has_unlike_nodes || pricing->has_whole_nodes || request.exclusive;
    if (pricing->is_flat || !may_differ || !tells_allocation(pricing, record))
        return;
    const struct partition *partition = policy_partition(pricing->policy, quote->partition);
    request.partition = partition ? partition->name : NULL;
    request.qos = request.features = NULL;
    request.exclusive = request.cpu_per_core = false;
    struct quote held;
    if (quote_on_nodes(pricing->exact, request, record->node_list, &held))
        quote->amounts = held.amounts;
}

struct quote pricing_quote(struct pricing *pricing, const struct job_record *record)
{
    struct job_request request = request_for(pricing, record);
    g_autoptr(GError) refusal = NULL;
    struct quote quote;
    if (!engine_quote(pricing->engine, &request, &quote, &refusal)) {
        if (pricing->refused++ == 0)
            pricing->first_refusal = g_strdup_printf("job %s: %s", record->id, refusal->message);
        quote = price_leniently(pricing, request);
    }
    bill_what_was_held(pricing, record, request, &quote);
    return quote;
}

double pricing_saving(const struct pricing *pricing, const struct job_record *record,
                      const struct amounts *smaller)
{
    struct job_request request = request_for(pricing, record);
    if (!policy_partition(pricing->policy, request.partition))
        request.partition = NULL;
    request.qos = request.features = NULL;
    const char *node_list = pricing->has_unlike_nodes ? record->node_list : NULL;
    struct quote before;
    if (!quote_on_nodes(pricing->lenient, request, node_list, &before))
        return NAN;
    request.nodes = (int32_t)((request.nodes * smaller->cpus + request.cpus - 1) / request.cpus);
    request.cpus = (int32_t)smaller->cpus;
    request.memory_mib = MIN(request.memory_mib, smaller->memory_mib);
    request.gpus = MIN(request.gpus, (int32_t)smaller->gpus);
    request.gpu_type = request.gpus ? request.gpu_type : NULL;
    struct quote after;
    if (!quote_on_nodes(pricing->lenient, request, node_list, &after))
        return NAN;
    return fmax(0, 1 - after.amounts.billing / before.amounts.billing);
}

static bool is_charged(const struct job_record *record)
{
    return job_record_ran(record) && record->allocated_cpus > 0 && record->state != JOB_NODE_FAIL;
}

micro_units pricing_charge(struct pricing *pricing, const struct job_record *record)
{
    if (!is_charged(record))
        return 0;
    struct quote quote = pricing_quote(pricing, record);
    return cost_of_time(quote.amounts.billing, quote.charge_factor, record->runtime_s);
}

micro_units charge_at_billing(const struct job_record *record, double billing)
{
    return is_charged(record) ? cost_of_time(billing, 1, record->runtime_s) : 0;
}

static void note_hardware(struct pricing *pricing)
{
    const struct policy *policy = pricing->policy;
    pricing->node_sizes = g_hash_table_new(NULL, NULL);
    for (int32_t i = 0; i < policy->node_count; i++) {
        const struct hardware *hardware = policy->nodes[i].hardware;
        g_hash_table_add(pricing->node_sizes, GINT_TO_POINTER(hardware_cpus(hardware)));
        pricing->has_unlike_nodes |= hardware != policy->nodes->hardware;
    }
    for (int32_t i = 0; i < policy->partition_count; i++)
        pricing->has_whole_nodes |= policy->partitions[i].whole_nodes;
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
    *pricing = (struct pricing){
        policy, !policy_source_has_nodes(source), {bank_new(), bank_new(), bank_new()}};
    g_autoptr(Policy) lenient = without_conditions(policy, false);
    g_autoptr(Policy) exact = without_conditions(policy, true);
    pricing->engine = engine_new(policy, pricing->banks[0], 0);
    pricing->lenient = engine_new(lenient, pricing->banks[1], 0);
    pricing->exact = engine_new(exact, pricing->banks[2], 0);
    note_hardware(pricing);
    return pricing;
}

void pricing_free(struct pricing *pricing)
{
    if (!pricing)
        return;
    engine_free(pricing->exact);
    engine_free(pricing->lenient);
    engine_free(pricing->engine);
    for (size_t i = 0; i < G_N_ELEMENTS(pricing->banks); i++)
        bank_free(pricing->banks[i]);
    g_hash_table_unref(pricing->node_sizes);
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

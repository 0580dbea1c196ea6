#include "engine/queue/cohort.h"

#include "engine/prediction/prediction.h"
#include "engine/queue/footprint.h"
#include "engine/queue/foresight.h"
#include "engine/queue/state.h"

#define RECENT_COHORTS 1024

guint request_hash(const void *key)
{
    const struct job_request *request = key;
    uint64_t hash = g_str_hash(request->user);
    const int64_t numbers[] = {request->cpus,       request->gpus,
                               request->memory_mib, request->time_limit_s,
                               request->array_id,   request->known_runtime_s,
                               request->nice,       request->nodes ^ request->name_family};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        hash = (hash ^ (uint64_t)numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32) + (request->account ? g_str_hash(request->account) : 0);
}

gboolean requests_alike(const void *left, const void *right)
{
    const struct job_request *a = left;
    const struct job_request *b = right;
    return a->cpus == b->cpus && a->nodes == b->nodes && a->gpus == b->gpus &&
           a->memory_basis == b->memory_basis && a->memory_mib == b->memory_mib &&
           a->cpu_per_core == b->cpu_per_core && a->exclusive == b->exclusive &&
           a->time_limit_s == b->time_limit_s && a->known_runtime_s == b->known_runtime_s &&
           a->name_family == b->name_family && a->nice == b->nice && a->array_id == b->array_id &&
           a->array_throttle == b->array_throttle && job_request_texts_equal(a, b);
}

GHashTable *cohort_table_new(void)
{
    return g_hash_table_new(request_hash, requests_alike);
}

static struct job_request common_part(const struct engine *engine,
                                      const struct job_request *request)
{
    struct job_request common = *request;
    common.name = NULL;
    common.name_family = engine->foresight->predicts ? name_family_of(request->name) : 0;
    common.dependencies = NULL;
    common.dependency_count = 0;
    if (common.array_throttle == 0)
        common.array_id = 0;
    if (engine->policy->scheduling.estimates != ESTIMATES_EXACT)
        common.known_runtime_s = 0;
    return common;
}

static struct cohort *cohort_new(const struct job_request *common)
{
    struct cohort *cohort = g_new(struct cohort, 1);
    *cohort =
        (struct cohort){.nice = common->nice, .references = 1, .request = job_request_copy(common)};
    return cohort;
}

static void join_the_books(struct engine *engine, struct cohort *cohort)
{
    const struct identity *who = &cohort->terms.who;
    cohort->share_holder = fairshare_holder(engine->fairshare, who->account, who->user);
    cohort->counters = limits_bind(engine->limits, who);
}

static int32_t pool_of(const struct scheduling_rules *rules, const char *qos)
{
    for (int32_t i = 0; i < rules->pool_count; i++)
        if (name_list_has(rules->pools[i].qos, qos))
            return i + 1;
    return 0;
}

/* Users repeat themselves, so a cohort outlives its jobs; but not one that must be kept up to date.
 */
static void keep_as_recent(struct engine *engine, struct cohort *cohort)
{
    struct pointers *recent = &engine->recent_cohorts;
    if (cohort->habits)
        return;
    cohort->references++;
    if (recent->count < RECENT_COHORTS) {
        pointers_add(recent, cohort);
        return;
    }
    void **oldest = &recent->items[engine->cohorts_dropped++ % RECENT_COHORTS];
    cohort_unref(engine, *oldest);
    *oldest = cohort;
}

struct cohort *cohort_admit(struct engine *engine, const struct job_request *request,
                            struct refusal *refusal)
{
    const struct policy *policy = engine->policy;
    struct job_request common = common_part(engine, request);
    struct cohort *cohort = g_hash_table_lookup(engine->cohorts, &common);
    if (cohort) {
        cohort->references++;
        return cohort;
    }
    cohort = cohort_new(&common);
    const struct terms *terms = &cohort->terms;
    if (!admit(engine->planner, cohort->request, &cohort->terms, refusal)) {
        cohort_unref(engine, cohort);
        return NULL;
    }
    join_the_books(engine, cohort);
    cohort->overdraft_qos = automatic_qos(policy, &terms->who, request->cpus, true);
    engine->has_overdraft_qos |= cohort->overdraft_qos != NULL;
    cohort->partition_index = (int32_t)(terms->partition - policy->partitions);
    cohort->pool = pool_of(&policy->scheduling, terms->who.qos);
    cohort->cost_at_limit =
        cost_of_time(terms->amounts.billing, terms->charge_factor, terms->time_limit_s);
    foresight_follow(engine, cohort);
    cohort->footprint = footprint_of(engine, cohort);
    g_hash_table_insert(engine->cohorts, cohort->request, cohort);
    keep_as_recent(engine, cohort);
    return cohort;
}

struct cohort *cohort_of_run(struct engine *engine, const struct job_request *request,
                             const struct run *run)
{
    struct job_request common = common_part(engine, request);
    struct cohort *cohort = cohort_new(&common);
    cohort->terms = terms_of_run(engine->planner, cohort->request, run);
    join_the_books(engine, cohort);
    return cohort;
}

void cohort_unref(struct engine *engine, struct cohort *cohort)
{
    if (!cohort || --cohort->references > 0)
        return;
    if (g_hash_table_lookup(engine->cohorts, cohort->request) == cohort)
        g_hash_table_remove(engine->cohorts, cohort->request);
    if (cohort->counters)
        g_ptr_array_unref(cohort->counters);
    foresight_drop(cohort);
    footprint_unref(engine, cohort->footprint);
    demand_release(&cohort->terms.demand);
    g_free(cohort->obstacle);
    g_free(cohort->request);
    g_free(cohort);
}

#include "engine/queue/job_class.h"

#include "base/hash.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/state.h"

#define RECENT_JOB_CLASSES 1024

G_STATIC_ASSERT(offsetof(struct job_class, key) == 0);

static guint hash_of(const void *key)
{
    return ((const struct class_key *)key)->hash;
}

static gboolean keys_equal(const void *left, const void *right)
{
    const struct class_key *a = left;
    const struct class_key *b = right;
    return a == b ||
           (a->time_limit_s == b->time_limit_s && a->known_runtime_s == b->known_runtime_s &&
            a->name_family == b->name_family && applicant_keys_equal(a->applicant, b->applicant) &&
            fit_keys_equal(a->fit, b->fit));
}

GHashTable *job_class_table_new(void)
{
    return g_hash_table_new(hash_of, keys_equal);
}

static struct class_key key_of(const struct engine *engine, const struct job_request *request)
{
    bool is_exact = engine->policy->scheduling.estimates == ESTIMATES_EXACT;
    struct class_key key = {request, request, request->time_limit_s,
                            is_exact ? request->known_runtime_s : 0,
                            engine->estimates->predicts ? name_family_of(request->name) : 0};
    uint64_t hash = hash_mix((uint64_t)applicant_key_hash(request) << 32 | fit_key_hash(request));
    hash = hash_mix(hash + (uint64_t)key.time_limit_s + ((uint64_t)key.name_family << 32));
    key.hash = (guint)hash_mix(hash + (uint64_t)key.known_runtime_s);
    return key;
}

static struct job_class *job_class_new(struct applicant *applicant,
                                       const struct admitted_request *admitted)
{
    struct job_class *job_class = g_new(struct job_class, 1);
    *job_class =
        (struct job_class){.applicant = applicant,
                           .qos_flags = (uint8_t)admitted->qos->flags,
                           .may_preempt = admitted->qos->preempts ||
                                          (admitted->partition && admitted->partition->preempts),
                           .demand = admitted->demand,
                           .time_limit_s = admitted->time_limit_s};
    g_assert(job_class->qos_flags == admitted->qos->flags);
    return job_class;
}

static void job_class_free(struct engine *engine, struct job_class *job_class)
{
    if (job_class->fit_group) {
        g_hash_table_remove(engine->job_classes, job_class);
        fit_group_unref(engine, job_class->fit_group);
        g_free(job_class->demand.least);
    } else {
        demand_release(&job_class->demand);
    }
    applicant_unref(engine, job_class->applicant);
    g_free(job_class->turns);
    g_free(job_class);
}

static void forget(struct engine *engine, struct job_class *job_class)
{
    job_class->is_recent = false;
    if (job_class->references == 0)
        job_class_free(engine, job_class);
}

/* Users repeat themselves, so a job class outlives its jobs. */
static void keep_as_recent(struct engine *engine, struct job_class *job_class)
{
    struct pointers *recent = &engine->recent_job_classes;
    job_class->is_recent = true;
    if (recent->count < RECENT_JOB_CLASSES) {
        pointers_add(recent, job_class);
        return;
    }
    void **oldest = &recent->items[engine->job_classes_dropped++ % RECENT_JOB_CLASSES];
    forget(engine, *oldest);
    *oldest = job_class;
}

void job_classes_forget_recent(struct engine *engine)
{
    while (engine->recent_job_classes.count > 0)
        forget(engine, engine->recent_job_classes.items[--engine->recent_job_classes.count]);
}

static struct job_class *admit_anew(struct engine *engine, struct class_key key,
                                    struct refusal *refusal)
{
    const struct job_request *request = key.applicant;
    struct admitted_request admitted;
    if (!admit(engine->planner, request, &admitted, refusal))
        return NULL;

    struct job_class *job_class =
        job_class_new(applicant_of(engine, request, &admitted), &admitted);
    fit_group_join(engine, job_class, request, &admitted.amounts);
    job_class->key = key;
    job_class->key.applicant = job_class->applicant->request;
    job_class->key.fit = job_class->fit_group->request;
    g_hash_table_add(engine->job_classes, job_class);
    keep_as_recent(engine, job_class);
    return job_class;
}

struct job_class *job_class_admit(struct engine *engine, const struct job_request *request,
                                  struct refusal *refusal)
{
    /* Only a throttle tells the tasks of one array from those of another. */
    struct job_request of_no_array;
    if (request->array_id && request->array_throttle == 0) {
        of_no_array = *request;
        of_no_array.array_id = 0;
        request = &of_no_array;
    }
    struct class_key key = key_of(engine, request);
    struct job_class *job_class = g_hash_table_lookup(engine->job_classes, &key);
    if (!job_class)
        job_class = admit_anew(engine, key, refusal);
    if (job_class && job_class->references++ == 0)
        estimates_follow(engine, job_class);
    return job_class;
}

struct job_class *job_class_of_run(struct engine *engine, const struct job_request *request,
                                   const struct run *run)
{
    struct admitted_request admitted = admit_running(engine->planner, request, run);
    struct job_class *job_class =
        job_class_new(applicant_of_run(engine, request, &admitted), &admitted);
    job_class->references = 1;
    return job_class;
}

void job_class_unref(struct engine *engine, struct job_class *job_class)
{
    if (!job_class || --job_class->references > 0)
        return;
    estimates_drop(job_class);
    if (!job_class->is_recent)
        job_class_free(engine, job_class);
}

struct admitted_request job_class_terms(const struct job_class *job_class)
{
    const struct applicant *applicant = job_class->applicant;
    return (struct admitted_request){applicant->who,           applicant->partition,
                                     applicant->qos,           job_class->time_limit_s,
                                     job_class->demand,        job_class->fit_group->amounts,
                                     applicant->charge_factor, applicant->payer};
}

struct holding job_class_holding(const struct job_class *job_class)
{
    return (struct holding){&job_class->fit_group->amounts, &job_class->demand};
}

micro_units job_class_cost_at_limit(const struct job_class *job_class)
{
    return cost_of_time(job_class->fit_group->amounts.billing, job_class->applicant->charge_factor,
                        job_class->time_limit_s);
}

#include "engine/queue/job_class.h"

#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/state.h"

#define RECENT_JOB_CLASSES 1024

GHashTable *job_class_table_new(void)
{
    return g_hash_table_new(job_class_key_hash, job_class_keys_equal);
}

static struct job_request common_part(const struct engine *engine,
                                      const struct job_request *request)
{
    struct job_request common = job_class_key(request);
    common.name_family = engine->estimates->predicts ? name_family_of(request->name) : 0;
    if (common.array_throttle == 0)
        common.array_id = 0;
    if (engine->policy->scheduling.estimates != ESTIMATES_EXACT)
        common.known_runtime_s = 0;
    return common;
}

static struct job_class *job_class_new(const struct job_request *common)
{
    struct job_class *job_class = g_new(struct job_class, 1);
    *job_class = (struct job_class){
        .nice = common->nice, .references = 1, .request = job_request_copy(common)};
    return job_class;
}

static void join_the_books(struct engine *engine, struct job_class *job_class)
{
    const struct identity *who = &job_class->admitted.who;
    job_class->share_holder = fairshare_holder(engine->fairshare, who->account, who->user);
    job_class->counters = limits_bind(engine->limits, who);
}

static int32_t pool_of(const struct scheduling_rules *rules, const char *qos)
{
    for (int32_t i = 0; i < rules->pool_count; i++)
        if (name_list_has(rules->pools[i].qos, qos))
            return i + 1;
    return 0;
}

/* Users repeat themselves, so a job class outlives its jobs; but not one that must be kept up to
 * date.
 */
static void keep_as_recent(struct engine *engine, struct job_class *job_class)
{
    struct pointers *recent = &engine->recent_job_classes;
    if (job_class->user_history)
        return;
    job_class->references++;
    if (recent->count < RECENT_JOB_CLASSES) {
        pointers_add(recent, job_class);
        return;
    }
    void **oldest = &recent->items[engine->job_classes_dropped++ % RECENT_JOB_CLASSES];
    job_class_unref(engine, *oldest);
    *oldest = job_class;
}

struct job_class *job_class_admit(struct engine *engine, const struct job_request *request,
                                  struct refusal *refusal)
{
    const struct policy *policy = engine->policy;
    struct job_request common = common_part(engine, request);
    struct job_class *job_class = g_hash_table_lookup(engine->job_classes, &common);
    if (job_class) {
        job_class->references++;
        return job_class;
    }
    job_class = job_class_new(&common);
    const struct admitted_request *admitted = &job_class->admitted;
    if (!admit(engine->planner, job_class->request, &job_class->admitted, refusal)) {
        job_class_unref(engine, job_class);
        return NULL;
    }
    join_the_books(engine, job_class);
    job_class->overdraft_qos = automatic_qos(policy, &admitted->who, request->cpus, true);
    engine->has_overdraft_qos |= job_class->overdraft_qos != NULL;
    job_class->partition_index = (int32_t)(admitted->partition - policy->partitions);
    job_class->pool = pool_of(&policy->scheduling, admitted->who.qos);
    job_class->cost_at_limit =
        cost_of_time(admitted->amounts.billing, admitted->charge_factor, admitted->time_limit_s);
    estimates_follow(engine, job_class);
    job_class->fit_group = fit_group_of(engine, job_class);
    g_hash_table_insert(engine->job_classes, job_class->request, job_class);
    keep_as_recent(engine, job_class);
    return job_class;
}

struct job_class *job_class_of_run(struct engine *engine, const struct job_request *request,
                                   const struct run *run)
{
    struct job_request common = common_part(engine, request);
    struct job_class *job_class = job_class_new(&common);
    job_class->admitted = admit_running(engine->planner, job_class->request, run);
    join_the_books(engine, job_class);
    return job_class;
}

void job_class_unref(struct engine *engine, struct job_class *job_class)
{
    if (!job_class || --job_class->references > 0)
        return;
    if (g_hash_table_lookup(engine->job_classes, job_class->request) == job_class)
        g_hash_table_remove(engine->job_classes, job_class->request);
    if (job_class->counters)
        g_ptr_array_unref(job_class->counters);
    estimates_drop(job_class);
    fit_group_unref(engine, job_class->fit_group);
    demand_release(&job_class->admitted.demand);
    g_free(job_class->blocker);
    g_free(job_class->request);
    g_free(job_class);
}

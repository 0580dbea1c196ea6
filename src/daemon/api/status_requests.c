/* `status`: all that the dashboard and the metrics may know, as report/live.h describes it. Their
 * visitors are unknown, so it has totals, and nothing of any one job, user or account. */
#include "daemon/api/handlers.h"
#include "daemon/api/limits_json.h"
#include "daemon/core/scheduler.h"

static json_t *ask(const struct request *request, const char *name)
{
    struct reply reply = api_call(request->scheduler, request->caller, name, NULL);
    g_clear_error(&reply.error);
    return reply.result;
}

/* `queues` is an object, by partition, state and reason. */
static json_t *queue_of(json_t *queues, const char *partition, enum job_state state,
                        enum reason reason)
{
    g_autofree char *key = g_strdup_printf("%d %d %s", state, reason, partition ? partition : "");
    json_t *queue = json_object_get(queues, key);
    if (!queue) {
        queue = json_pack("{so ss so si si}", "partition", json_text(partition), "state",
                          job_state_name(state), "reason", json_text(reason_name(reason)), "jobs",
                          0, "cpus", 0);
        json_object_set_new_nocheck(queues, key, queue);
    }
    return queue;
}

static void count_job(json_t *queues, const struct job_view *job, int64_t now_s)
{
    json_t *queue = queue_of(queues, job->partition, job->state, job->reason);
    json_put_count(queue, "jobs", json_integer_at(queue, "jobs") + 1);
    json_put_count(queue, "cpus", json_integer_at(queue, "cpus") + job->amounts.cpus);
    if (job->state == JOB_PENDING)
        json_put_count(
            queue, "longest_wait_s",
            MAX(json_integer_at(queue, "longest_wait_s"), now_s - job->progress.submit_s));
}

static void add_jobs(struct scheduler *scheduler, json_t *status)
{
    g_autoptr(Json) queues = json_object();
    /* An idle partition has zeros to show, which a graph needs. */
    const struct policy *policy = engine_policy(scheduler->engine);
    for (int32_t i = 0; i < policy->partition_count; i++)
        queue_of(queues, policy->partitions[i].name, JOB_RUNNING, REASON_NONE);
    g_autoptr(GArray) ids = engine_job_ids(scheduler->engine);
    for (guint i = 0; i < ids->len; i++) {
        struct job_view job;
        if (!engine_view_job(scheduler->engine, g_array_index(ids, int64_t, i), &job))
            continue;
        if (!job.run)
            job.reason = driver_job_reason(scheduler->driver, job.id, job.reason);
        count_job(queues, &job, scheduler->now_s);
    }
    for (void *at = json_object_iter(queues); at; at = json_object_iter_next(queues, at))
        json_array_append(json_object_get(status, "queues"), json_object_iter_value(at));
}

static json_t *whole_status(struct request *request, GError **error G_GNUC_UNUSED)
{
    struct scheduler *scheduler = request->scheduler;
    json_t *status =
        json_pack("{sI sb s[] so? so? so so?}", "now", (json_int_t)scheduler->now_s, "writable",
                  !scheduler->store_error, "queues", "policy", ask(request, "policy"), "nodes",
                  ask(request, "nodes"), "limits", limits_in_all_json(request), "near_misses",
                  ask(request, "near-misses"));
    add_jobs(scheduler, status);
    return status;
}

const struct request_type status_requests[] = {
    {"status", whole_status, REQUEST_FOR_OPERATORS},
    {0},
};

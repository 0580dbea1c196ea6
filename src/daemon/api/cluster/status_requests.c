/* `status`: all that the dashboard and the metrics may know, as report/live.h describes it. Their
 * visitors are unknown, so it has totals, and nothing of any one job, user or account. */
#include "daemon/api/cluster/limits_json.h"
#include "daemon/api/cluster/nodes_json.h"
#include "daemon/api/handlers.h"
#include "daemon/api/pages.h"
#include "daemon/api/turns.h"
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

/* The jobs that there were at its beginning, as each is when its turn comes. */
struct tally {
    GArray *ids;
    guint done;
    json_t *queues;
};

static void tally_free(void *state)
{
    struct tally *tally = state;
    g_array_unref(tally->ids);
    json_decref(tally->queues);
    g_free(tally);
}

static struct tally *tally_new(const struct request *request)
{
    struct tally tally = {engine_job_ids(request->engine), 0, json_object()};
    /* An idle partition has zeros to show, which a graph needs. */
    for (int32_t i = 0; i < request->policy->partition_count; i++)
        queue_of(tally.queues, request->policy->partitions[i].name, JOB_RUNNING, REASON_NONE);
    return g_memdup2(&tally, sizeof tally);
}

/* True once all are counted. */
static bool count_jobs(const struct request *request, struct tally *tally)
{
    int64_t began_us = g_get_monotonic_time();
    for (size_t count = 0; tally->done < tally->ids->len && !page_is_full(began_us, count);
         count++) {
        struct job_view job;
        if (!engine_view_job(request->engine, g_array_index(tally->ids, int64_t, tally->done++),
                             &job))
            continue;
        if (!job.run)
            job.reason = driver_job_reason(request->scheduler->driver, job.id, job.reason);
        count_job(tally->queues, &job, request->now_s);
    }
    return tally->done == tally->ids->len;
}

static json_t *whole_status(struct request *request, GError **error G_GNUC_UNUSED)
{
    struct scheduler *scheduler = request->scheduler;
    struct tally *tally = turn_state(request);
    if (!tally)
        return turn_go_on(request, tally_new(request), tally_free);
    if (!count_jobs(request, tally))
        return turn_go_on(request, tally, tally_free);
    json_t *status =
        json_pack("{sI sb s[] so? so? so so?}", "now", (json_int_t)scheduler->now_s, "writable",
                  !scheduler->store_error, "queues", "policy", ask(request, "policy"), "nodes",
                  nodes_json(request, 0, request->policy->node_count), "limits",
                  limits_in_all_json(request), "near_misses", ask(request, "near-misses"));
    for (void *at = json_object_iter(tally->queues); at;
         at = json_object_iter_next(tally->queues, at))
        json_array_append(json_object_get(status, "queues"), json_object_iter_value(at));
    return status;
}

const struct request_type status_requests[] = {
    {"status", whole_status, REQUEST_FOR_OPERATORS},
    {0},
};

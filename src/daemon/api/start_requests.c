/* `start-estimates`: how the scheduler's estimates of starts have turned out. */
#include "daemon/api/start_requests.h"

#include "analysis/start_score.h"
#include "daemon/api/handlers.h"
#include "daemon/api/turns.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/scheduler.h"
#include "daemon/core/start_watch.h"
#include "engine/explain.h"
#include "formats/array_spec.h"

static const struct track_record *record_of(const struct request *request)
{
    return start_watch_record(request->scheduler->start_watch);
}

static json_t *range_to_json(const struct start_range *range)
{
    if (!range)
        return json_pack("{sn sn sb}", "likely_start", "start_range", "range_is_learnt", false);
    return json_pack("{sI s[II] sb}", "likely_start", (json_int_t)range->likely_s, "start_range",
                     (json_int_t)range->earliest_s, (json_int_t)range->latest_s, "range_is_learnt",
                     range->is_learnt);
}

void start_range_add(const struct request *request, int64_t job_id, json_t *json)
{
    struct estimated_start estimate;
    struct start_range range;
    bool has_estimate = estimated_start_of(request->engine, job_id, &estimate);
    if (has_estimate)
        range = track_record_range(record_of(request), &estimate);
    json_object_update_new(json, range_to_json(has_estimate ? &range : NULL));
}

/* The adviser is the call's state. There is no `advice` while the call goes on. */
static struct prospect consult(struct request *request, struct adviser *adviser)
{
    if (!turn_has_room_aside(request)) {
        turn_go_on(request, adviser, adviser_free);
        turn_wait(request);
    } else if (adviser_prepare(adviser, request->engine)) {
        turn_go_aside(request, adviser_run, adviser, adviser_free);
    } else {
        struct prospect prospect = adviser_take_prospect(adviser);
        if (adviser != turn_state(request))
            adviser_free(adviser);
        return prospect;
    }
    return (struct prospect){TIME_NONE};
}

GPtrArray *start_advice(struct request *request, const struct stored_job *job)
{
    if (turn_state(request))
        return consult(request, turn_state(request)).advice;
    struct array_task task;
    g_autoptr(Submission) outline = job_store_outline(request->store, job, &task, NULL);
    struct job_size size = outline ? outline->size : (struct job_size){0};
    return consult(request, adviser_of_job(request->engine, job->id, size)).advice;
}

/* With none for a job that would be held or refused. */
static struct prospect prospect_of(struct request *request, const struct submission *submission,
                                   bool is_refused)
{
    if (turn_state(request))
        return consult(request, turn_state(request));
    struct new_job job = {submission->request, submission->size,
                          array_spec_count(submission->array)};
    g_autoptr(DependencyPlan) plan =
        dependency_plan_new(request->scheduler->pasts, submission->dependency, NULL);
    if (is_refused || submission->held || !plan ||
        !dependency_plan_apply(plan, NOT_A_TASK, &job.request, NULL))
        return (struct prospect){TIME_NONE, g_ptr_array_new()};
    return consult(request, adviser_of_new_job(request->engine, &job));
}

bool start_prospect_add(struct request *request, const struct submission *submission,
                        bool is_refused, json_t *json)
{
    struct prospect prospect = prospect_of(request, submission, is_refused);
    g_autoptr(GPtrArray) sentences = prospect.advice;
    if (!sentences)
        return false;
    json_t *advice = json_text_array(sentences);
    int64_t now_s = engine_now_s(request->engine);
    struct start_range range = {now_s, now_s, now_s};
    struct estimated_start estimate = {MAX(now_s, MIN(prospect.soonest_s, prospect.start_s)),
                                       prospect.start_s, 0, submission->request.cpus,
                                       json_seconds_at(json, "time_limit_s", TIME_NEVER)};
    if (prospect.start_s > now_s)
        range = track_record_range(record_of(request), &estimate);
    json_object_update_new(json, json_pack("{sI ss so so}", "now", (json_int_t)now_s, "timezone",
                                           g_time_zone_get_identifier(request->policy->zone),
                                           "estimated_start", json_seconds(prospect.start_s),
                                           "advice", advice));
    json_object_update_new(json, range_to_json(estimate_has_range(&estimate) ? &range : NULL));
    return true;
}

static json_t *start_estimates(struct request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) samples = track_record_samples(record_of(request), 0);
    return start_score_to_json(samples);
}

const struct request_type start_requests[] = {
    {"start-estimates", start_estimates},
    {0},
};

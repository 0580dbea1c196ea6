/* `submit` and `quote`: {submission}. A quote `with_start` also says when the job would start. */
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_rules.h"
#include "daemon/api/start_requests.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/purge.h"
#include "formats/array_spec.h"
#include "formats/quote_json.h"
#include "formats/submission_json.h"
#include "store/scripts.h"

#include <unistd.h>

#define FEWEST_JOBS_FOR_A_HINT 3

static struct submission *read_submission(const struct request *request, GError **error)
{
    g_autoptr(Submission) submission =
        submission_from_json(json_object_get(request->arguments, "submission"), error);
    if (!submission)
        return NULL;
    submission->request.user = request->caller->user;
    submission->request.groups = request->caller->groups;
    if (!job_rules_admit(request, NULL, &submission->request, error))
        return NULL;
    return g_steal_pointer(&submission);
}

static json_t *quote_of(const struct request *request, const struct submission *submission,
                        GError **error)
{
    struct quote quote;
    if (!engine_quote(request->engine, &submission->request, &quote, error))
        return NULL;
    return quote_to_json(request->engine, &submission->request, &quote);
}

static json_t *quote(struct request *request, GError **error)
{
    g_autoptr(Submission) submission = read_submission(request, error);
    json_t *json = submission ? quote_of(request, submission, error) : NULL;
    if (json && json_flag_at(request->arguments, "with_start"))
        start_prospect_add(request, submission, json);
    return json;
}

static bool add_job(struct request *request, const struct submission *submission,
                    struct dependency_plan *plan, struct stored_job job, GError **error)
{
    struct job_request asked = submission->request;
    asked.array_index = MAX(job.task, 0);
    if (!dependency_plan_apply(plan, job.task, &asked, error))
        return false;
    job.uid = request->caller->uid;
    job.gid = request->caller->gid;
    job.tag = (char *)submission->tag;
    job.hold = submission->held ? AUTHORITY_OWNER : AUTHORITY_NONE;
    job.progress.submit_s = request->now_s;
    /* First, as the engine may end the job at once. */
    job_store_add(request->store, &job, &asked);
    struct event event = {EVENT_SUBMIT, .job_id = job.id, .request = &asked,
                          .held = submission->held};
    if (!request_apply(request, event, error))
        return false;
    request->scheduler->next_job_id = job.id + 1;
    return true;
}

/* An array is taken whole or not at all. No pass has run since, so no task has started. */
static void withdraw(struct request *request, int64_t submission_id, int64_t refused_id)
{
    for (int64_t id = submission_id + 1; id < refused_id; id++)
        request_apply(request, (struct event){EVENT_CANCEL, .job_id = id}, NULL);
    job_store_remove_submission(request->store, submission_id, refused_id);
}

/* `array` has no tasks for a lone job. Returns the submission's id, or 0. */
static int64_t add_jobs(struct request *request, struct submission *submission,
                        const struct array_spec *array, GError **error)
{
    g_autoptr(DependencyPlan) plan =
        dependency_plan_new(request->scheduler->pasts, submission->dependency, error);
    if (!plan || !purge_check_room(request->scheduler, request->caller->uid, error) ||
        !job_rules_check_bulk(submission, array->count, error))
        return 0;
    int64_t id = request->scheduler->next_job_id;
    submission->request.array_id = array->count ? id : 0;
    submission->request.array_throttle = array->throttle;
    for (int32_t i = 0; i < MAX(array->count, 1); i++) {
        struct stored_job job = {id, id, NOT_A_TASK};
        if (array->count)
            job = (struct stored_job){id + 1 + i, id, array->indices[i]};
        if (!add_job(request, submission, plan, job, error)) {
            withdraw(request, id, job.id);
            return 0;
        }
    }
    job_store_add_submission(request->store, id, submission,
                             array->count ? array_spec_task(array, id, 0) : (struct array_task){0});
    script_store_count(request->store, id, request->caller->uid);
    return id;
}

/* NULL unless the job's limit is far above what such jobs take, or below it. */
static json_t *hint_for(const struct request *request, int64_t job_id)
{
    struct precedent past = engine_precedent(request->engine, job_id);
    bool limit_is_apt =
        past.longest_s <= past.limit_s && past.limit_s < 2 * MAX(past.longest_s, MINUTE_S);
    if (past.jobs < FEWEST_JOBS_FOR_A_HINT || limit_is_apt)
        return NULL;
    return json_pack("{si sI sb}", "jobs", past.jobs, "longest_s", (json_int_t)past.longest_s,
                     "limit_too_short", past.longest_s > past.limit_s);
}

static json_t *submit(struct request *request, GError **error)
{
    if (geteuid() != 0 && request->caller->uid != geteuid()) {
        (void)failure_as(error, CODE_DENIED, "submit",
                         "this scheduler runs its owner's jobs alone");
        return NULL;
    }
    g_autoptr(Submission) submission = read_submission(request, error);
    struct array_spec array = {0};
    if (!submission || (submission->array && !array_spec_parse(submission->array, &array, error)))
        return NULL;
    g_autoptr(Json) price =
        json_flag_at(request->arguments, "quote") ? quote_of(request, submission, NULL) : NULL;
    int64_t id = add_jobs(request, submission, &array, error);
    g_free(array.indices);
    if (!id) {
        funds_add_to_refusal(request, &submission->request, error);
        return NULL;
    }
    return json_pack("{sI si sO* so*}", "id", (json_int_t)id, "tasks", array.count, "quote", price,
                     "hint", hint_for(request, array.count ? id + 1 : id));
}

const struct request_type submit_requests[] = {
    {"submit", submit, REQUEST_WRITES},
    {"quote", quote},
    {0},
};

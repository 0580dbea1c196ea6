/* Questions about the jobs that one id names, {job}: `show`, `why`, `files`, `find` and `wait`. */
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/api/start_requests.h"
#include "daemon/api/turns.h"
#include "daemon/core/job_json.h"
#include "engine/explain.h"
#include "formats/array_json.h"
#include "protocol/protocol.h"
#include "store/runs.h"

static struct job_selection *selected(const struct request *request, GError **error)
{
    return job_selection_new(request->store, json_text_at(request->arguments, "job"), error);
}

static struct stored_job *job_at(const struct request *request,
                                 const struct job_selection *selection, unsigned index)
{
    return job_store_get(request->store, job_selection_id(selection, index));
}

static void add_task(const struct request *request, int64_t id, void *tasks)
{
    g_autoptr(StoredJob) job = job_store_get(request->store, id);
    if (job)
        json_array_append_new(tasks,
                              job_json(request->scheduler, job, funds_show_charge(request, job)));
}

static json_t *page_of_tasks(const struct request *request, const GArray *ids)
{
    json_t *page = json_pack("{s[]}", "tasks");
    page_fill(request, ids, page, add_task, json_object_get(page, "tasks"));
    return page;
}

static bool needs_estimate(const struct stored_job *job)
{
    return job->state == JOB_PENDING && !job->progress.held;
}

/* A long array comes in pages, and the reply's totals are then those of its first. */
static json_t *show(struct request *request, GError **error)
{
    g_autoptr(GArray) asked = page_asked_for(request);
    if (asked)
        return page_of_tasks(request, asked);
    g_autoptr(JobSelection) selection = selected(request, error);
    g_autoptr(StoredJob) job = selection ? job_at(request, selection, 0) : NULL;
    if (!job)
        return NULL;
    if (selection->array_id) {
        g_autoptr(Json) page = page_of_tasks(request, selection->ids);
        json_t *json = array_json(selection->array_id, json_incref(json_object_get(page, "tasks")));
        json_object_update(json, page);
        return json;
    }
    if (needs_estimate(job) && !turn_has_estimates(request))
        return NULL;
    json_t *json = job_json_in_full(request->scheduler, job, funds_show_charge(request, job));
    if (job_is_open_to(request, job))
        job_json_add_private(request->scheduler, job, json);
    return json;
}

/* Of an array: its first task that waits, else its first. */
static struct stored_job *job_to_explain(const struct request *request,
                                         const struct job_selection *selection)
{
    for (unsigned i = 0; i < selection->ids->len; i++) {
        struct job_view view;
        if (engine_view_terms(request->engine, job_selection_id(selection, i), &view) && !view.run)
            return job_at(request, selection, i);
    }
    return job_at(request, selection, 0);
}

static json_t *explain_end(const struct stored_job *job)
{
    const char *state = job_state_name(job->state);
    g_autofree char *text = g_strdup_printf(
        "It has ended as %s.%s%s", state, job->detail ? "\n" : "", job->detail ? job->detail : "");
    return json_pack("{so so s[] s[]}", "reason", json_text(job->reason), "explanation",
                     json_text(text), "blocked_by", "advice");
}

static bool may_see_funds(const void *request, const char *account)
{
    return funds_are_open_to(request, account);
}

static json_t *explain(const struct request *request, const struct stored_job *job,
                       const GPtrArray *advice)
{
    struct engine *engine = request->engine;
    struct explanation explanation = {0};
    if (!engine_explain(engine, job->id, &(struct asker){may_see_funds, request}, &explanation)) {
        explanation_release(&explanation);
        return explain_end(job);
    }
    json_t *blockers = json_array();
    for (unsigned i = 0; i < explanation.blocked_by->len; i++)
        json_array_append_new(blockers,
                              json_integer(g_array_index(explanation.blocked_by, int64_t, i)));
    json_t *json = json_pack("{so so so so}", "reason", json_text(reason_name(explanation.reason)),
                             "explanation", json_text(explanation.text), "blocked_by", blockers,
                             "advice", json_text_array(advice));
    explanation_release(&explanation);
    return json;
}

static json_t *why(struct request *request, GError **error)
{
    g_autoptr(JobSelection) selection = selected(request, error);
    g_autoptr(StoredJob) job = selection ? job_to_explain(request, selection) : NULL;
    if (!job || (needs_estimate(job) && !turn_has_estimates(request)))
        return NULL;
    g_autoptr(GPtrArray) advice = start_advice(request, job);
    if (!advice)
        return NULL;
    json_t *json = json_pack("{sI ss ss sI ss}", "id", (json_int_t)job->id, "label",
                             stored_job_label(job).text, "state", job_state_name(job->state), "now",
                             (json_int_t)request->now_s, "timezone",
                             g_time_zone_get_identifier(request->policy->zone));
    json_object_update_new(json, explain(request, job, advice));
    driver_annotate_job(request->scheduler->driver, job->id, json);
    job_json_add_estimate(request->scheduler, json);
    start_range_add(request, job->id, json);
    return json;
}

/* The client opens the files itself, with its user's rights. For an array it gives the ids of
 * the tasks instead, to be asked about one by one. */
static json_t *files(struct request *request, GError **error)
{
    g_autoptr(JobSelection) selection = selected(request, error);
    g_autoptr(StoredJob) job = selection ? job_at(request, selection, 0) : NULL;
    if (!job)
        return NULL;
    if (!job_is_open_to(request, job)) {
        (void)failure_as(error, CODE_DENIED, stored_job_label(job).text,
                         "permission denied: job %s belongs to %s", stored_job_label(job).text,
                         job->user);
        return NULL;
    }
    if (selection->array_id) {
        json_t *ids = json_array();
        for (unsigned i = 0; i < selection->ids->len; i++)
            json_array_append_new(ids, json_integer(job_selection_id(selection, i)));
        return json_pack("{so}", "tasks", ids);
    }
    json_t *json = job_files_json(request->store, job, error);
    json_object_update_new(json, json_pack("{ss sb sb}", "label", stored_job_label(job).text,
                                           "has_run", job->progress.run_count > 0, "has_ended",
                                           job->end_s != TIME_NONE));
    return json;
}

static json_t *find(struct request *request, GError **error)
{
    g_autoptr(JobSelection) selection = selected(request, error);
    return selection ? json_pack("{si}", "count", selection->ids->len) : NULL;
}

/* Gives the highest exit status once all have ended. The last task tends to end last, so it goes
 * from there: {seen} tasks have ended, with {exit_status} at most. */
static json_t *wait_for_end(struct request *request, GError **error)
{
    g_autoptr(JobSelection) selection = selected(request, error);
    if (!selection)
        return NULL;
    int64_t began_us = g_get_monotonic_time();
    json_int_t status = json_integer_at(request->arguments, "exit_status");
    size_t first = (size_t)json_integer_at(request->arguments, "seen");
    for (size_t seen = first; seen < selection->ids->len; seen++) {
        if (seen - first >= PAGE_ROWS && page_is_full(began_us, seen - first))
            return json_pack("{s{sI sI}}", PROTOCOL_MORE, "seen", (json_int_t)seen, "exit_status",
                             status);
        g_autoptr(StoredJob) job = job_at(request, selection, selection->ids->len - 1 - seen);
        if (!job || job->end_s == TIME_NONE) {
            request->awaited_job = job ? job->id : 0;
            return NULL;
        }
        int own_status = job_exit_status(request->store, job);
        status = MAX(status, own_status);
    }
    return json_pack("{sI}", "exit_status", status);
}

const struct request_type job_view_requests[] = {
    {"show", show}, {"why", why}, {"files", files}, {"find", find}, {"wait", wait_for_end}, {0},
};

/* What srun tells and asks about a {job}: `step` and `step-end`, `steps` of its {run}, and `visit`.
 */
#include "base/text.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/core/scheduler.h"
#include "protocol/protocol.h"
#include "store/steps.h"

#define STEPS_PER_PAGE 500

static struct stored_job *named_job(const struct request *request, GError **error)
{
    const char *text = json_text_at(request->arguments, "job");
    g_autoptr(JobSelection) selection = job_selection_new(request->store, text, error);
    if (selection && selection->ids->len > 1)
        (void)failure(error, "job %s is an array; name one of its tasks", text);
    else if (selection)
        return job_store_get(request->store, job_selection_id(selection, 0));
    return NULL;
}

static bool find_own_run(const struct request *request, struct run_id *run, GError **error)
{
    g_autoptr(StoredJob) job = named_job(request, error);
    if (!job)
        return false;
    *run = (struct run_id){job->id, job->progress.run_count};
    return (job->state == JOB_RUNNING && job->uid == request->caller->uid) ||
           failure(error, "job %s is not a running job of yours", stored_job_label(job).text);
}

/* Those of the arguments that have these names, and are numbers or text of a bounded length. */
static json_t *facts_of(const struct request *request, const char *numbers, const char *texts)
{
    json_t *facts = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (request->arguments, key, value)
        if (json_is_number(value) ? text_list_has(numbers, key)
                                  : text_list_has(texts, key) && json_is_string(value) &&
                                        json_string_length(value) <= JOB_TEXT_MAX)
            json_object_set(facts, key, value);
    return facts;
}

static json_t *begin_step(struct request *request, GError **error)
{
    struct run_id run;
    if (!find_own_run(request, &run, error))
        return NULL;
    g_autoptr(Json) facts =
        facts_of(request, "nodes,tasks,cpus,gpus,pid,start_ticks", "name,node_list");
    return json_pack("{sI}", "step",
                     (json_int_t)step_store_add(request->store, run, request->now_s, facts));
}

static json_t *end_step(struct request *request, GError **error)
{
    struct run_id run;
    if (!find_own_run(request, &run, error))
        return NULL;
    g_autoptr(Json) facts = facts_of(
        request, "exit_code,signal,peak_memory_kib,mean_memory_kib,cpu_time_s,system_cpu_time_s",
        "state");
    step_store_end(request->store, run, json_integer_at(request->arguments, "step"), request->now_s,
                   facts);
    return json_object();
}

/* Of the latest run, if none is named. */
static json_t *list_steps(struct request *request, GError **error)
{
    g_autoptr(StoredJob) job = named_job(request, error);
    if (!job)
        return NULL;
    int32_t number = (int32_t)json_integer_at(request->arguments, "run");
    struct run_id run = {job->id, number ? number : job->progress.run_count};
    json_t *steps = step_store_list(request->store, run,
                                    json_integer_at(request->arguments, "first"), STEPS_PER_PAGE);
    int64_t last = json_integer_at(json_array_get(steps, STEPS_PER_PAGE - 1), "step");
    if (last == 0)
        return json_pack("{so}", "steps", steps);
    return json_pack("{so s{sI} ss}", "steps", steps, PROTOCOL_MORE, "first", (json_int_t)last + 1,
                     PROTOCOL_JOINS, "steps");
}

static json_t *visit(struct request *request, GError **error)
{
    struct run_id run;
    if (!find_own_run(request, &run, error))
        return NULL;
    struct job_view view;
    if (engine_view_terms(request->engine, run.job_id, &view) && view.run &&
        view.run->suspended_at_s) {
        (void)failure(error, "the job is suspended");
        return NULL;
    }
    if (driver_visit(request->scheduler->driver, run, json_integer_at(request->arguments, "token")))
        return json_object();
    (void)failure(error, "the job is not on this machine; use its own scheduler's srun");
    return NULL;
}

const struct request_type step_requests[] = {
    {"step", begin_step, REQUEST_WRITES},
    {"step-end", end_step, REQUEST_WRITES},
    {"steps", list_steps},
    {"visit", visit},
    {0},
};

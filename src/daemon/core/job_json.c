#include "daemon/core/job_json.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "engine/explain.h"
#include "formats/job_files.h"
#include "formats/submission_json.h"
#include "model/gres.h"
#include "store/ledger.h"
#include "store/runs.h"

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static struct stored_run *run_of(struct store *store, const struct stored_job *job, int32_t number)
{
    return number > 0 ? run_store_get(store, (struct run_id){job->id, number}) : NULL;
}

/* The run that the job's start and exit status speak of: none while it waits. */
static struct stored_run *last_run(struct store *store, const struct stored_job *job)
{
    return job->state == JOB_PENDING ? NULL : run_of(store, job, job->progress.run_count);
}

static int exit_status(enum job_state state, const struct stored_run *run)
{
    if (state == JOB_COMPLETED)
        return 0;
    return run && run->exit_code ? run->exit_code : ERROR_FAILED;
}

int job_exit_status(struct store *store, const struct stored_job *job)
{
    g_autoptr(StoredRun) run = last_run(store, job);
    return exit_status(job->state, run);
}

static void put_identity(json_t *json, const struct stored_job *job)
{
    bool is_task = job->task != NOT_A_TASK;
    put(json, "id", json_integer(job->id));
    put(json, "label", json_string(stored_job_label(job).text));
    put(json, "array_id", is_task ? json_integer(job->submission_id) : json_null());
    put(json, "array_task", is_task ? json_integer(job->task) : json_null());
    put(json, "name", json_text(job->name));
    put(json, "user", json_text(job->user));
    put(json, "uid", json_integer(job->uid));
    put(json, "gid", json_integer(job->gid));
    put(json, "tag", json_text(job->tag));
}

static void put_terms(json_t *json, const struct job_view *view)
{
    put(json, "account", json_text(view->account));
    put(json, "partition", json_text(view->partition));
    put(json, "qos", json_text(view->qos));
    put(json, "time_limit_s", json_seconds(view->time_limit_s));
    put(json, "cpus", json_integer(view->amounts.cpus));
    put(json, "memory_mib", json_integer(view->amounts.memory_mib));
    put(json, "gpus", json_integer(view->amounts.gpus));
    put(json, "nodes", json_integer(view->amounts.nodes));
    put(json, "billing", json_figure(view->amounts.billing));
}

static void put_run(json_t *json, const struct stored_run *run, int64_t now_s)
{
    bool is_over = run && run->end_s != TIME_NONE;
    bool is_measured = is_over && run->peak_memory_kib != NOT_MEASURED;
    put(json, "start", json_seconds(run ? run->run.start_s : TIME_NONE));
    int64_t until_s = is_over ? run->end_s : now_s;
    int64_t elapsed_s = run ? run_elapsed_s(&run->run, until_s) : 0;
    put(json, "runtime_s", run ? json_integer(elapsed_s) : json_null());
    if (run && (run->run.suspended_s || run->run.suspended_at_s))
        put(json, "suspended_s", json_integer(until_s - run->run.start_s - elapsed_s));
    put(json, "node_list", json_text(run ? run->node_list : NULL));
    put(json, "exit_code", is_over ? json_integer(exit_status(run->state, run)) : json_null());
    put(json, "signal", is_over && run->signal ? json_integer(run->signal) : json_null());
    put(json, "peak_memory_mib",
        is_measured ? json_real((double)run->peak_memory_kib / KIB_PER_MIB) : json_null());
    put(json, "cpu_time_s", is_measured ? json_figure(run->cpu_s) : json_null());
    bool is_split = is_measured && run->system_cpu_s != NOT_MEASURED;
    put(json, "system_cpu_time_s", is_split ? json_figure(run->system_cpu_s) : json_null());
    put(json, "step_count", json_integer(run ? run->step_count : 0));
}

static void put_totals(json_t *json, struct store *store, const struct stored_job *job,
                       bool shows_charge)
{
    struct run_totals totals = {0};
    if (job->progress.run_count)
        totals = run_store_totals(store, job->id);
    put(json, "run_count", json_integer(totals.count));
    put(json, "near_misses", json_integer(totals.near_misses));
    put(json, "charge", shows_charge ? json_figure(totals.charge) : json_null());
    put(json, "money", shows_charge ? json_figure(totals.money) : json_null());
}

/* A job that the engine has forgotten is shown as the engine last saw it. */
static struct job_view view_of(struct engine *engine, const struct stored_job *job)
{
    struct job_view view;
    if (job->end_s == TIME_NONE && engine_view_job(engine, job->id, &view))
        return view;
    return (struct job_view){
        .progress = job->progress,
        .account = job->account,
        .partition = job->partition,
        .qos = job->qos,
        .time_limit_s = job->time_limit_s,
        .amounts = job->amounts,
        .reason = reason_named(job->reason),
    };
}

json_t *job_json(struct scheduler *scheduler, const struct stored_job *job, bool shows_charge)
{
    struct job_view view = view_of(scheduler->engine, job);
    g_autoptr(StoredRun) run = last_run(scheduler->store, job);
    json_t *json = json_object();
    put_identity(json, job);
    put(json, "state", json_string(job_state_name(job->state)));
    put(json, "reason",
        json_text(reason_name(driver_job_reason(scheduler->driver, job->id, view.reason))));
    put(json, "held", json_boolean(job->state == JOB_PENDING && view.progress.held));
    put(json, "stopping",
        json_boolean(job->state == JOB_RUNNING && view.progress.stop_as != JOB_PENDING));
    if (view.run && view.run->suspended_at_s && view.progress.stop_as == JOB_PENDING)
        put(json, "suspended_since", json_seconds(view.run->suspended_at_s));
    if (view.request.array_throttle)
        put(json, "array_throttle", json_integer(view.request.array_throttle));
    put(json, "submit", json_seconds(job->progress.submit_s));
    put(json, "eligible", json_seconds(view.progress.eligible_s));
    put(json, "booked_start",
        json_seconds(job->state == JOB_PENDING && view.placement ? view.booked_s : TIME_NONE));
    put(json, "end", json_seconds(job->end_s));
    put_run(json, run, scheduler->now_s);
    put_terms(json, &view);
    g_autofree char *gres = view.request.user ? gres_of_request(&view.request, view.amounts.nodes)
                                              : g_strdup(job->gres);
    put(json, "gres", json_text(gres));
    put_totals(json, scheduler->store, job, shows_charge);
    put(json, "priority",
        job->state == JOB_PENDING ? json_figure(view.priority.total) : json_null());
    return json;
}

void job_json_add_estimate(struct scheduler *scheduler, json_t *json)
{
    int64_t start_s = TIME_NONE;
    if (g_strcmp0(json_text_at(json, "state"), job_state_name(JOB_PENDING)) == 0)
        start_s = engine_estimated_start_s(scheduler->engine, json_integer_at(json, "id"));
    /* Estimates look only so far ahead, and beyond that nothing is known to be in a job's way. */
    struct job_view view;
    bool is_known = start_s > TIME_NONE && start_s < TIME_NEVER;
    if (!is_known && g_strcmp0(json_text_at(json, "reason"), reason_name(REASON_BEGIN_TIME)) == 0 &&
        engine_view_terms(scheduler->engine, json_integer_at(json, "id"), &view))
        start_s = view.request.begin_s;
    put(json, "estimated_start", json_seconds(start_s));
}

static json_t *priority_json(const struct policy *policy, const struct priority_breakdown *priority)
{
    json_t *json = json_object();
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        double weight = policy->priority.weights[factor];
        put(json, factor_name(factor),
            json_pack("{so so so}", "factor", json_figure(priority->factors[factor]), "weight",
                      json_figure(weight), "points",
                      json_figure(weight * priority->factors[factor])));
    }
    put(json, "boost", json_figure(priority->boost));
    put(json, "nice", json_figure(priority->nice));
    put(json, "total", json_figure(priority->total));
    return json;
}

static json_t *runs_json(struct scheduler *scheduler, const struct stored_job *job,
                         bool shows_charge)
{
    json_t *runs = json_array();
    for (int32_t number = 1; number <= job->progress.run_count; number++) {
        g_autoptr(StoredRun) run = run_of(scheduler->store, job, number);
        if (!run)
            continue;
        json_t *json =
            json_pack("{si ss so so}", "number", number, "state", job_state_name(run->state), "end",
                      json_seconds(run->end_s), "charge",
                      shows_charge ? json_real(units_to_number(run->charge)) : json_null());
        put_run(json, run, scheduler->now_s);
        json_array_append_new(runs, json);
    }
    return runs;
}

static void put_present_use(struct scheduler *scheduler, const struct stored_job *job, json_t *json)
{
    driver_describe_run(scheduler->driver, (struct run_id){job->id, job->progress.run_count}, json);
    const json_t *runs = json_object_get(json, "runs");
    json_object_set(json_array_get(runs, json_array_size(runs) - 1), "peak_memory_mib",
                    json_object_get(json, "peak_memory_mib"));
}

json_t *job_json_in_full(struct scheduler *scheduler, const struct stored_job *job,
                         bool shows_charge)
{
    const struct policy *policy = engine_policy(scheduler->engine);
    json_t *json = job_json(scheduler, job, shows_charge);
    job_json_add_estimate(scheduler, json);
    struct job_view view = view_of(scheduler->engine, job);
    put(json, "priority_breakdown",
        job->state == JOB_PENDING ? priority_json(policy, &view.priority) : json_null());
    struct run_cost last = {.currency = policy->billing.currency};
    ledger_price_run(scheduler->store, job->id, job->progress.run_count, &last);
    put(json, "currency", json_text(last.currency));
    put(json, "detail", json_text(job->detail));
    put(json, "runs", runs_json(scheduler, job, shows_charge));
    if (job->state == JOB_RUNNING)
        put_present_use(scheduler, job, json);
    return json;
}

static char *file_of(const struct submission *submission, enum job_stream stream,
                     const struct stored_job *job, struct array_task task,
                     const struct stored_run *run)
{
    g_autoptr(GPtrArray) nodes =
        run && run->node_list ? hostlist_expand(run->node_list, NULL) : NULL;
    struct job_label label = {job->id, task, job->name, job->user,
                              nodes && nodes->len ? nodes->pdata[0] : NULL};
    return job_file_path(submission, stream, &label);
}

static json_t *command_json(const struct submission *submission)
{
    json_t *words = json_array();
    if (submission->script_path)
        json_array_append_new(words, json_text(submission->script_path));
    for (const char *const *word = submission->arguments; *word; word++)
        json_array_append_new(words, json_text(*word));
    return words;
}

static void put_private(json_t *json, const struct submission *submission,
                        const struct stored_job *job, struct array_task task,
                        const struct stored_run *run)
{
    static const char *const keys[] = {"input", "output", "error"};
    for (enum job_stream stream = STREAM_INPUT; stream <= STREAM_ERROR; stream++) {
        g_autofree char *path = file_of(submission, stream, job, task, run);
        put(json, keys[stream], json_text(path));
    }
    put(json, "script", json_text(submission->script_path));
    put(json, "directory", json_text(submission->directory));
    put(json, "dependency", json_text(submission->dependency));
    put(json, "comment", json_text(submission->comment));
    put(json, "submit_line", json_text(submission->submit_line));
    if (run && run->detail)
        put(json, "detail", json_text(run->detail));
}

void job_json_add_private(struct scheduler *scheduler, const struct stored_job *job, json_t *json)
{
    struct array_task task;
    g_autoptr(Submission) submission = job_store_submission(scheduler->store, job, &task, NULL);
    g_autoptr(StoredRun) run = last_run(scheduler->store, job);
    if (!submission)
        return;
    put(json, "command", command_json(submission));
    put_private(json, submission, job, task, run);
}

void job_json_add_request(struct scheduler *scheduler, const struct stored_job *job,
                          bool with_private, json_t *json)
{
    struct array_task task;
    g_autoptr(Submission) outline = job_store_outline(scheduler->store, job, &task, NULL);
    g_autofree struct job_request *request = job_store_request(scheduler->store, job->id, NULL);
    if (!outline || !request)
        return;
    json_t *asked = submission_request_to_json(request);
    put(asked, "tasks", json_integer(outline->size.tasks));
    put(asked, "cpus_per_task", json_integer(MAX(outline->size.cpus_per_task, 1)));
    put(asked, "memory_per_cpu_mib", json_integer(outline->size.memory_per_cpu_mib));
    put(asked, "interactive", json_boolean(outline->terminal.client_pid != 0));
    put(json, "asked", asked);
    g_autoptr(StoredRun) run = with_private ? last_run(scheduler->store, job) : NULL;
    if (with_private)
        put_private(json, outline, job, task, run);
}

json_t *job_files_json(struct store *store, const struct stored_job *job, GError **error)
{
    struct array_task task;
    g_autoptr(Submission) submission = job_store_outline(store, job, &task, error);
    g_autoptr(StoredRun) run = run_of(store, job, job->progress.run_count);
    json_t *json = submission ? json_object() : NULL;
    for (enum job_stream stream = STREAM_OUTPUT; json && stream <= STREAM_ERROR; stream++) {
        g_autofree char *path = file_of(submission, stream, job, task, run);
        g_autofree char *escaped = path ? g_strescape(path, NULL) : NULL;
        put(json, stream == STREAM_OUTPUT ? "output" : "error", json_text(escaped));
    }
    put(json, "uid", json_integer(job->uid));
    put(json, "detail", json_text(run ? run->detail : NULL));
    return json;
}

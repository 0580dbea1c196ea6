#include "replay/replay.h"

#include "base/agenda.h"
#include "formats/dependency.h"

#include <string.h>

#define PROGRESS_EVERY_JOBS 1024

/* The jobs with the ids `7_0`, `7_1` and so on are the tasks of array `7`. */
struct replay_array {
    int64_t id;                  /* that of its first task; 0 until one arrives */
    struct dependency_past past; /* of the tasks that have ended or were skipped */
};

/* Job N is record N - 1 of the workload. */
struct replay_job {
    int64_t due_s; /* when its run ends; TIME_NONE unless it runs */
    int64_t eligible_s;
    struct dependency_past past;
    struct replay_array *array; /* NULL unless it is a task and some job has a dependency */
    enum job_state outcome;
    bool new_work;
};

struct replay {
    struct policy *policy;
    const struct workload *workload;
    const struct replay_options *options;
    struct engine *engine;
    struct summary *summary;
    struct replay_job *jobs;
    int64_t arrived;
    int64_t over;
    struct agenda endings;
    GHashTable *jobs_by_name; /* the latest arrival of each id; NULL if no job has a dependency */
    GHashTable *arrays;       /* by name */
};

static const struct job_record *record_of(const struct replay *replay, int64_t job_id)
{
    return workload_at(replay->workload, (size_t)job_id - 1);
}

static void end_run_at(struct replay *replay, int64_t job_id, int64_t due_s)
{
    replay->jobs[job_id].due_s = due_s;
    agenda_add(&replay->endings, due_s, job_id, &replay->jobs[job_id]);
}

static enum job_state outcome_of(const struct job_record *record)
{
    switch (record->state) {
    case JOB_PENDING:
    case JOB_RUNNING:
    case JOB_REFUSED:
        return JOB_COMPLETED;
    case JOB_REQUEUED: /* and the file has no later run */
    case JOB_PREEMPTED:
        return JOB_CANCELLED;
    default:
        return record->state;
    }
}

static void begin_run(struct replay *replay, const struct action *action)
{
    const struct job_record *record = record_of(replay, action->job_id);
    const struct run *run = action->run;
    struct replay_job *job = &replay->jobs[action->job_id];
    job->past.start_s = run->start_s;
    if (replay->options->estimates)
        estimate_check_note_start(replay->options->estimates, action->job_id, run->start_s);
    job->outcome = record->runtime_s > run->time_limit_s ? JOB_TIMEOUT : outcome_of(record);
    end_run_at(replay, action->job_id, run->start_s + MIN(record->runtime_s, run->time_limit_s));
}

static void note_end(struct replay *replay, const struct action *action)
{
    struct replay_job *job = &replay->jobs[action->job_id];
    if (replay->options->schedule)
        schedule_add(replay->options->schedule, action, job->eligible_s);
    if (replay->options->outcomes)
        outcomes_add(replay->options->outcomes, action, record_of(replay, action->job_id)->submit_s,
                     job->new_work);
    if (action->kind == ACTION_END && action->ending.requeued)
        return;
    job->past.ended = true;
    job->past.failed = action->kind == ACTION_REFUSE || action->state != JOB_COMPLETED;
    if (!action->run)
        job->past.start_s = action->time_s;
    if (job->array)
        dependency_past_merge(&job->array->past, &job->past);
    if (replay->options->feedback)
        feedback_note_end(replay->options->feedback, (size_t)action->job_id - 1, action->time_s);
    if (++replay->over % PROGRESS_EVERY_JOBS == 0 && replay->options->progress)
        replay->options->progress(replay->options->context, replay->over,
                                  replay->workload->records->len);
}

static void carry_out(struct replay *replay, const struct action *action)
{
    const struct replay_job *job = &replay->jobs[action->job_id];
    summary_observe(replay->summary, action,
                    action->job_id ? record_of(replay, action->job_id) : NULL, job->new_work);
    if (action->kind == ACTION_START)
        begin_run(replay, action);
    else if (action->kind == ACTION_STOP && action->time_s + action->grace_s < job->due_s)
        end_run_at(replay, action->job_id, action->time_s + action->grace_s);
    else if (action->kind == ACTION_END || action->kind == ACTION_REFUSE)
        note_end(replay, action);
}

/* When each job that these actions start became eligible, which only a schedule shows. */
static void note_eligibility(struct replay *replay, const struct action_list *actions)
{
    for (size_t i = 0; replay->options->schedule && i < actions->count; i++) {
        const struct action *action = &actions->items[i];
        struct job_view view;
        if (action->kind == ACTION_START && engine_view_job(replay->engine, action->job_id, &view))
            replay->jobs[action->job_id].eligible_s = view.progress.eligible_s;
    }
}

static bool step(struct replay *replay, const struct event *event, bool *refused, GError **error)
{
    struct action_list actions;
    if (!engine_step(replay->engine, event, &actions, error))
        return false;
    note_eligibility(replay, &actions);
    for (size_t i = 0; i < actions.count; i++) {
        carry_out(replay, &actions.items[i]);
        if (refused && actions.items[i].kind == ACTION_REFUSE)
            *refused = true;
    }
    return true;
}

/* `_3` for `7_3`; NULL if the id is not a task's. */
static const char *task_suffix(const char *id)
{
    const char *suffix = strrchr(id, '_');
    return suffix && (g_ascii_isdigit(suffix[1]) || suffix[1] == '[') ? suffix : NULL;
}

static struct replay_array *array_of(const struct replay *replay, const char *id)
{
    const char *suffix = task_suffix(id);
    if (!suffix)
        return NULL;
    g_autofree char *name = g_strndup(id, (size_t)(suffix - id));
    struct replay_array *array = g_hash_table_lookup(replay->arrays, name);
    if (!array) {
        array = g_new0(struct replay_array, 1);
        g_hash_table_insert(replay->arrays, g_steal_pointer(&name), array);
    }
    return array;
}

static void fail_skipped_task(void *id, void *unused G_GNUC_UNUSED, void *replay)
{
    struct replay_array *array = array_of(replay, id);
    if (array)
        array->past = (struct dependency_past){.ended = true, .failed = true};
}

static struct dependency resolve(const struct replay *replay, const struct dependency_term *term,
                                 const char *own_id)
{
    struct dependency dependency = {.kind = term->kind, .delay_s = term->delay_s};
    if (!term->target)
        return dependency;
    /* Unless both sides are arrays, `aftercorr` is `afterok`. */
    bool follows_task = term->corresponding && g_hash_table_contains(replay->arrays, term->target);
    g_autofree char *target =
        g_strconcat(term->target, follows_task ? task_suffix(own_id) : NULL, NULL);
    const struct replay_job *parent = g_hash_table_lookup(replay->jobs_by_name, target);
    const struct replay_array *array = g_hash_table_lookup(replay->arrays, target);
    /* No job has the id 0, so the engine refuses it unless it is said to have ended. */
    if (parent) {
        dependency.target_id = parent - replay->jobs;
        dependency.past = parent->past.ended ? parent->past : dependency.past;
    } else if (array) {
        dependency.target_id = array->id;
        dependency.whole_array = array->id != 0;
        dependency.past = array->past;
    } else if (g_hash_table_contains(replay->workload->dropped_ids, target)) {
        dependency.past = (struct dependency_past){.ended = true, .failed = true};
    }
    return dependency;
}

/* Returns the array that the request now points to. Free with g_free. */
static struct dependency *add_dependencies(const struct replay *replay,
                                           const struct job_record *record,
                                           struct job_request *request)
{
    g_autoptr(DependencyList) list =
        record->dependency ? dependency_parse(record->dependency, NULL) : NULL;
    if (!list)
        return NULL;
    struct dependency *dependencies = g_new(struct dependency, list->count);
    for (int32_t i = 0; i < list->count; i++)
        dependencies[i] = resolve(replay, &list->terms[i], record->id);
    request->dependencies = dependencies;
    request->dependency_count = list->count;
    request->any_dependency_suffices = list->any_suffices;
    return dependencies;
}

static struct job_request request_of(const struct replay *replay, const struct job_record *record)
{
    struct job_request request = workload_request(record, replay->policy);
    request.known_runtime_s = MAX(1, record->runtime_s);
    if (record->time_limit_s)
        request.known_runtime_s = MIN(request.known_runtime_s, record->time_limit_s);
    request.no_requeue = record->state == JOB_NODE_FAIL; /* or it would fail for ever */
    return request;
}

static bool submit_next(struct replay *replay, GError **error)
{
    if (replay->options->feedback)
        feedback_arrive(replay->options->feedback);
    int64_t job_id = ++replay->arrived;
    const struct job_record *record = record_of(replay, job_id);
    struct replay_job *job = &replay->jobs[job_id];
    *job = (struct replay_job){.due_s = TIME_NONE, .eligible_s = TIME_NONE};
    struct job_request request = request_of(replay, record);
    job->array = replay->jobs_by_name ? array_of(replay, record->id) : NULL;
    if (job->array)
        request.array_id = job->array->id = job->array->id ? job->array->id : job_id;
    G_GNUC_UNUSED g_autofree struct dependency *dependencies =
        add_dependencies(replay, record, &request);
    struct event event = {
        .kind = EVENT_SUBMIT, .time_s = record->submit_s, .job_id = job_id, .request = &request};
    bool refused = false;
    if (!step(replay, &event, &refused, error))
        return false;
    if (replay->jobs_by_name)
        g_hash_table_insert(replay->jobs_by_name, (char *)record->id, job);

    const char *account = record->account;
    if (!refused)
        job->new_work =
            summary_admit(replay->summary, record->submit_s,
                          account ? account : engine_job_account(replay->engine, job_id));
    return true;
}

/* An entry goes stale when its run is stopped early. */
static int64_t next_ending_s(struct replay *replay)
{
    struct agenda_entry stale;
    while (replay->endings.count) {
        const struct agenda_entry *first = &replay->endings.entries[0];
        if (((const struct replay_job *)first->item)->due_s == first->time_s)
            return first->time_s;
        agenda_take(&replay->endings, TIME_NEVER, &stale);
    }
    return TIME_NEVER;
}

static int64_t next_arrival_s(const struct replay *replay)
{
    if (replay->options->feedback)
        return feedback_next_arrival_s(replay->options->feedback);
    return replay->arrived < replay->workload->records->len
               ? record_of(replay, replay->arrived + 1)->submit_s
               : TIME_NEVER;
}

static bool run_instant(struct replay *replay, int64_t now_s, GError **error)
{
    struct agenda_entry entry;
    while (next_ending_s(replay) <= now_s && agenda_take(&replay->endings, now_s, &entry)) {
        struct replay_job *job = entry.item;
        job->due_s = TIME_NONE;
        struct event finish = {.kind = EVENT_FINISH,
                               .time_s = now_s,
                               .job_id = entry.tie,
                               .outcome = job->outcome,
                               .end_s = now_s};
        if (!step(replay, &finish, NULL, error))
            return false;
    }
    while (next_arrival_s(replay) <= now_s)
        if (!submit_next(replay, error))
            return false;
    if (!step(replay, &(struct event){.kind = EVENT_TICK, .time_s = now_s}, NULL, error))
        return false;
    if (replay->options->estimates)
        estimate_check_ask(replay->options->estimates, replay->engine, replay->arrived);
    return true;
}

static bool run_to_the_end(struct replay *replay, GError **error)
{
    int64_t now_s = next_arrival_s(replay);
    while (now_s < TIME_NEVER) {
        if (!run_instant(replay, now_s, error))
            return false;
        /* With no job about, the next arrival catches up; after the last, idle time is still due.
         */
        bool between_jobs = replay->over == replay->arrived && next_arrival_s(replay) < TIME_NEVER;
        int64_t wake_s = between_jobs ? TIME_NEVER : engine_wake_s(replay->engine);
        int64_t ending_s = next_ending_s(replay);
        if (replay->options->feedback &&
            MIN(MIN(ending_s, wake_s), next_arrival_s(replay)) >= TIME_NEVER)
            feedback_give_up(replay->options->feedback, now_s);
        now_s = MIN(MIN(ending_s, next_arrival_s(replay)), MAX(wake_s, now_s + 1));
    }
    return true;
}

static void list_pending(const struct replay *replay)
{
    struct job_view view;
    for (int64_t job_id = 1; replay->options->schedule && job_id <= replay->arrived; job_id++)
        if (!replay->jobs[job_id].past.ended && engine_view_job(replay->engine, job_id, &view))
            schedule_add_pending(replay->options->schedule, &view);
}

static bool has_dependencies(const struct workload *workload)
{
    for (guint i = 0; i < workload->records->len; i++)
        if (workload_at(workload, i)->dependency)
            return true;
    return false;
}

struct summary *replay_run(struct policy *policy, const struct workload *workload,
                           const struct replay_options *options, GError **error)
{
    guint count = workload->records->len;
    struct bank *bank = bank_new();
    struct replay replay = {
        .policy = policy,
        .workload = workload,
        .options = options,
        .engine = engine_new(policy, bank, count ? workload_at(workload, 0)->submit_s : 0),
        .summary = summary_new(policy, workload->skipped, workload->malformed),
        .jobs = g_new0(struct replay_job, (size_t)count + 1),
        .jobs_by_name =
            has_dependencies(workload) ? g_hash_table_new(g_str_hash, g_str_equal) : NULL,
        .arrays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (replay.jobs_by_name)
        g_hash_table_foreach(workload->dropped_ids, fail_skipped_task, &replay);
    if (run_to_the_end(&replay, error)) {
        list_pending(&replay);
        summary_close(replay.summary, bank, engine_now_s(replay.engine), count - replay.over);
    } else {
        g_clear_pointer(&replay.summary, summary_free);
    }
    engine_free(replay.engine);
    bank_free(bank);
    agenda_release(&replay.endings);
    g_clear_pointer(&replay.jobs_by_name, g_hash_table_unref);
    g_hash_table_unref(replay.arrays);
    g_free(replay.jobs);
    return replay.summary;
}

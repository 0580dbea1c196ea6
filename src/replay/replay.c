#include "replay/replay.h"

#include "base/min_heap.h"
#include "replay/lineage.h"
#include "replay/outage_feed.h"

#include <string.h>

#define PROGRESS_EVERY_JOBS 1024

/* Job N is record N - 1 of the workload. */
struct replay_job {
    int64_t due_s; /* when its run ends; TIME_NONE unless it runs */
    int64_t eligible_s;
    int64_t done_s; /* in earlier runs, where its work is cut into several */
    struct summary_mark mark;
    enum job_state outcome;
    uint16_t requeues; /* of the history, repeated so far */
    bool is_over;
    bool may_continue; /* its limit is not its own */
    bool will_continue;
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
    int64_t judged_about; /* such jobs that have arrived, and are not over */
    double error_s;       /* of the waits of the jobs that are over, if the options bound it */
    struct min_heap endings;
    struct min_heap imported_ends; /* of imported jobs that were refused */
    struct lineage *lineage;       /* or NULL */
    GHashTable *node_answers;      /* of needs_more_nodes, by what jobs have in common */
    struct outage_feed *outages;
    GArray *time_bounds_s;
    size_t site_events;   /* those applied so far */
    int64_t site_event_s; /* when the next is due */
};

static const struct workload_job *record_of(const struct replay *replay, int64_t job_id)
{
    return workload_at(replay->workload, (size_t)job_id - 1);
}

static size_t origin_of(const struct replay *replay, int64_t job_id)
{
    const struct feedback *feedback = replay->options->feedback;
    return feedback ? feedback_origin(feedback, (size_t)job_id - 1) : (size_t)job_id - 1;
}

static bool is_in_window(const struct replay *replay, int64_t job_id)
{
    const struct window *window = replay->options->judged;
    return !window || (origin_of(replay, job_id) >= window->jobs.first &&
                       origin_of(replay, job_id) < window->jobs.end);
}

static bool is_judged(const struct replay *replay, int64_t job_id)
{
    return replay->jobs[job_id].mark.is_judged;
}

static void end_run_at(struct replay *replay, int64_t job_id, int64_t due_s)
{
    replay->jobs[job_id].due_s = due_s;
    min_heap_add(&replay->endings, due_s, job_id, &replay->jobs[job_id]);
}

static enum job_state outcome_of(const struct workload_job *record)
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

/* The job's run of this number in the history, if mete cut it short; else NULL. */
static const struct workload_job *requeue_of(const struct replay *replay, int64_t job_id)
{
    const struct workload_job *record = record_of(replay, job_id);
    guint done = replay->jobs[job_id].requeues;
    const struct requeue *requeue = record->common->from_mete && done < REQUEUES_MAX
                                        ? workload_requeue(replay->workload, record, done)
                                        : NULL;
    return requeue ? &requeue->run : NULL;
}

/* Another scheduler let it run past this same limit, for its grace or by a later extension. */
static bool did_overrun(const struct workload_job *job, const struct run *run)
{
    return job->start_s >= FIRST_REAL_DATE_S && run->time_limit_s == job->time_limit_s &&
           !job->common->from_swf && !job->common->from_mete;
}

/* How long the next run of a job takes whose limit is not its own. */
static int64_t next_piece_s(struct replay *replay, const struct action *action)
{
    const struct workload_job *record = record_of(replay, action->job_id);
    struct replay_job *job = &replay->jobs[action->job_id];
    int64_t work_s =
        record->time_limit_s ? MIN(record->runtime_s, record->time_limit_s) : record->runtime_s;
    work_s -= job->done_s;
    job->will_continue = work_s > action->run->time_limit_s;
    if (!job->will_continue)
        return work_s;
    job->outcome = JOB_REQUEUED;
    return time_piece_s(work_s, action->run->time_limit_s);
}

static void begin_run(struct replay *replay, const struct action *action)
{
    const struct workload_job *record = record_of(replay, action->job_id);
    const struct run *run = action->run;
    struct replay_job *job = &replay->jobs[action->job_id];
    if (job->done_s == 0)
        job->eligible_s = action->eligible_s;
    if (replay->lineage)
        lineage_note_start(replay->lineage, action->job_id, run->start_s);
    if (replay->options->estimates)
        estimate_check_note_start(replay->options->estimates, action->job_id, run->start_s);
    const struct workload_job *requeue = requeue_of(replay, action->job_id);
    int64_t runtime_s = record->runtime_s;
    job->outcome = outcome_of(record);
    if (requeue && requeue->state == JOB_PREEMPTED) {
        /* Eviction is the policy's to repeat. The run had not ended by then, however short the
         * last one was. */
        runtime_s = MAX(runtime_s, MIN(requeue->runtime_s + 1, run->time_limit_s));
    } else if (requeue) {
        runtime_s = MIN(requeue->runtime_s, run->time_limit_s);
        job->outcome = requeue->state;
    } else if (job->may_continue) {
        runtime_s = next_piece_s(replay, action);
    }
    if (runtime_s > run->time_limit_s && !did_overrun(record, run)) {
        job->outcome = JOB_TIMEOUT;
        runtime_s = run->time_limit_s;
    }
    end_run_at(replay, action->job_id, run->start_s + runtime_s);
}

/* A run takes all of its grace, unless the history shows it leaving sooner. */
static void stop_run(struct replay *replay, const struct action *action)
{
    const struct workload_job *requeue = requeue_of(replay, action->job_id);
    int64_t due_s = action->time_s + action->grace_s;
    if (requeue && action->run->start_s + requeue->runtime_s >= action->time_s)
        due_s = MIN(due_s, action->run->start_s + requeue->runtime_s);
    if (due_s < replay->jobs[action->job_id].due_s)
        end_run_at(replay, action->job_id, due_s);
}

static void note_piece(struct replay *replay, const struct action *action)
{
    struct replay_job *job = &replay->jobs[action->job_id];
    if (is_judged(replay, action->job_id)) {
        replay->options->time_cuts->jobs_continued += job->done_s == 0;
        replay->options->time_cuts->further_runs++;
    }
    job->done_s += action->ending.end_s - action->run->start_s;
}

static void note_error(struct replay *replay, int64_t job_id)
{
    g_assert(replay->options->outcomes);
    const struct outcome *outcome = &replay->options->outcomes->jobs[origin_of(replay, job_id)];
    replay->error_s += outcome_error_s(outcome, record_of(replay, job_id));
}

static void note_end(struct replay *replay, const struct action *action,
                     const struct workload_job *record)
{
    struct replay_job *job = &replay->jobs[action->job_id];
    if (replay->options->schedule)
        schedule_add(replay->options->schedule, action, job->eligible_s);
    if (replay->options->outcomes)
        outcomes_add(replay->options->outcomes, origin_of(replay, action->job_id), action,
                     record->submit_s, job->mark.is_new_work);
    if (action->kind == ACTION_END && action->ending.requeued) {
        const struct workload_job *requeue = requeue_of(replay, action->job_id);
        job->requeues += requeue && requeue->state == action->state;
        if (job->will_continue && action->state == JOB_REQUEUED)
            note_piece(replay, action);
        return;
    }
    job->is_over = true;
    replay->judged_about -= job->mark.is_judged;
    if (replay->options->most_error_s > 0)
        note_error(replay, action->job_id);
    if (replay->options->waits && action->kind == ACTION_END && action->run &&
        is_judged(replay, action->job_id))
        wait_meter_note_job(replay->options->waits, action->job_id, record,
                            job->eligible_s + job->done_s, action->run->start_s);
    if (replay->lineage)
        lineage_note_end(replay->lineage, action);
    if (replay->options->feedback)
        feedback_note_end(replay->options->feedback, (size_t)action->job_id - 1, action->time_s);
    if (++replay->over % PROGRESS_EVERY_JOBS == 0 && replay->options->progress)
        replay->options->progress(replay->options->context, replay->over,
                                  replay->workload->records->len);
}

static void carry_out(struct replay *replay, const struct action *action)
{
    struct replay_job *job = &replay->jobs[action->job_id];
    const struct workload_job *record = action->job_id ? record_of(replay, action->job_id) : NULL;
    struct workload_job continued;
    if (record && job->done_s > 0) { /* its earlier runs are no part of its wait */
        continued = *record;
        continued.submit_s += job->done_s;
        record = &continued;
    }
    summary_observe(replay->summary, action, record, &job->mark);
    if (action->kind == ACTION_START)
        begin_run(replay, action);
    else if (action->kind == ACTION_STOP)
        stop_run(replay, action);
    else if (record && (action->kind == ACTION_END || action->kind == ACTION_REFUSE))
        note_end(replay, action, record);
}

static bool step(struct replay *replay, const struct event *event, bool *refused, GError **error)
{
    struct action_list actions;
    if (!engine_step(replay->engine, event, &actions, error))
        return false;
    for (size_t i = 0; i < actions.count; i++) {
        carry_out(replay, &actions.items[i]);
        if (refused && actions.items[i].kind == ACTION_REFUSE)
            *refused = true;
    }
    return true;
}

static struct job_request request_of(const struct replay *replay, const struct job_record *record)
{
    struct job_request request = workload_request(record, replay->policy);
    request.known_runtime_s = MAX(1, record->runtime_s);
    if (record->request.time_limit_s)
        request.known_runtime_s = MIN(request.known_runtime_s, record->request.time_limit_s);
    request.no_requeue |= record->state == JOB_NODE_FAIL; /* or it would fail for ever */
    return request;
}

static bool has_reservation(struct engine *engine, const char *name)
{
    g_autoptr(GArray) rows = engine_reservations(engine);
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(g_array_index(rows, struct reservation_row, i).reservation->name, name))
            return true;
    return false;
}

/* Whatever held a job back, be it a hold, a dependency or a throttle, ended when it became
 * eligible. Only a dependency that the replay knows is worked out anew. */
static void keep_to_eligibility(const struct workload_job *job, struct job_request *request)
{
    if (job->continues_run) {
        request->nice = -INT32_MAX; /* it never gave up its nodes */
        return;
    }
    if (request->dependency_count && !job->follows_run)
        return;
    int64_t eligible_s =
        job->start_s == TIME_NONE ? job->eligible_s : MIN(job->eligible_s, job->start_s);
    if (eligible_s > job->submit_s)
        request->begin_s = MAX(request->begin_s, eligible_s);
}

/* Whether the job fits only if it may take more nodes than its least count. */
static bool needs_more_nodes(const struct replay *replay, const struct workload_job *job,
                             struct job_request request)
{
    void *answer = NULL;
    if (g_hash_table_lookup_extended(replay->node_answers, job->common, NULL, &answer))
        return answer != NULL;
    struct quote quote;
    if (replay->options->time_cuts)
        request.time_limit_s = 1;
    bool is_refused = !engine_quote(replay->engine, &request, &quote, NULL);
    request.nodes = 0;
    bool needs = is_refused && engine_quote(replay->engine, &request, &quote, NULL);
    /* A refusal of both may be for this job's time limit alone. */
    if (needs || !is_refused)
        g_hash_table_insert(replay->node_answers, (void *)job->common, GINT_TO_POINTER(needs));
    return needs;
}

/* No scheduler shows a reservation that is over, but the job did run. */
static void make_up_for_gaps(const struct replay *replay, struct job_request *request)
{
    if (request->reservation && !has_reservation(replay->engine, request->reservation))
        request->reservation = NULL;
}

/* An imported run counted for fair-share, whatever the policy would have made of the job. */
static void await_imported_end(struct replay *replay, const struct job_record *record)
{
    if (record->imported_usage_rate > 0 && record->request.account)
        min_heap_add(&replay->imported_ends,
                     MAX(record->submit_s, record->start_s) + record->runtime_s, replay->arrived,
                     NULL);
}

static void drop_unknown_names(struct replay *replay, int64_t job_id, struct job_request *request)
{
    const char *partition = request->partition;
    bool lacks_partition =
        partition && !strchr(partition, ',') && !policy_partition(replay->policy, partition);
    bool lacks_qos = request->qos && !policy_qos(replay->policy, request->qos);
    request->partition = lacks_partition ? NULL : partition;
    request->qos = lacks_qos ? NULL : request->qos;
    replay->options->time_cuts->names_dropped +=
        (lacks_partition || lacks_qos) && is_judged(replay, job_id);
}

static void cut_time_limit(struct replay *replay, int64_t job_id, struct job_request *request)
{
    int64_t limit_s = time_cut_s(replay->time_bounds_s, replay->engine, *request);
    replay->jobs[job_id].may_continue = limit_s || !request->time_limit_s;
    if (!limit_s)
        return;
    request->time_limit_s = limit_s;
    replay->options->time_cuts->limits_cut += is_judged(replay, job_id);
}

static bool submit_next(struct replay *replay, GError **error)
{
    if (replay->options->feedback)
        feedback_arrive(replay->options->feedback);
    int64_t job_id = ++replay->arrived;
    if (job_id < replay->workload->records->len) {
        const struct workload_job *next = record_of(replay, job_id + 1);
        job_record_prefetch(next->common);
        __builtin_prefetch(next + 1);
    }
    const struct job_record whole = workload_job_record(record_of(replay, job_id));
    const struct job_record *record = &whole;
    struct replay_job *job = &replay->jobs[job_id];
    *job = (struct replay_job){.due_s = TIME_NONE, .eligible_s = TIME_NONE};
    job->mark.is_judged = is_in_window(replay, job_id);
    replay->judged_about += job->mark.is_judged;
    if (replay->options->waits && job->mark.is_judged)
        wait_meter_judge(replay->options->waits, job_id);
    struct job_request request = request_of(replay, record);
    if (record->from_mete || record->start_s != TIME_NONE)
        make_up_for_gaps(replay, &request);
    bool is_adjusted = replay->options->time_cuts && record->start_s != TIME_NONE;
    if (is_adjusted)
        drop_unknown_names(replay, job_id, &request);
    if (record->nodes_are_least && request.nodes &&
        needs_more_nodes(replay, record_of(replay, job_id), request))
        request.nodes = 0;
    G_GNUC_UNUSED g_autofree struct dependency *dependencies =
        replay->lineage ? lineage_add_job(replay->lineage, job_id, record, &request) : NULL;
    if (is_adjusted)
        cut_time_limit(replay, job_id, &request);
    keep_to_eligibility(record_of(replay, job_id), &request);
    struct event event = {
        .kind = EVENT_SUBMIT, .time_s = record->submit_s, .job_id = job_id, .request = &request};
    bool refused = false;
    if (!step(replay, &event, &refused, error))
        return false;

    if (refused) {
        await_imported_end(replay, record);
        return true;
    }
    const struct outcomes *outcomes = replay->options->outcomes;
    if (outcomes && outcomes->log)
        run_log_admit(outcomes->log, replay->engine, origin_of(replay, job_id),
                      record_of(replay, job_id)->common, &request);
    const char *account = record->request.account;
    summary_admit(replay->summary, record_of(replay, job_id), &job->mark,
                  account ? account : engine_job_account(replay->engine, job_id));
    return true;
}

/* An entry goes stale when its run is stopped early. */
static int64_t next_ending_s(struct replay *replay)
{
    struct min_heap_entry stale;
    while (replay->endings.count) {
        const struct min_heap_entry *first = &replay->endings.entries[0];
        if (((const struct replay_job *)first->item)->due_s == first->time_s)
            return first->time_s;
        min_heap_take(&replay->endings, TIME_NEVER, &stale);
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

/* One that this policy has no account or node for changes nothing. */
static void apply_site_events(struct replay *replay, int64_t now_s)
{
    const struct site_history *site = &replay->workload->site;
    replay->site_event_s = TIME_NEVER;
    for (; replay->site_events < site->event_count; replay->site_events++) {
        const struct event *event = &site->events[replay->site_events];
        if (event->time_s > now_s) {
            replay->site_event_s = event->time_s;
            return;
        }
        step(replay, event, NULL, NULL);
    }
}

/* The scheduler makes a pass after each submission, though its clock counts whole seconds. */
static bool ends_a_submission(const struct replay *replay)
{
    const struct workload_job *record = record_of(replay, replay->arrived);
    if (!record->common->from_mete || replay->options->feedback ||
        replay->arrived == replay->workload->records->len)
        return false;
    size_t length = strcspn(record->id, "_");
    return strncmp(record->id, record_of(replay, replay->arrived + 1)->id, length + 1) != 0;
}

static void add_imported_usage(struct replay *replay, int64_t now_s)
{
    for (struct min_heap_entry entry; min_heap_take(&replay->imported_ends, now_s, &entry);) {
        const struct workload_job *job = record_of(replay, entry.tie);
        const struct job_record *common = job->common;
        struct usage_record usage = {common->request.account, common->request.user,
                                     entry.time_s - job->runtime_s, entry.time_s,
                                     common->imported_usage_rate};
        step(replay, &(struct event){EVENT_PAST_USAGE, now_s, .usage = &usage}, NULL, NULL);
    }
}

static bool run_instant(struct replay *replay, int64_t now_s, GError **error)
{
    if (replay->site_event_s <= now_s)
        apply_site_events(replay, now_s);
    for (struct event event; outage_feed_take(replay->outages, now_s, &event);) {
        /* Any change of reservations drops all that are over. */
        bool has_gone =
            event.kind == EVENT_UNRESERVE && !has_reservation(replay->engine, event.name);
        if (!has_gone && !step(replay, &event, NULL, error))
            return false;
    }
    if (replay->imported_ends.count)
        add_imported_usage(replay, now_s);
    struct min_heap_entry entry;
    while (next_ending_s(replay) <= now_s && min_heap_take(&replay->endings, now_s, &entry)) {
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
    while (next_arrival_s(replay) <= now_s) {
        if (!submit_next(replay, error))
            return false;
        if (ends_a_submission(replay))
            break;
    }
    if (!step(replay, &(struct event){.kind = EVENT_TICK, .time_s = now_s}, NULL, error))
        return false;
    if (replay->options->estimates)
        estimate_check_ask(replay->options->estimates, replay->engine, replay->arrived);
    return true;
}

static bool run_to_the_end(struct replay *replay, GError **error)
{
    int64_t now_s = next_arrival_s(replay);
    while (now_s < TIME_NEVER && replay->error_s <= replay->options->most_error_s) {
        if (!run_instant(replay, now_s, error))
            return false;
        /* With no job about, the next arrival catches up; after the last, idle time is still due.
         */
        bool between_jobs = replay->over == replay->arrived && next_arrival_s(replay) < TIME_NEVER;
        int64_t wake_s = between_jobs ? TIME_NEVER : engine_wake_s(replay->engine);
        if (replay->over < replay->arrived)
            wake_s = MIN(wake_s, MIN(replay->site_event_s, outage_feed_next_s(replay->outages)));
        int64_t ending_s = next_ending_s(replay);
        if (replay->options->feedback &&
            MIN(MIN(ending_s, wake_s), next_arrival_s(replay)) >= TIME_NEVER)
            feedback_give_up(replay->options->feedback, now_s);
        int64_t next_s = MIN(MIN(ending_s, next_arrival_s(replay)), MAX(wake_s, now_s + 1));
        if (replay->options->waits && next_s < TIME_NEVER &&
            (replay->judged_about || !replay->options->judged))
            wait_meter_read(replay->options->waits, replay->engine, next_s,
                            outage_feed_is_to_blame(replay->outages, now_s));
        now_s = next_s;
    }
    return true;
}

static void add_pending(void *schedule, const struct job_view *view)
{
    schedule_add_pending(schedule, view);
}

static void list_pending(const struct replay *replay)
{
    if (replay->options->schedule)
        engine_each_job(replay->engine, true, add_pending, replay->options->schedule);
}

static int64_t count_pending(const struct replay *replay)
{
    int64_t count = 0;
    for (int64_t job_id = 1; job_id <= replay->workload->records->len; job_id++)
        count += !replay->jobs[job_id].is_over && !record_of(replay, job_id)->is_extra_run &&
                 is_judged(replay, job_id);
    return count;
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
        .summary =
            summary_new(policy, workload, options->judged ? options->judged->time : ALL_TIME),
        .jobs = g_new0(struct replay_job, (size_t)count + 1),
        .lineage = lineage_new(workload),
        .node_answers = g_hash_table_new(NULL, NULL),
        .outages = outage_feed_new(policy, workload),
        .time_bounds_s = time_bounds_of(policy),
        .site_event_s = TIME_NONE,
    };
    engine_forgo_shares(replay.engine);
    if (options->estimates)
        engine_learn_run_times(replay.engine);
    if (options->skips_near_misses)
        engine_forgo_promises(replay.engine);
    if (run_to_the_end(&replay, error)) {
        list_pending(&replay);
        summary_close(replay.summary, bank, engine_now_s(replay.engine), count_pending(&replay));
    } else {
        g_clear_pointer(&replay.summary, summary_free);
    }
    engine_free(replay.engine);
    bank_free(bank);
    min_heap_release(&replay.endings);
    min_heap_release(&replay.imported_ends);
    lineage_free(replay.lineage);
    outage_feed_free(replay.outages);
    g_array_unref(replay.time_bounds_s);
    g_hash_table_unref(replay.node_answers);
    g_free(replay.jobs);
    return replay.summary;
}

#include "engine/lifecycle/jobs.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/lines.h"
#include "engine/lifecycle/memory.h"
#include "engine/lifecycle/runs.h"
#include "engine/queue/fit_group.h"

#include <inttypes.h>

static void set_job_class(struct job *job, struct job_class *job_class)
{
    job->job_class = job_class;
    if (job_class)
        limits_count_queued(job_class->applicant->counters, +1);
}

static void leave_job_class(struct engine *engine, struct job *job)
{
    lines_leave(engine, job);
    if (job->job_class) {
        limits_count_queued(job->job_class->applicant->counters, -1);
        pointers_add(&engine->spent_job_classes, g_steal_pointer(&job->job_class));
    }
}

static void set_eligible(struct engine *engine, struct job *job, bool eligible)
{
    bool has_changed = eligible != (job->progress.eligible_s != TIME_NONE);
    if (has_changed) {
        job->progress.eligible_s = eligible ? engine->now_s : TIME_NONE;
        engine_act(engine, ACTION_PROGRESS, job);
    }
    if (!eligible)
        lines_leave(engine, job);
    else if (job->job_class && !job->class_queue)
        lines_join(engine, job, has_changed);
}

/* False once the job could not end in time. Until then it is reviewed again at that moment. */
static bool can_meet_deadline(struct engine *engine, const struct job *job)
{
    if (!job->details->request->deadline_s)
        return true;
    int64_t limit_s = job->job_class ? job->job_class->time_limit_s : 0;
    int64_t too_late_s =
        job->details->request->deadline_s - (limit_s < TIME_NEVER ? limit_s : 0) + 1;
    if (too_late_s > engine->now_s)
        min_heap_add(&engine->timers, too_late_s, job->id, NULL);
    return too_late_s > engine->now_s;
}

/* Puts a waiting job in the queue, or takes it out, or cancels it, as things now stand. */
static void review(struct engine *engine, struct job *job, int32_t changed_term)
{
    enum outlook outlook = dependencies_outlook(engine, job, changed_term);
    if (outlook == OUTLOOK_LOST) {
        jobs_cancel_waiting(engine, job, REASON_DEPENDENCY_NEVER_SATISFIED,
                            "its dependency can no longer be met");
        return;
    }
    if (!can_meet_deadline(engine, job)) {
        jobs_cancel_waiting(engine, job, REASON_NONE, "it could no longer end by its deadline");
        return;
    }
    if (!job->dependencies_met && outlook == OUTLOOK_MET &&
        job->details->request->dependency_count > 0)
        engine_act_remember(engine, job);
    job->dependencies_met = outlook == OUTLOOK_MET;
    bool free_to_go = job->dependencies_met && !job->progress.held;
    bool too_early =
        job->details->request->begin_s > engine->now_s && job->details->request->begin_s != 0;
    if (free_to_go && too_early)
        min_heap_add(&engine->timers, job->details->request->begin_s, job->id, NULL);
    set_eligible(engine, job, free_to_go && !too_early);
}

bool jobs_review(struct engine *engine)
{
    /* A list rather than recursion, since one cancellation can run down a chain of any length. */
    guint done = 0;
    for (; done < engine->reviews->len; done++) {
        struct waiter waiter = g_array_index(engine->reviews, struct waiter, done);
        struct job *job = engine_job(engine, waiter.job_id);
        if (job && !job->running)
            review(engine, job, waiter.term);
    }
    if (done > 0)
        g_array_set_size(engine->reviews, 0);
    return done > 0;
}

void jobs_advance(struct engine *engine, int64_t time_s)
{
    struct min_heap_entry timer;
    while (min_heap_take(&engine->timers, time_s, &timer)) {
        struct job *job = engine_job(engine, timer.tie);
        engine->now_s = MAX(engine->now_s, timer.time_s);
        if (job && !job->running)
            review(engine, job, ALL_DEPENDENCIES);
    }
    engine->now_s = MAX(engine->now_s, time_s);
}

static bool check_funds(const struct engine *engine, const struct job_class *job_class,
                        struct refusal *refusal)
{
    const struct applicant *applicant = job_class->applicant;
    if (applicant->partition->payment != PAYMENT_PREPAID)
        return true;
    micro_units cost = job_class_cost_at_limit(job_class);
    struct funds funds = bank_funds(engine->bank, applicant->payer);
    if (cost == 0 || (cost < MICRO_UNITS_MAX && cost - funds.credit_limit <= funds.balance))
        return true;
    return refuse(refusal, REASON_FUNDS,
                  "the job would cost %s units at its time limit; ask for less time, or add funds "
                  "to account `%s`",
                  units_format(cost).text, applicant->payer);
}

static bool check_queue_room(const struct job_class *job_class, struct refusal *refusal)
{
    struct limit_violation violation;
    if (!limits_queue_is_full(job_class->applicant->counters, &violation))
        return true;
    g_autofree char *cap = violation_describe_cap(&violation);
    return refuse(refusal, REASON_LIMIT, "%s; submit again when one has started", cap);
}

struct job_class *jobs_accept_request(struct engine *engine, int64_t job_id,
                                      const struct job_request *request, struct refusal *refusal)
{
    struct job_class *job_class = job_class_admit(engine, request, refusal);
    if (job_class && check_funds(engine, job_class, refusal) &&
        check_queue_room(job_class, refusal) &&
        dependencies_check(engine, job_id, request, refusal))
        return job_class;
    job_class_unref(engine, job_class);
    return NULL;
}

static bool check_new_job(const struct engine *engine, const struct event *event, GError **error)
{
    if (engine_job(engine, event->job_id))
        return failure(error, "there is already a job %" PRId64, event->job_id);
    if (!event->request->user)
        return failure(error, "job %" PRId64 " has no user", event->job_id);
    return true;
}

static struct job *add_job(struct engine *engine, const struct event *event,
                           struct job_progress progress, struct job_class *job_class)
{
    struct job *job = job_new(event->job_id, event->request, job_class != NULL);
    job->progress = progress;
    job->dependencies_met = progress.run_count > 0 || progress.eligible_s != TIME_NONE;
    set_job_class(job, job_class);
    engine->last_arrival = MAX(engine->last_arrival, job->arrival);
    job_table_add(&engine->jobs, job);

    int64_t last_start_s = progress.run_count > 0 ? progress.submit_s : TIME_NONE;
    if (event->kind == EVENT_RESTORE && event->run)
        last_start_s = event->run->start_s;
    dependencies_join_array(engine, job, event->request->array_id, last_start_s);
    if (last_start_s != TIME_NONE)
        job_own_details(job)->last_start_s = last_start_s;
    dependencies_link(engine, job);
    return job;
}

bool jobs_submit(struct engine *engine, const struct event *event, GError **error)
{
    if (!check_new_job(engine, event, error))
        return false;
    struct refusal refusal = {0};
    struct job_class *job_class =
        jobs_accept_request(engine, event->job_id, event->request, &refusal);
    if (!job_class) {
        struct action *action = engine_act(engine, ACTION_REFUSE, NULL);
        action->job_id = event->job_id;
        action->state = JOB_REFUSED;
        action->reason = refusal.reason;
        action->detail = refusal.detail;
        action->subject = refusal.subject;
        pointers_add(&engine->spent_blocks, refusal.detail);
        return true;
    }
    struct job_progress progress = {engine->now_s, TIME_NONE, event->held};
    if (event->progress) {
        progress.submit_s = MIN(event->progress->submit_s, engine->now_s);
        progress.eligible_s = MIN(event->progress->eligible_s, engine->now_s);
        progress.run_count = event->progress->run_count;
    }
    struct job *job = add_job(engine, event, progress, job_class);
    review(engine, job, ALL_DEPENDENCIES);
    return true;
}

void jobs_wait_again(struct engine *engine, struct job *job)
{
    job->progress.stop_as = JOB_PENDING;
    struct refusal refusal = {0};
    set_job_class(job, job_class_admit(engine, job->details->request, &refusal));
    if (!job->job_class) {
        job_own_details(job)->refusal = g_memdup2(&refusal, sizeof refusal);
        struct action *action = engine_act(engine, ACTION_INADMISSIBLE, job);
        action->reason = refusal.reason;
        action->detail = refusal.detail;
    }
    review(engine, job, ALL_DEPENDENCIES);
}

/* A time that the job waited for may have come while no engine was there to see it. */
static void catch_up_on_eligibility(struct engine *engine, struct job *job)
{
    if (job->progress.held || job->progress.eligible_s != TIME_NONE)
        return;
    int64_t due_s = dependencies_due_s(engine, job);
    due_s = job->details->request->begin_s ? MAX(due_s, job->details->request->begin_s) : due_s;
    if (due_s < job->progress.submit_s || due_s > engine->now_s)
        return;
    job->progress.eligible_s = due_s;
    engine_act(engine, ACTION_PROGRESS, job);
}

bool jobs_restore(struct engine *engine, const struct event *event, GError **error)
{
    struct job_progress progress = *event->progress;
    struct job_memory memory = event->memory ? *event->memory : (struct job_memory){0};
    struct placement placement = {0};
    if (!check_new_job(engine, event, error) ||
        ((event->run || memory.booked_s) &&
         !placement_from_text(engine->policy, event->placement, &placement, error)))
        return false;
    progress.eligible_s = MIN(progress.eligible_s, engine->now_s);
    if (event->run)
        progress.run_count = MAX(progress.run_count, MAX(event->run->number, 1));
    struct job *job = add_job(engine, event, progress, NULL);
    memory_restore_history(engine, job, &memory);
    if (event->run) {
        runs_adopt(engine, job, event->run, placement, &memory);
        return true;
    }
    catch_up_on_eligibility(engine, job);
    jobs_wait_again(engine, job);
    job = engine_job(engine, event->job_id); /* it is gone if its dependency has failed */
    if (job)
        job_drop_details(job);
    if (job && memory.booked_s)
        memory_restore_booking(engine, job, &memory, placement);
    else
        g_free(placement.shares);
    return true;
}

/* An action may still point to its text. */
static void drop_refusal(struct engine *engine, struct job_details *details)
{
    if (details->refusal)
        pointers_add(&engine->spent_blocks, details->refusal->detail);
    g_clear_pointer(&details->refusal, g_free);
}

void jobs_replace_request(struct engine *engine, struct job *job, const struct job_request *request)
{
    struct job_details *details = job_own_details(job);
    leave_job_class(engine, job);
    dependencies_unlink(engine, job);
    pointers_add(&engine->spent_blocks, (void *)details->request);
    drop_refusal(engine, details);
    details->request = job_request_copy(request);
    job->dependencies_met = false;
    details->passed_delays = 0;
    job->promised_s = TIME_NEVER;
    dependencies_link(engine, job);
}

static bool asks_for_more(const struct job_class *new_class, const struct job_class *old_class)
{
    const struct amounts *new = &new_class->fit_group->amounts;
    const struct amounts *old = &old_class->fit_group->amounts;
    return new_class->time_limit_s > old_class->time_limit_s || new->cpus > old->cpus ||
           new->memory_mib > old->memory_mib || new->gpus > old->gpus ||
           new->shards > old->shards || new->nodes > old->nodes || new->billing > old->billing;
}

/* With `nice` a job could be parked until it is overdue, and then start whenever its owner likes.
 */
static bool is_unparked(const struct engine *engine, const struct job_class *new_class,
                        const struct job_class *old_class)
{
    int32_t old_nice = old_class->applicant->nice;
    return engine->policy->priority.weights[FACTOR_URGENCY] != 0 && old_nice > 0 &&
           new_class->applicant->nice < old_nice;
}

bool jobs_update(struct engine *engine, struct job *job, const struct job_request *request,
                 GError **error)
{
    if (job->running)
        return failure(error, "job %" PRId64 " is running; only a waiting job can be changed",
                       job->id);
    if (request->array_id != job_request_of(job).array_id ||
        g_strcmp0(request->user, job_user(job)))
        return failure(error, "job %" PRId64 " cannot change its user or array", job->id);

    /* The job must not count against itself as a queued job. */
    const GPtrArray *counters = job->job_class ? job->job_class->applicant->counters : NULL;
    struct refusal refusal = {0};
    limits_count_queued(counters, -1);
    struct job_class *job_class = jobs_accept_request(engine, job->id, request, &refusal);
    limits_count_queued(counters, +1);
    if (!job_class)
        return refusal_to_error(&refusal, error);
    g_free(refusal.detail);

    /* Or a small job could wait in the place of a large one. */
    const struct job_class *old_class = job->job_class;
    bool goes_back = old_class && (asks_for_more(job_class, old_class) ||
                                   is_unparked(engine, job_class, old_class));
    jobs_replace_request(engine, job, request);
    if (goes_back)
        lines_send_to_back(engine, job);
    set_job_class(job, job_class);
    lines_note_update(engine, job, old_class);
    engine_act(engine, ACTION_PROGRESS, job);
    review(engine, job, ALL_DEPENDENCIES);
    return true;
}

void jobs_hold(struct engine *engine, struct job *job, bool held)
{
    job->progress.held = held;
    job->promised_s = held ? TIME_NEVER : job->promised_s;
    engine_act(engine, ACTION_PROGRESS, job);
    if (!job->running)
        review(engine, job, ALL_DEPENDENCIES);
}

void jobs_cancel_waiting(struct engine *engine, struct job *job, enum reason reason,
                         const char *detail)
{
    job_own_details(job);
    struct action *action = engine_act(engine, ACTION_END, job);
    action->state = JOB_CANCELLED;
    action->reason = reason;
    action->detail = detail;
    action->ending.end_s = engine->now_s;
    leave_job_class(engine, job);
    jobs_forget(engine, job, JOB_CANCELLED);
}

void jobs_withdraw(struct engine *engine, struct job *job)
{
    g_assert(job->progress.run_count == 0 && !job->details->waiters &&
             !job->details->namesake_link);
    leave_job_class(engine, job);
    job_table_remove(&engine->jobs, job);
    engine->last_arrival_has_gone |= job->arrival == engine->last_arrival;
    dependencies_leave_array(engine, job);
    job_free(engine, job);
}

static void release_job(struct engine *engine, struct job *job)
{
    if (job->running) {
        g_free(job->running->allocation.placement.shares);
        g_free(job->running);
    }
    if (job->booking)
        allocation_release(job->booking);
    job_class_unref(engine, job->job_class);
    job_free_details(job);
}

void jobs_forget(struct engine *engine, struct job *job, enum job_state state)
{
    job_table_remove(&engine->jobs, job);
    engine->last_arrival_has_gone |= job->arrival == engine->last_arrival;
    dependencies_note_end(engine, job, state);
    struct job_details *details = job_own_details(job);
    pointers_add(&engine->spent_blocks, (void *)g_steal_pointer(&details->request));
    drop_refusal(engine, details);
    release_job(engine, job);
    pointers_add(&engine->spent_blocks, job); /* the request may borrow its name */
}

void job_free(struct engine *engine, struct job *job)
{
    release_job(engine, job);
    g_free(job);
}

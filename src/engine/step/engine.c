#include "engine/engine.h"

#include "engine/clocks/deferral.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/expected_ends.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/lines.h"
#include "engine/lifecycle/observed_run.h"
#include "engine/lifecycle/runs.h"
#include "engine/pass/pass.h"
#include "engine/pass/wake.h"
#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"
#include "engine/step/handover.h"
#include "engine/step/lifetime.h"
#include "engine/step/rebuild.h"

#include <inttypes.h>

static bool apply_to_running(struct engine *engine, struct job *job, const struct event *event,
                             GError **error)
{
    if (!job->running)
        return failure(error, "job %" PRId64 " is not running", job->id);
    if (event->kind == EVENT_NEW_LIMIT)
        return observed_run_set_limit(engine, job, event->run->time_limit_s, error);
    if (event->kind == EVENT_SUSPEND)
        return observed_run_suspend(engine, job, event->held, error);
    if (event->kind == EVENT_START_FAILED)
        runs_undo_start(engine, job);
    else if (event->kind == EVENT_REQUEUE)
        runs_stop(engine, job, JOB_REQUEUED, 0);
    else if (event->outcome > JOB_RUNNING && event->outcome < JOB_REFUSED)
        runs_finish(engine, job, event->outcome, event->end_s);
    else
        return failure(error, "a run cannot end as %s", job_state_name(event->outcome));
    return true;
}

static bool apply_to_job(struct engine *engine, const struct event *event, GError **error)
{
    struct job *job = engine_job(engine, event->job_id);
    if (!job)
        return failure(error, "job %" PRId64 " is neither waiting nor running", event->job_id);
    switch (event->kind) {
    case EVENT_UPDATE:
        return jobs_update(engine, job, event->request, error);
    case EVENT_SEEN_RUNNING:
        return observed_run_apply(engine, job, event, error);
    case EVENT_HOLD:
        jobs_hold(engine, job, event->held);
        return true;
    case EVENT_CANCEL:
        if (job->running)
            runs_stop(engine, job, JOB_CANCELLED, 0);
        else
            jobs_cancel_waiting(engine, job, REASON_NONE, NULL);
        return true;
    default:
        return apply_to_running(engine, job, event, error);
    }
}

static bool change_node(struct engine *engine, const struct event *event, GError **error)
{
    int32_t node = policy_node_index(engine->policy, event->name);
    if (node < 0)
        return failure(error, "there is no node `%s`", event->name);
    planner_drain(engine->planner, node, event->drained);
    return true;
}

static bool restore_job(struct engine *engine, const struct event *event, GError **error)
{
    if (!jobs_restore(engine, event, error))
        return false;
    if (event->run)
        runs_repeat_stop(engine, engine_job(engine, event->job_id));
    return true;
}

static bool apply(struct engine *engine, const struct event *event, GError **error)
{
    switch (event->kind) {
    case EVENT_TICK:
        pass_run(engine);
        engine->pass_step = engine->step_count;
        engine->wake_s = wake_after_pass_s(engine);
        return true;
    case EVENT_WATCH:
        expected_ends_catch_up(engine);
        engine->wake_s = TIME_NEVER;
        return true;
    case EVENT_SUBMIT:
        return jobs_submit(engine, event, error);
    case EVENT_RESTORE:
        return restore_job(engine, event, error);
    case EVENT_NODE:
        return change_node(engine, event, error);
    case EVENT_POLICY:
    case EVENT_RESERVE:
    case EVENT_UNRESERVE:
        return rebuild_for(engine, event, error);
    case EVENT_BANK:
        return bank_apply(engine->bank, event->order, error);
    case EVENT_PAST_USAGE:
        fairshare_add_past(engine->fairshare, event->usage, engine->now_s);
        return true;
    case EVENT_RUN_SAMPLE:
        estimates_learn(engine, event->run_sample);
        return true;
    case EVENT_IDLE_METER:
        idle_meters_restore(engine, event->meter);
        return true;
    default:
        return apply_to_job(engine, event, error);
    }
}

/* Such an event tells of the past, so idle time is not reckoned up to the present before it. */
static bool is_late_news(enum event_kind kind)
{
    return kind == EVENT_RESTORE || kind == EVENT_FINISH || kind == EVENT_START_FAILED ||
           kind == EVENT_PAST_USAGE || kind == EVENT_IDLE_METER || kind == EVENT_RUN_SAMPLE ||
           kind == EVENT_SEEN_RUNNING;
}

static void pass_on_ledger_entries(struct engine *engine)
{
    for (struct ledger_entry *entry = NULL; (entry = bank_take_entry(engine->bank));) {
        pointers_add(&engine->spent_entries, entry);
        engine_act(engine, ACTION_LEDGER, NULL)->entry = entry;
    }
}

bool engine_step(struct engine *engine, const struct event *event, struct action_list *actions,
                 GError **error)
{
    engine_drop_actions(engine);
    engine->step_count++;
    jobs_advance(engine, event->time_s);
    bank_advance(engine->bank, engine->now_s);
    if (!is_late_news(event->kind))
        idle_meters_advance(engine, engine->now_s);
    bool applied = apply(engine, event, error);
    jobs_review(engine);
    deferral_settle_lines(engine);
    pass_on_ledger_entries(engine);
    if (engine->handover)
        handover_note_step(engine->handover, event);
    if ((event->kind != EVENT_TICK && event->kind != EVENT_WATCH) || engine->actions.count > 0)
        engine->version++;
    *actions = (struct action_list){engine->actions.items, engine->actions.count};
    return applied;
}

void engine_forgo_promises(struct engine *engine)
{
    engine->forgoes_promises = true;
}

void engine_forgo_shares(struct engine *engine)
{
    engine->fairshare->is_forgone = !priority_goes_by_shares(engine->policy) && !engine->lines &&
                                    engine->policy->scheduling.catch_up_bookings <= 1;
}

int64_t engine_wake_s(const struct engine *engine)
{
    return engine->wake_s;
}

int64_t engine_next_chore_s(const struct engine *engine)
{
    int64_t credit_s = bank_next_change_s(engine->bank);
    int64_t idle_charge_s = idle_meters_next_charge_s(engine);
    return MIN(credit_s, idle_charge_s);
}

int64_t engine_now_s(const struct engine *engine)
{
    return engine->now_s;
}

struct policy *engine_policy(const struct engine *engine)
{
    return engine->policy;
}

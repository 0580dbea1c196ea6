#include "engine/lifecycle/runs.h"

#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/pass/incremental.h"
#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

#include <string.h>

/* How soon a job that is past its limit, or its grace, is expected to end. */
#define OVERDUE_S 60
#define SPARE_EXPECTED_ENDS 16

/* Counts a run into (+1) or out of (-1) everything that depends on what is running. */
static void count_run(struct engine *engine, const struct job *job, int sign)
{
    struct holding holding = {&job->running->run.amounts, &job->job_class->admitted.demand,
                              &job->running->allocation.placement};
    limits_count_running(job->job_class->counters, &holding, sign);
    idle_meters_count(engine, job, sign);
    if (job->array)
        job->array->running += sign;
    engine->last_job_event_s = engine->now_s;
}

static void watch_end(struct engine *engine, const struct job *job)
{
    struct min_heap *ends = &engine->expected_ends;
    min_heap_add(ends, job->running->allocation.until_s, job->id, NULL);
    /* Jobs that end early leave their entries behind, so now and then it starts afresh. */
    if (ends->count < 2 * (size_t)engine->running.count + SPARE_EXPECTED_ENDS)
        return;
    ends->count = 0;
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *running = engine->running.items[i];
        min_heap_add(ends, running->running->allocation.until_s, running->id, NULL);
    }
}

static void occupy(struct engine *engine, struct job *job, const struct run *run,
                   const struct allocation *allocation)
{
    struct running_job *running = job->running = g_new(struct running_job, 1);
    *running =
        (struct running_job){*run, *allocation, engine->running.count, .stopped_s = TIME_NONE};
    running->allocation.from_s = TIME_NONE;
    pointers_add(&engine->running, job);
    watch_end(engine, job);
    planner_take(engine->planner, &job->job_class->admitted.demand, &running->allocation);
    count_run(engine, job, +1);
    fairshare_begin_run(engine->fairshare, job->job_class->share_holder, run_usage_rate(run),
                        run->start_s);
    if (run->payment == PAYMENT_PREPAID)
        bank_hold(engine->bank, job->id, run->payer,
                  cost_of_time(run->amounts.billing, run->charge_factor, run->time_limit_s));
}

static struct action *act_on_run(struct engine *engine, enum action_kind kind,
                                 const struct job *job, enum job_state state)
{
    struct action *action = engine_act(engine, kind, job);
    action->run = &job->running->run;
    action->placement = &job->running->allocation.placement;
    action->state = state;
    return action;
}

struct run run_as_admitted(const struct admitted_request *admitted)
{
    return (struct run){.time_limit_s = admitted->time_limit_s,
                        .account = admitted->who.account,
                        .partition = admitted->who.partition,
                        .qos = admitted->who.qos,
                        .shown_qos = admitted->who.qos,
                        .usage_factor = admitted->qos->usage_factor,
                        .charge_factor = admitted->charge_factor,
                        .payment = admitted->partition->payment,
                        .payer = admitted->payer};
}

void runs_start(struct engine *engine, struct job *job, const struct allocation *allocation,
                const struct amounts *amounts)
{
    struct run run = run_as_admitted(&job->job_class->admitted);
    run.number = ++job->progress.run_count;
    run.start_s = engine->now_s;
    run.shown_qos = shown_qos(engine, job->job_class)->name;
    run.amounts = *amounts;
    if (engine->policy->scheduling.estimates == ESTIMATES_PREDICTED)
        run.predicted_s = job->job_class->admitted.demand.estimate_s;
    queue_remove(engine, job);
    limits_count_queued(job->job_class->counters, -1);
    occupy(engine, job, &run, allocation);
    act_on_run(engine, ACTION_START, job, JOB_RUNNING);
    job->running->pass = engine->pass_count;
}

bool runs_confirm_starts(struct engine *engine, guint first_action)
{
    bool any = false;
    for (guint i = first_action; i < engine->actions.count; i++) {
        const struct action *action = &engine->actions.items[i];
        if (action->kind != ACTION_START)
            continue;
        struct job *job = engine_job(engine, action->job_id);
        job->last_start_s = engine->now_s;
        if (action->run->number == 1)
            dependencies_note_first_start(engine, job);
        any = true;
    }
    return any;
}

void runs_adopt(struct engine *engine, struct job *job, const struct run *seen,
                struct placement placement)
{
    struct run run = *seen;
    run.start_s = MIN(run.start_s, engine->now_s);
    const char **names[] = {&run.account, &run.partition, &run.qos, &run.shown_qos, &run.payer};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = g_string_chunk_insert_const(engine->run_names, *names[i] ? *names[i] : "");
    job->job_class = job_class_of_run(engine, job->request, &run);

    const struct demand *demand = &job->job_class->admitted.demand;
    int64_t estimate_s = demand->estimate_s;
    if (engine->policy->scheduling.estimates == ESTIMATES_PREDICTED && run.predicted_s > 0)
        estimate_s = MIN(estimate_s, run.predicted_s);
    struct allocation allocation = {.placement = placement,
                                    .cpus = placement_cpus(engine->policy, &placement),
                                    .until_s = run.start_s + estimate_s,
                                    .limit_until_s = run.start_s + demand->access.limit_s};
    occupy(engine, job, &run, &allocation);
    if (run_is_stopping(job)) {
        /* The driver may have died before it passed the word on. */
        bool evicted = job->progress.stop_as == JOB_PREEMPTED;
        runs_stop(engine, job, job->progress.stop_as,
                  evicted ? job->job_class->admitted.qos->grace_s : 0);
        job->running->stopped_s = TIME_NONE;
    }
}

void runs_expect_end(struct engine *engine, struct job *job, int64_t end_s)
{
    struct allocation *allocation = &job->running->allocation;
    planner_give_back(engine->planner, &job->job_class->admitted.demand, allocation);
    allocation->until_s = allocation->limit_until_s = end_s;
    incremental_invalidate(engine);
    planner_take(engine->planner, &job->job_class->admitted.demand, allocation);
    watch_end(engine, job);
}

void runs_extend_overdue(struct engine *engine)
{
    for (struct min_heap_entry due; min_heap_take(&engine->expected_ends, engine->now_s, &due);) {
        struct job *job = engine_job(engine, due.tie);
        if (!job || !job->running || job->running->allocation.until_s > engine->now_s)
            continue;
        int64_t limit_s = job->running->allocation.limit_until_s;
        runs_expect_end(engine, job, limit_s > engine->now_s ? limit_s : engine->now_s + OVERDUE_S);
    }
}

void runs_stop(struct engine *engine, struct job *job, enum job_state state, int64_t grace_s)
{
    if (!run_is_stopping(job))
        job->running->stopped_s = engine->now_s;
    if (job->progress.stop_as != JOB_CANCELLED)
        job->progress.stop_as = state;
    int64_t gone_s = engine->now_s + MAX(grace_s, 1);
    if (gone_s < job->running->allocation.until_s)
        runs_expect_end(engine, job, gone_s);
    act_on_run(engine, ACTION_STOP, job, job->progress.stop_as)->grace_s = grace_s;
}

/* Gives everything back. The run stays readable until the next step. */
static void vacate(struct engine *engine, struct job *job, int64_t end_s)
{
    struct running_job *running = job->running;
    struct past_run past = {job->job_class->share_holder, running->run.start_s, end_s,
                            run_usage_rate(&running->run)};
    fairshare_end_run(engine->fairshare, &past, engine->now_s);
    count_run(engine, job, -1);
    planner_give_back(engine->planner, &job->job_class->admitted.demand, &running->allocation);
    ((struct job *)pointers_remove(&engine->running, running->index))->running->index =
        running->index;
    pointers_add(&engine->spent_blocks, running->allocation.placement.shares);
    pointers_add(&engine->spent_blocks, g_steal_pointer(&job->running));
    pointers_add(&engine->spent_job_classes, g_steal_pointer(&job->job_class));
    job->promised_s = TIME_NEVER;
}

static micro_units settle(struct engine *engine, const struct job *job, int64_t end_s, bool lost)
{
    const struct run *run = &job->running->run;
    int64_t billed_s = lost ? 0 : end_s - run->start_s;
    /* The moments that it takes to stop a job must not cost more than was held for it. */
    if (run->payment == PAYMENT_PREPAID)
        billed_s = MIN(billed_s, run->time_limit_s);
    struct bank_charge charge = {
        .payer = run->payer,
        .amount = cost_of_time(run->amounts.billing, run->charge_factor, billed_s),
        .start_s = run->start_s,
        .end_s = end_s,
        .job_id = job->id,
        .run_number = run->number,
        .user = job->request->user,
        .account = run->account};
    return run->payment == PAYMENT_NONE ? charge.amount : bank_charge(engine->bank, &charge);
}

bool runs_again(const struct job *job, enum job_state state)
{
    if (state == JOB_PREEMPTED && job->job_class->admitted.qos->cancel_on_preempt)
        return false;
    return state == JOB_REQUEUED ||
           ((state == JOB_PREEMPTED || state == JOB_NODE_FAIL) && !job->request->no_requeue);
}

void runs_finish(struct engine *engine, struct job *job, enum job_state outcome, int64_t end_s)
{
    const struct run *run = &job->running->run;
    end_s = CLAMP(end_s, run->start_s, engine->now_s);
    idle_meters_advance(engine, end_s);
    bool stopped = run_is_stopping(job) && end_s >= job->running->stopped_s;
    /* A cancelled job must not come back, even if its run had just been lost. */
    stopped |= job->progress.stop_as == JOB_CANCELLED && runs_again(job, outcome);
    enum job_state state = stopped ? job->progress.stop_as : outcome;

    struct ending ending = {
        .requeued = runs_again(job, state),
        .end_s = end_s,
        .charge = settle(engine, job, end_s, outcome == JOB_NODE_FAIL),
        .usage = {run->account, job->request->user, run->start_s, end_s, run_usage_rate(run)},
        .run_sample = estimates_note_end(engine, job, state, end_s),
        .near_miss = run->start_s > job->promised_s};
    ending.money = units_to_number(ending.charge) * engine->policy->billing.money_per_unit;
    act_on_run(engine, ACTION_END, job, state)->ending = ending;
    vacate(engine, job, end_s);
    if (!ending.requeued) {
        jobs_forget(engine, job, state);
        return;
    }
    job->was_evicted |= state == JOB_PREEMPTED;
    job->progress.eligible_s = TIME_NONE;
    engine_act(engine, ACTION_PROGRESS, job);
    jobs_wait_again(engine, job);
}

struct run runs_lift(struct engine *engine, struct job *job)
{
    struct run run = job->running->run;
    bank_release(engine->bank, job->id);
    vacate(engine, job, run.start_s);
    return run;
}

void runs_undo_start(struct engine *engine, struct job *job)
{
    runs_lift(engine, job);
    if (job->progress.stop_as == JOB_CANCELLED) {
        jobs_cancel_waiting(engine, job, REASON_NONE, NULL);
        return;
    }
    engine_act(engine, ACTION_PROGRESS, job);
    jobs_wait_again(engine, job);
}

void runs_take_back(struct engine *engine, struct job *job)
{
    struct action *actions = engine->actions.items;
    guint start = engine->actions.count - 1;
    while (actions[start].run != &job->running->run)
        start--;
    memmove(&actions[start], &actions[start + 1],
            (--engine->actions.count - start) * sizeof *actions);
    int64_t promised_s = job->promised_s;
    bank_release(engine->bank, job->id);
    vacate(engine, job, engine->now_s);
    job->progress.run_count--;
    job->was_evicted = true;
    job->promised_s = promised_s;
    jobs_wait_again(engine, job);
}

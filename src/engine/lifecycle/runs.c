#include "engine/lifecycle/runs.h"

#include "engine/admission/billing.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/expected_ends.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"

#include <string.h>

/* Counts a run into (+1) or out of (-1) everything that depends on what is running. */
static void count_run(struct engine *engine, const struct job *job, int sign)
{
    struct holding holding = {&job->running->run.amounts, &job->job_class->demand,
                              &job->running->allocation.placement};
    limits_count_running(job->job_class->applicant->counters, &holding, sign);
    idle_meters_count(engine, job, sign);
    estimates_count_running(engine, job, sign);
    if (job->running->allocation.cpus > 0)
        fairshare_count_job(engine->fairshare, job->job_class->applicant->share_holder, sign);
    if (job->array)
        job->array->running += sign;
    engine->last_job_event_s = engine->now_s;
}

/* The caller puts it on the timeline. */
static void occupy(struct engine *engine, struct job *job, const struct run *run,
                   const struct allocation *allocation)
{
    struct running_job *running = job->running = g_new(struct running_job, 1);
    *running = (struct running_job){*run,
                                    *allocation,
                                    engine->running.count,
                                    .estimated_end_s = allocation->until_s,
                                    .stopped_s = TIME_NONE,
                                    .stop_by_s = TIME_NEVER};
    running->allocation.from_s = TIME_NONE;
    pointers_add(&engine->running, job);
    count_run(engine, job, +1);
    fairshare_begin_run(engine->fairshare, job->job_class->applicant->share_holder,
                        run_usage_rate(run), run_counted_from_s(run));
    if (run->payment == PAYMENT_PREPAID)
        bank_hold(engine->bank, job->id, run->payer,
                  cost_of_time(run->amounts.billing, run->charge_factor, run->time_limit_s),
                  run->start_s);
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
    job_borrow_details(job); /* actions point to its request */
    struct admitted_request terms = job_class_terms(job->job_class);
    struct run run = run_as_admitted(&terms);
    run.number = ++job->progress.run_count;
    run.start_s = engine->now_s;
    run.shown_qos = shown_qos(engine, job->job_class->applicant)->name;
    run.amounts = *amounts;
    run.usage_factor *=
        billing_gpu_weight(engine->planner->cluster, terms.partition,
                           (struct holding){amounts, .placement = &allocation->placement});
    estimates_note_start(engine, job->job_class, &run);
    run.is_near_miss = run.start_s > job->promised_s;
    job->started_overdue = engine->lines && priority_is_overdue(engine, job);
    occupy(engine, job, &run, allocation);
    lines_leave(engine, job);
    limits_count_queued(job->job_class->applicant->counters, -1);
    planner_take(engine->planner, &job->job_class->demand, &job->running->allocation);
    expected_ends_watch(engine, job);
    act_on_run(engine, ACTION_START, job, JOB_RUNNING)->eligible_s = job->progress.eligible_s;
    job->running->pass = engine->pass_count;
}

void runs_confirm_starts(struct engine *engine, guint first_action)
{
    for (guint i = first_action; i < engine->actions.count; i++) {
        const struct action *action = &engine->actions.items[i];
        if (action->kind != ACTION_START)
            continue;
        struct job *job = engine_job(engine, action->job_id);
        job_own_details(job)->last_start_s = engine->now_s;
        dependencies_note_start(engine, job, action->run->number == 1);
    }
    engine->pass_count++;
}

static int64_t grace_of_stop_s(const struct job *job)
{
    return job->progress.stop_as == JOB_PREEMPTED ? job->job_class->applicant->qos->grace_s : 0;
}

void runs_adopt(struct engine *engine, struct job *job, const struct run *seen,
                struct placement placement, const struct job_memory *memory)
{
    struct run run = *seen;
    run.start_s = MIN(run.start_s, engine->now_s);
    const char **names[] = {&run.account, &run.partition, &run.qos, &run.shown_qos, &run.payer};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = g_string_chunk_insert_const(engine->run_names, *names[i] ? *names[i] : "");
    /* Only its placement is stored of these. */
    run.amounts.shards = placement_shards(engine->policy, &placement, RESOURCE_GPU);
    job->job_class = job_class_of_run(engine, job->details->request, &run);

    const struct demand *demand = &job->job_class->demand;
    int64_t estimate_s = demand->estimate_s;
    if (engine->policy->scheduling.estimates == ESTIMATES_PREDICTED && run.predicted_s > 0)
        estimate_s = MIN(estimate_s, run.predicted_s);
    struct allocation allocation = {
        .placement = placement,
        .cpus = placement_cpus(engine->policy, &placement),
        .until_s = run_planned_from_s(&run) + estimate_s,
        .is_suspended = run.suspended_at_s != 0,
        .is_confined = reservations_confine(engine->planner->reservations, &demand->access,
                                            &placement, run.start_s)};
    occupy(engine, job, &run, &allocation);
    if (run_is_stopping(job)) {
        job->running->stopped_s = memory->stopped_s ? memory->stopped_s : TIME_NONE;
        job->running->stop_by_s =
            memory->stop_by_s ? memory->stop_by_s : engine->now_s + MAX(grace_of_stop_s(job), 1);
    }
    expected_ends_impose(engine, job);
}

void runs_stop(struct engine *engine, struct job *job, enum job_state state, int64_t grace_s)
{
    struct running_job *running = job->running;
    if (!run_is_stopping(job))
        running->stopped_s = engine->now_s;
    if (job->progress.stop_as != JOB_CANCELLED)
        job->progress.stop_as = state;
    running->stop_by_s = MIN(running->stop_by_s, engine->now_s + MAX(grace_s, 1));
    expected_ends_revise(engine, job);
    act_on_run(engine, ACTION_STOP, job, job->progress.stop_as)->grace_s = grace_s;
}

void runs_repeat_stop(struct engine *engine, const struct job *job)
{
    if (run_is_stopping(job))
        act_on_run(engine, ACTION_STOP, job, job->progress.stop_as)->grace_s = grace_of_stop_s(job);
}

/* Gives everything back. The run stays readable until the next step. */
static void vacate(struct engine *engine, struct job *job, int64_t end_s)
{
    struct running_job *running = job->running;
    int64_t from_s = run_counted_from_s(&running->run);
    struct past_run past = {job->job_class->applicant->share_holder, from_s,
                            MAX(from_s, run_counted_until_s(&running->run, end_s)),
                            run_usage_rate(&running->run)};
    fairshare_end_run(engine->fairshare, &past, engine->now_s);
    count_run(engine, job, -1);
    planner_give_back(engine->planner, &job->job_class->demand, &running->allocation);
    ((struct job *)pointers_remove(&engine->running, running->index))->running->index =
        running->index;
    pointers_add(&engine->spent_blocks, running->allocation.placement.shares);
    pointers_add(&engine->spent_blocks, g_steal_pointer(&job->running));
    pointers_add(&engine->spent_job_classes, g_steal_pointer(&job->job_class));
}

static micro_units settle(struct engine *engine, const struct job *job, int64_t end_s, bool lost)
{
    const struct run *run = &job->running->run;
    int64_t billed_s = lost ? 0 : run_elapsed_s(run, end_s);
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
        .user = job->details->request->user,
        .account = run->account};
    return run->payment == PAYMENT_NONE ? charge.amount : bank_charge(engine->bank, &charge);
}

bool runs_again(const struct job *job, enum job_state state)
{
    if (state == JOB_PREEMPTED && job->job_class->applicant->qos->cancel_on_preempt)
        return false;
    return state == JOB_REQUEUED || ((state == JOB_PREEMPTED || state == JOB_NODE_FAIL) &&
                                     !job->details->request->no_requeue);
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

    struct ending ending = {.requeued = runs_again(job, state),
                            .end_s = end_s,
                            .charge = settle(engine, job, end_s, outcome == JOB_NODE_FAIL),
                            .usage = {run->account, job->details->request->user,
                                      run_counted_from_s(run), run_counted_until_s(run, end_s),
                                      run_usage_rate(run)},
                            .run_sample = estimates_note_end(engine, job, state, end_s)};
    ending.money = units_to_number(ending.charge) * engine->policy->billing.money_per_unit;
    act_on_run(engine, ACTION_END, job, state)->ending = ending;
    vacate(engine, job, end_s);
    if (!ending.requeued) {
        jobs_forget(engine, job, state);
        return;
    }
    job_stop_borrowing(job, &engine->spent_blocks);
    job->promised_s = TIME_NEVER;
    job->was_evicted |= state == JOB_PREEMPTED;
    job->progress.eligible_s = TIME_NONE;
    if (state == JOB_REQUEUED)
        lines_send_to_back(engine, job);
    engine_act(engine, ACTION_PROGRESS, job);
    jobs_wait_again(engine, job);
}

struct run runs_lift(struct engine *engine, struct job *job)
{
    struct run run = job->running->run;
    bank_release(engine->bank, job->id);
    vacate(engine, job, run.start_s);
    job_stop_borrowing(job, &engine->spent_blocks);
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
    bank_release(engine->bank, job->id);
    vacate(engine, job, engine->now_s);
    job_stop_borrowing(job, &engine->spent_blocks);
    job->progress.run_count--;
    job->was_evicted = true;
    engine_act_remember(engine, job);
    jobs_wait_again(engine, job);
}

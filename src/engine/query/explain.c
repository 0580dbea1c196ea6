#include "engine/explain.h"

#include "base/text.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/query/explain_shortage.h"
#include "engine/queue/estimates.h"

#include <inttypes.h>

static void tell_term(struct explanation_builder *builder, int32_t index)
{
    static const char *const goals[] = {[AFTER_START] = "start",
                                        [AFTER_ANY] = "end",
                                        [AFTER_OK] = "end well",
                                        [AFTER_NOT_OK] = "fail"};
    const struct dependency *term = &builder->job->details->request->dependencies[index];
    int64_t due_s = TIME_NONE;
    if (term_outlook(builder->engine, builder->job, index, &due_s) != OUTLOOK_OPEN)
        return;
    if (term->kind == AFTER_NAMESAKES) {
        const struct job *first = first_namesake(builder->job);
        explanation_blame(builder, first->id);
        explanation_tell(builder, "It waits for job %s, which has the same name, to end.",
                         explanation_label(first).text);
    } else if (due_s != TIME_NONE) {
        explanation_tell(builder, "It waits until %s, %s after job %" PRId64 " started.",
                         explanation_time(builder, due_s).text, duration_format(term->delay_s).text,
                         term->target_id);
    } else {
        const struct job *target = engine_job(builder->engine, term->target_id);
        explanation_blame(builder, term->target_id);
        if (term->whole_array)
            explanation_tell(builder, "It waits for array %" PRId64 " to %s.", term->target_id,
                             goals[term->kind]);
        else
            explanation_tell(builder, "It waits for job %s to %s.", explanation_label(target).text,
                             goals[term->kind]);
    }
}

static void tell_dependencies(struct explanation_builder *builder)
{
    const struct job_request *request = builder->job->details->request;
    for (int32_t i = 0; i < request->dependency_count; i++)
        tell_term(builder, i);
    if (request->any_dependency_suffices && request->dependency_count > 1)
        explanation_tell(builder, "Any one of these is enough.");
}

static bool counts_under(const struct job *job, const struct counter *counter)
{
    return job->job_class->applicant->counters &&
           g_ptr_array_find(job->job_class->applicant->counters, counter, NULL);
}

static bool fills_limit(const struct explanation_builder *builder, const struct job *running)
{
    const struct limit_violation *violation = &builder->diagnosis.blocker.violation;
    struct holding holding = {&running->running->run.amounts, &running->job_class->demand,
                              &running->running->allocation.placement};
    return violation->used > 0 && counts_under(running, violation->counter) &&
           limit_measure_of(builder->engine->policy, violation->limit, violation->measure, &holding,
                            0) > 0;
}

static bool holds_funds(const struct explanation_builder *builder, const struct job *running)
{
    const struct run *run = &running->running->run;
    return run->payment == PAYMENT_PREPAID &&
           g_strcmp0(run->payer, builder->job->job_class->applicant->payer) == 0;
}

static bool is_fellow_task(const struct explanation_builder *builder, const struct job *running)
{
    return running->array == builder->job->array;
}

/* A blocked job books nothing, so narrower ones under the same cap can keep taking its room. */
static void tell_overtaking(struct explanation_builder *builder)
{
    const struct job *job = builder->job;
    guint overtakers = 0;
    for (guint i = 0; i < builder->blocked_by->len; i++) {
        const struct job *other =
            engine_job(builder->engine, g_array_index(builder->blocked_by, int64_t, i));
        overtakers += other->arrival > job->arrival &&
                      other->running->run.start_s >= job->progress.eligible_s;
    }
    if (overtakers > 0)
        explanation_tell(
            builder,
            "%u of them came later and overtook it: a job that a limit blocks books nothing, "
            "so narrower jobs under the same cap can keep passing it%s.",
            overtakers, builder->engine->lines ? " until it is long overdue" : "");
}

static void tell_earmark(struct explanation_builder *builder)
{
    const struct limit_violation *violation = &builder->diagnosis.blocker.violation;
    const struct job *overdue = engine_job(builder->engine, violation->earmark->job_id);
    if (!overdue)
        return;
    g_autofree char *kept =
        violation_describe(violation, violation->earmark->amounts[violation->measure]);
    explanation_tell(builder, "Kept for job %s, which is overdue: %s.",
                     explanation_label(overdue).text, kept);
    explanation_blame(builder, overdue->id);
}

static void tell_limit(struct explanation_builder *builder)
{
    const struct limit_violation *violation = &builder->diagnosis.blocker.violation;
    const struct cap *cap = &violation->limit->caps[violation->measure];
    g_autofree char *allowance = violation_describe_cap(violation);
    g_autofree char *used = violation_describe(violation, violation->used);
    g_autofree char *wanted = violation_describe(violation, violation->wanted);
    explanation_tell(builder, "The %s%s. In use: %s. This job needs %s.",
                     violation->limit->soft ? "soft " : "", allowance, used, wanted);
    if (cap->elastic)
        explanation_tell(builder, "That cap is elastic: it follows demand, and its goal is %s.",
                         number_format(cap->goal, 0).text);
    if (violation->limit->soft)
        explanation_tell(builder, "Over a soft limit a job gets only what no other job wants.");
    explanation_blame_running(builder, fills_limit, "Running under that limit");
    tell_overtaking(builder);
    if (violation->earmark)
        tell_earmark(builder);
}

static void tell_funds(struct explanation_builder *builder)
{
    const char *payer = builder->job->job_class->applicant->payer;
    struct funds funds = bank_funds(builder->engine->bank, payer);
    double cost = units_to_number(builder->diagnosis.blocker.cost);
    double available = units_to_number(funds.available);
    if (!explanation_shows_funds(builder, payer)) {
        explanation_tell(builder,
                         "To start, it must set aside %s units for its whole time limit. It waits "
                         "for account `%s` to have them.",
                         number_format(cost, 6).text, payer);
        return;
    }
    explanation_tell(
        builder,
        "To start, it must set aside %s units for its whole time limit. Account `%s` has %s "
        "available (balance %s, held %s), so %s are missing.",
        number_format(cost, 6).text, payer, number_format(available, 6).text,
        number_format(units_to_number(funds.balance), 6).text,
        number_format(units_to_number(funds.held), 6).text,
        number_format(cost - available, 6).text);
    explanation_blame_running(builder, holds_funds, "Holding that account's units");
}

static void tell_blocker(struct explanation_builder *builder)
{
    switch (builder->diagnosis.blocker.kind) {
    case BLOCKER_THROTTLE:
        explanation_tell(builder, "Its array may run at most %d at a time.",
                         job_request_of(builder->job).array_throttle);
        explanation_blame_running(builder, is_fellow_task, "Running now");
        break;
    case BLOCKER_FUNDS:
        tell_funds(builder);
        break;
    case BLOCKER_NEXT_TO_RUN:
        explanation_tell(builder,
                         "A job whose QOS is next to run waits for nodes that this job could use, "
                         "and nothing may start on them first.");
        explain_jobs_ahead(builder);
        break;
    case BLOCKER_NO_BACKFILL:
        explanation_tell(builder,
                         "It may not backfill, and a job ahead of it waits for resources.");
        explain_jobs_ahead(builder);
        break;
    default:
        tell_limit(builder);
    }
}

static void tell_cause(struct explanation_builder *builder)
{
    const struct job *job = builder->job;
    switch (builder->diagnosis.cause) {
    case CAUSE_INADMISSIBLE:
        explanation_tell(builder, "The policy has changed, and the job cannot run under it: %s.",
                         job->details->refusal->detail);
        explanation_tell(builder,
                         "It stays in the queue. Change it with `mete update`, or cancel it.");
        break;
    case CAUSE_HELD:
        explanation_tell(builder, "It is held. `mete release %s` lets it go.",
                         explanation_label(job).text);
        break;
    case CAUSE_DEPENDENCY:
        tell_dependencies(builder);
        break;
    case CAUSE_BEGIN_TIME:
        explanation_tell(builder, "It asked to begin no earlier than %s.",
                         explanation_time(builder, job->details->request->begin_s).text);
        break;
    case CAUSE_BLOCKER:
        tell_blocker(builder);
        break;
    case CAUSE_SHORTAGE:
        explain_shortage(builder);
        break;
    }
}

static void tell_late_clock(struct explanation_builder *builder)
{
    const struct job *job = builder->job;
    if (job->is_first_in_line && estimates_clock_s(job) > builder->engine->now_s)
        explanation_tell(builder,
                         "Its user or account has had more than its share while others wait, so "
                         "it becomes overdue only at %s. It may start sooner by its priority.",
                         explanation_time(builder, estimates_overdue_s(builder->engine, job)).text);
}

bool engine_explain(struct engine *engine, int64_t job_id, const struct asker *asker,
                    struct explanation *explanation)
{
    struct job *job = engine_job(engine, job_id);
    *explanation = (struct explanation){0};
    if (!job)
        return false;
    struct explanation_builder builder = {engine, job, g_string_new(NULL),
                                          g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                          .asker = asker};
    if (job->running && job->running->allocation.is_suspended) {
        explanation_tell(&builder, "An operator suspended it at %s; `mete resume` lets it go on.",
                         explanation_time(&builder, job->running->run.suspended_at_s).text);
    } else if (job->running) {
        explanation_tell(&builder, "It has been running since %s.",
                         explanation_time(&builder, job->running->run.start_s).text);
    } else {
        builder.diagnosis = diagnose(engine, job);
        tell_cause(&builder);
        tell_late_clock(&builder);
    }
    *explanation = (struct explanation){builder.diagnosis.reason,
                                        g_string_free(builder.text, FALSE), builder.blocked_by};
    return true;
}

void explanation_release(struct explanation *explanation)
{
    g_clear_pointer(&explanation->text, g_free);
    g_clear_pointer(&explanation->blocked_by, g_array_unref);
}

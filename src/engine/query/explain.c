#include "engine/explain.h"

#include "base/text.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/query/explain_shortage.h"

#include <inttypes.h>

static void tell_term(struct story *story, int32_t index)
{
    static const char *const goals[] = {[AFTER_START] = "start",
                                        [AFTER_ANY] = "end",
                                        [AFTER_OK] = "end well",
                                        [AFTER_NOT_OK] = "fail"};
    const struct dependency *term = &story->job->request->dependencies[index];
    int64_t due_s = TIME_NONE;
    if (term_outlook(story->engine, story->job, index, &due_s) != OUTLOOK_OPEN)
        return;
    if (term->kind == AFTER_NAMESAKES) {
        const struct job *first = first_namesake(story->job);
        story_blame(story, first->id);
        story_tell(story, "It waits for job %s, which has the same name, to end.",
                   story_label(first).text);
    } else if (due_s != TIME_NONE) {
        story_tell(story, "It waits until %s, %s after job %" PRId64 " started.",
                   story_time(story, due_s).text, duration_format(term->delay_s).text,
                   term->target_id);
    } else {
        const struct job *target = engine_job(story->engine, term->target_id);
        story_blame(story, term->target_id);
        if (term->whole_array)
            story_tell(story, "It waits for array %" PRId64 " to %s.", term->target_id,
                       goals[term->kind]);
        else
            story_tell(story, "It waits for job %s to %s.", story_label(target).text,
                       goals[term->kind]);
    }
}

static void tell_dependencies(struct story *story)
{
    const struct job_request *request = story->job->request;
    for (int32_t i = 0; i < request->dependency_count; i++)
        tell_term(story, i);
    if (request->any_dependency_suffices && request->dependency_count > 1)
        story_tell(story, "Any one of these is enough.");
}

static bool counts_under(const struct job *job, const struct counter *counter)
{
    return job->job_class->counters && g_ptr_array_find(job->job_class->counters, counter, NULL);
}

static bool fills_limit(const struct story *story, const struct job *running)
{
    const struct limit_violation *violation = &story->diagnosis.blocker.violation;
    return violation->used > 0 && counts_under(running, violation->counter) &&
           measure_of(violation->measure, &running->running->run.amounts, 0) > 0;
}

static bool holds_funds(const struct story *story, const struct job *running)
{
    const struct run *run = &running->running->run;
    return run->payment == PAYMENT_PREPAID &&
           g_strcmp0(run->payer, story->job->job_class->admitted.payer) == 0;
}

static bool is_fellow_task(const struct story *story, const struct job *running)
{
    return running->array == story->job->array;
}

/* A blocked job books nothing, so narrower ones under the same cap can keep taking its room. */
static void tell_overtaking(struct story *story)
{
    const struct job *job = story->job;
    guint overtakers = 0;
    for (guint i = 0; i < story->blocked_by->len; i++) {
        const struct job *other =
            engine_job(story->engine, g_array_index(story->blocked_by, int64_t, i));
        overtakers += other->arrival > job->arrival &&
                      other->running->run.start_s >= job->progress.eligible_s;
    }
    if (overtakers > 0)
        story_tell(
            story,
            "%u of them came later and overtook it: a job that a limit blocks books nothing, "
            "so narrower jobs under the same cap can keep passing it.",
            overtakers);
}

static void tell_limit(struct story *story)
{
    const struct limit_violation *violation = &story->diagnosis.blocker.violation;
    const struct cap *cap = &violation->limit->caps[violation->measure];
    g_autofree char *allowance = violation_describe_cap(violation);
    g_autofree char *used = measure_describe(violation->measure, violation->used);
    g_autofree char *wanted = measure_describe(violation->measure, violation->wanted);
    story_tell(story, "The %s%s. In use: %s. This job needs %s.",
               violation->limit->soft ? "soft " : "", allowance, used, wanted);
    if (cap->elastic)
        story_tell(story, "That cap is elastic: it follows demand, and its goal is %s.",
                   number_format(cap->goal, 0).text);
    if (violation->limit->soft)
        story_tell(story, "Over a soft limit a job gets only what no other job wants.");
    story_blame_running(story, fills_limit, "Running under that limit");
    tell_overtaking(story);
}

static void tell_funds(struct story *story)
{
    const char *payer = story->job->job_class->admitted.payer;
    struct funds funds = bank_funds(story->engine->bank, payer);
    double cost = units_to_number(story->diagnosis.blocker.cost);
    double available = units_to_number(funds.available);
    story_tell(story,
               "To start, it must set aside %s units for its whole time limit. Account `%s` has %s "
               "available (balance %s, held %s), so %s are missing.",
               number_format(cost, 6).text, payer, number_format(available, 6).text,
               number_format(units_to_number(funds.balance), 6).text,
               number_format(units_to_number(funds.held), 6).text,
               number_format(cost - available, 6).text);
    story_blame_running(story, holds_funds, "Holding that account's units");
}

static void tell_blocker(struct story *story)
{
    switch (story->diagnosis.blocker.kind) {
    case BLOCKER_THROTTLE:
        story_tell(story, "Its array may run at most %d at a time.",
                   story->job->request->array_throttle);
        story_blame_running(story, is_fellow_task, "Running now");
        break;
    case BLOCKER_FUNDS:
        tell_funds(story);
        break;
    case BLOCKER_NEXT_TO_RUN:
        story_tell(story, "A job whose QOS is next to run waits for nodes that this job could use, "
                          "and nothing may start on them first.");
        explain_jobs_ahead(story);
        break;
    case BLOCKER_NO_BACKFILL:
        story_tell(story, "It may not backfill, and a job ahead of it waits for resources.");
        explain_jobs_ahead(story);
        break;
    default:
        tell_limit(story);
    }
}

static void tell_cause(struct story *story)
{
    const struct job *job = story->job;
    switch (story->diagnosis.cause) {
    case CAUSE_INADMISSIBLE:
        story_tell(story, "The policy has changed, and the job cannot run under it: %s.",
                   job->refusal.detail);
        story_tell(story, "It stays in the queue. Change it with `mete update`, or cancel it.");
        break;
    case CAUSE_HELD:
        story_tell(story, "It is held. `mete release %s` lets it go.", story_label(job).text);
        break;
    case CAUSE_DEPENDENCY:
        tell_dependencies(story);
        break;
    case CAUSE_BEGIN_TIME:
        story_tell(story, "It asked to begin no earlier than %s.",
                   story_time(story, job->request->begin_s).text);
        break;
    case CAUSE_BLOCKER:
        tell_blocker(story);
        break;
    case CAUSE_SHORTAGE:
        explain_shortage(story);
        break;
    }
}

bool engine_explain(struct engine *engine, int64_t job_id, struct explanation *explanation)
{
    struct job *job = engine_job(engine, job_id);
    *explanation = (struct explanation){0};
    if (!job)
        return false;
    struct story story = {engine, job, g_string_new(NULL),
                          g_array_new(FALSE, FALSE, sizeof(int64_t))};
    if (job->running) {
        story_tell(&story, "It has been running since %s.",
                   story_time(&story, job->running->run.start_s).text);
    } else {
        story.diagnosis = diagnose(engine, job);
        tell_cause(&story);
    }
    *explanation = (struct explanation){story.diagnosis.reason, g_string_free(story.text, FALSE),
                                        story.blocked_by};
    return true;
}

void explanation_release(struct explanation *explanation)
{
    g_clear_pointer(&explanation->text, g_free);
    g_clear_pointer(&explanation->blocked_by, g_array_unref);
}

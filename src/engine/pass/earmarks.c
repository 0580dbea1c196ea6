#include "engine/pass/earmarks.h"

#include "engine/lifecycle/blockers.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/retry.h"
#include "engine/queue/estimates.h"
#include "engine/queue/queue.h"

/* In multiples of `overdue_after`. To empty a cap for every overdue job would double the mean wait
 * of an account that lives at its cap. */
#define EARMARKS_AFTER 4

static bool can_be_earmarked(const struct counter *counter)
{
    return !counter->rule->limit->soft && counter->rule->limit->per != PER_JOB;
}

static bool is_open(const struct engine *engine, const struct counter *counter)
{
    return can_be_earmarked(counter) && counter->earmark.scan != engine->scan_count;
}

/* When enough of the runs under the cap should have ended for the job to fit. */
static int64_t room_from_s(const struct engine *engine, const struct counter *counter,
                           const struct holding *holding)
{
    struct min_heap ends = {0};
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *job = engine->running.items[i];
        GPtrArray *counters = job->job_class->applicant->counters;
        if (counters && g_ptr_array_find(counters, counter, NULL))
            min_heap_add(&ends, job->running->allocation.until_s, job->id, (void *)job);
    }
    struct counter later = *counter;
    struct min_heap_entry end = {engine->now_s};
    struct limit_violation unused;
    while (counter_blocks(&later, holding, NULL, &unused) &&
           min_heap_take(&ends, TIME_NEVER, &end)) {
        const struct job *job = end.item;
        struct holding held = {&job->running->run.amounts, &job->job_class->demand,
                               &job->running->allocation.placement};
        rule_add_holding(later.rule, later.used, &held, -1);
    }
    min_heap_release(&ends);
    return end.time_s;
}

/* TIME_NONE unless the job is the first to earmark a cap under which it could be overtaken. No job
 * is narrower than another under a count of jobs. */
static int64_t unblocked_from_s(const struct engine *engine, const struct job *job,
                                const struct holding *holding)
{
    const GPtrArray *counters = job->job_class->applicant->counters;
    struct limit_violation violation;
    bool is_first = false;
    for (guint i = 0; i < counters->len; i++)
        is_first |= is_open(engine, counters->pdata[i]) &&
                    counter_blocks(counters->pdata[i], holding, NULL, &violation) &&
                    violation.measure != MEASURE_RUNNING_JOBS;
    int64_t from_s = TIME_NONE;
    for (guint i = 0; is_first && i < counters->len; i++)
        if (can_be_earmarked(counters->pdata[i]) &&
            counter_blocks(counters->pdata[i], holding, NULL, &violation))
            from_s = MAX(from_s, room_from_s(engine, counters->pdata[i], holding));
    return from_s;
}

/* Room that is kept for a job that could not use it would be lost for good. */
static bool could_use_room(struct engine *engine, const struct job *job, struct turn *turn)
{
    if (demand_of(job)->shape.cpus == 0 || job_has_flag(job, QOS_NO_BOOKING) ||
        !backfill_has_booking_left(engine, job) || backfill_is_closed_to(engine, job) ||
        blocker_lacks_funds(engine, job))
        return false;
    turn->is_unsteady = true;
    if (engine->planner->reservations->count > 0)
        turn->retry_s = MIN(turn->retry_s, MIN(retry_fit_s(engine, job), retry_horizon_s(engine)));
    return !planner_is_hopeless(engine->planner, demand_of(job), engine->now_s);
}

static bool has_waited_enough(const struct engine *engine, const struct job *job, struct turn *turn)
{
    int64_t from_s =
        estimates_clock_s(job) + EARMARKS_AFTER * MAX(engine->estimates->overdue_after_s, 1);
    if (from_s > engine->now_s)
        turn->retry_s = MIN(turn->retry_s, from_s);
    return from_s <= engine->now_s;
}

void earmarks_make(struct engine *engine, const struct job *job, struct turn *turn)
{
    const GPtrArray *counters = job->job_class->applicant->counters;
    if (!job->is_first_in_line || !counters || job_is_evictor(job) ||
        !has_waited_enough(engine, job, turn) || backfill_is_far_off(engine, job))
        return;
    struct holding holding = job_class_holding(job->job_class);
    int64_t from_s = job->booking ? job->booking->from_s : unblocked_from_s(engine, job, &holding);
    if (from_s == TIME_NONE || (!job->booking && !could_use_room(engine, job, turn)))
        return;
    for (guint i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        if (!is_open(engine, counter))
            continue;
        counter->earmark = (struct earmark){engine->scan_count, job->id, from_s};
        rule_add_holding(counter->rule, counter->earmark.amounts, &holding, +1);
    }
    engine->backfill->has_earmarks = turn->has_earmarked = true;
    turn->earmarked_from_s = from_s;
}

enum earmark_effect earmarks_on(const struct engine *engine, const struct job *job,
                                struct blocker *blocker)
{
    if (!engine->backfill->has_earmarks || !job->job_class->applicant->counters)
        return EARMARK_NONE;
    enum earmark_effect effect = EARMARK_NONE;
    struct holding holding = job_class_holding(job->job_class);
    const GPtrArray *counters = job->job_class->applicant->counters;
    for (guint i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        const struct earmark *earmark = &counter->earmark;
        struct limit_violation violation;
        if (earmark->scan != engine->scan_count || earmark->job_id == job->id ||
            !counter_blocks(counter, &holding, earmark, &violation))
            continue;
        *blocker = (struct blocker){BLOCKER_LIMIT, violation};
        if (engine->now_s + demand_of(job)->estimate_s > earmark->from_s)
            return EARMARK_BLOCKS;
        effect = EARMARK_ALLOWS_BACKFILL;
    }
    return effect;
}

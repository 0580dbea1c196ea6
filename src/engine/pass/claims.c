#include "engine/pass/claims.h"

#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/pass/retry.h"
#include "engine/queue/estimates.h"
#include "engine/queue/queue.h"

/* In multiples of `overdue_after`. To empty a cap for every overdue job would double the mean wait
 * of an account that lives at its cap. */
#define CLAIMS_AFTER 4

static bool can_be_claimed(const struct counter *counter)
{
    return !counter->rule->limit->soft && counter->rule->limit->per != PER_JOB;
}

static bool is_users_own(const struct counter *counter)
{
    return counter->rule->limit->per == PER_USER;
}

static bool waits_for_own_runs(const struct job *job, const struct holding *holding)
{
    struct limit_violation unused;
    const GPtrArray *counters = job->job_class->applicant->counters;
    for (guint i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        if (can_be_claimed(counter) && is_users_own(counter) &&
            counter_blocks(counter, holding, NULL, &unused))
            return true;
    }
    return false;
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
        estimates_clock_s(job) + CLAIMS_AFTER * MAX(engine->estimates->overdue_after_s, 1);
    if (from_s > engine->now_s)
        turn->retry_s = MIN(turn->retry_s, from_s);
    return from_s <= engine->now_s;
}

void claims_make(struct engine *engine, const struct job *job, struct turn *turn)
{
    if (!job->is_first_in_line || !job->job_class->applicant->counters || job_is_evictor(job) ||
        !has_waited_enough(engine, job, turn) ||
        (!job->booking && !could_use_room(engine, job, turn)))
        return;
    struct holding holding = job_class_holding(job->job_class);
    /* Others need not give way while its user's own runs are what keeps it. */
    bool claims_shared = !waits_for_own_runs(job, &holding);
    const GPtrArray *counters = job->job_class->applicant->counters;
    for (guint i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        struct claim *claim = &counter->claim;
        if (!can_be_claimed(counter) || claim->scan == engine->scan_count ||
            !(claims_shared || is_users_own(counter)))
            continue;
        *claim = (struct claim){engine->scan_count, job->id,
                                job->booking ? job->booking->from_s : engine->now_s};
        rule_add_holding(counter->rule, claim->amounts, &holding, +1);
        engine->backfill->has_claims = true;
    }
    turn->has_claimed = true;
}

enum claim_effect claims_on(const struct engine *engine, const struct job *job,
                            struct blocker *blocker)
{
    if (!engine->backfill->has_claims || !job->job_class->applicant->counters)
        return CLAIM_NONE;
    enum claim_effect effect = CLAIM_NONE;
    struct holding holding = job_class_holding(job->job_class);
    const GPtrArray *counters = job->job_class->applicant->counters;
    for (guint i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        const struct claim *claim = &counter->claim;
        struct limit_violation violation;
        if (claim->scan != engine->scan_count || claim->job_id == job->id ||
            !counter_blocks(counter, &holding, claim, &violation))
            continue;
        *blocker = (struct blocker){BLOCKER_LIMIT, violation};
        if (engine->now_s + demand_of(job)->estimate_s > claim->from_s)
            return CLAIM_BLOCKS;
        effect = CLAIM_ALLOWS_BACKFILL;
    }
    return effect;
}

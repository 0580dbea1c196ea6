#include "engine/pass/wake.h"

#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/expected_ends.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/candidates.h"
#include "engine/pass/retry.h"
#include "engine/queue/queue.h"

static bool may_start_on(struct engine *engine, const struct job *job,
                         const struct attempt *attempt)
{
    struct allocation allocation;
    if (!planner_fit_at(engine->planner, attempt, &allocation))
        return false;
    enum blocker_kind blocker = blocker_on(engine, job, &allocation).kind;
    g_free(allocation.placement.shares);
    return blocker == BLOCKER_NONE || blocker == BLOCKER_SOFT_LIMIT;
}

/* Whether the job, alone on the machine, would start within a year. */
static bool could_ever_start(struct engine *engine, const struct job *job)
{
    struct attempt attempt = {&job->job_class->demand, engine->now_s};
    enum blocker_kind blocker = blocker_ahead_of(engine, job).kind;
    if (attempt.demand->shape.cpus == 0 ||
        (blocker != BLOCKER_NONE && blocker != BLOCKER_SOFT_LIMIT))
        return false;
    for (struct allocation gap; attempt.start_s <= engine->now_s + YEAR_S &&
                                planner_fit_earliest(engine->planner, &attempt, &gap);) {
        g_free(gap.placement.shares);
        if (may_start_on(engine, job, &(struct attempt){attempt.demand, gap.from_s}) ||
            may_start_on(engine, job,
                         &(struct attempt){attempt.demand, gap.from_s, .fewest_nodes = true}))
            return true;
        attempt.start_s = retry_fit_after_s(engine, job, gap.from_s);
    }
    return false;
}

/* Refreshes and standing reservations recur for ever. With nothing running or booked they are worth
 * waking for only if some job could come of it, or a replay would never end. */
static bool is_stuck(struct engine *engine)
{
    if (engine->running.count + engine->booked.count > 0)
        return false;
    for (guint i = 0; i < engine->class_queues.count; i++)
        if (could_ever_start(engine, ((struct class_queue *)engine->class_queues.items[i])->first))
            return false;
    return true;
}

static int64_t wake_for_queue_s(struct engine *engine)
{
    int64_t credit_s = bank_next_change_s(engine->bank);
    if (is_stuck(engine))
        return credit_s;
    bool order_matters =
        engine->class_queues.count > 1 || engine->policy->scheduling.catch_up_bookings > 1;
    int64_t times_s[] = {
        engine->backfill->first_booked_s,
        engine->backfill->retry_s,
        engine->next_overdue_s,
        expected_ends_next_s(engine), /* a job that overstays moves bookings back */
        reservations_next_edge_s(engine->planner->reservations, engine->now_s),
        order_matters ? candidates_reorder_s(engine) : TIME_NEVER,
    };
    int64_t wake_s = credit_s;
    for (size_t i = 0; i < G_N_ELEMENTS(times_s); i++)
        wake_s = MIN(wake_s, times_s[i]);
    return wake_s;
}

int64_t wake_after_pass_s(struct engine *engine)
{
    int64_t meters_s = idle_meters_open_until_s(engine);
    int64_t queue_s = engine->class_queues.count > 0 ? wake_for_queue_s(engine) : TIME_NEVER;
    return MIN(min_heap_next_s(&engine->timers), MIN(meters_s, queue_s));
}

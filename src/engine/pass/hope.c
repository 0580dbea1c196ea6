#include "engine/pass/hope.h"

#include "engine/lifecycle/blockers.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/misfits.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* A booking costs about as much as a look at so many. */
#define CLASS_QUEUES_PER_BOOKING 64

void hope_renew(struct hope *hope)
{
    hope->class_queues_left = G_MAXUINT;
}

static bool could_fit(struct engine *engine, const struct job *job)
{
    const struct demand *demand = demand_of(job);
    const struct fit_group *fit_group = job->job_class->fit_group;
    bool is_first_of_several =
        fit_group->too_long_s == INT64_MAX && fit_group->class_queue_count > 1;
    if (!misfits_try_estimate(engine, job, demand->estimate_s)) {
        if (is_first_of_several)
            misfits_try_idle_nodes(engine, job);
        return false;
    }
    struct attempt attempt = {demand, engine->now_s, backfill_barred_nodes(engine)};
    return demand->access.limit_s == demand->estimate_s ||
           planner_could_fit_now(engine->planner, &attempt);
}

static bool could_start(struct engine *engine, const struct job *job)
{
    const struct demand *demand = demand_of(job);
    if (demand->shape.cpus > 0 && (!planner_has_idle_cpus(engine->planner, demand) ||
                                   demand->estimate_s >= job->job_class->fit_group->too_long_s))
        return false;
    enum blocker_kind blocker = blocker_ahead_of(engine, job).kind;
    if (blocker != BLOCKER_NONE && blocker != BLOCKER_SOFT_LIMIT)
        return false;
    return demand->shape.cpus == 0 || could_fit(engine, job);
}

bool hope_is_lost(struct engine *engine, struct hope *hope)
{
    guint *left = &hope->class_queues_left;
    /* A look would take the last scan's bookings off the timeline, only to put them back. */
    if (engine->planner->lag->leftover_count > 0 ||
        engine->booked.count < engine->class_queues.count / CLASS_QUEUES_PER_BOOKING)
        return false;
    /* One that has left has given its place to the last. */
    *left = MIN(*left, engine->class_queues.count);
    while (
        *left > 0 &&
        !could_start(engine, ((struct class_queue *)engine->class_queues.items[*left - 1])->first))
        --*left;
    return *left == 0;
}

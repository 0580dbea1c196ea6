#include "engine/pass/misfits.h"

#include "engine/pass/backfill_state.h"
#include "engine/queue/fit_group.h"

void misfits_try_idle_nodes(struct engine *engine, const struct job *job)
{
    if (!planner_has_idle_nodes(engine->planner, demand_of(job)))
        job->job_class->fit_group->too_long_s = 0;
}

bool misfits_try_estimate(struct engine *engine, const struct job *job, int64_t estimate_s)
{
    /* Reservations go by limits, and none is shorter than its job's estimate. */
    struct demand demand = *demand_of(job);
    demand.estimate_s = demand.access.limit_s = estimate_s;
    struct attempt attempt = {&demand, engine->now_s, backfill_barred_nodes(engine)};
    if (planner_could_fit_now(engine->planner, &attempt))
        return true;
    job->job_class->fit_group->too_long_s = estimate_s;
    return false;
}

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
    if (backfill_has_room_for(engine, job, estimate_s))
        return true;
    job->job_class->fit_group->too_long_s = estimate_s;
    return false;
}

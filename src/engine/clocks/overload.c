#include "engine/clocks/overload.h"

#include "engine/clocks/machine_time.h"
#include "engine/fairshare/burden.h"
#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"

/* Fewer lines than this can fill an island only if their owners are heavy, and so deferred. */
#define FEWEST_LINES 4

/* The first jobs take all the time in which the next ones become overdue. Those of users who are
 * far behind take nothing that is another's. */
bool overload_holds_for(struct engine *engine, const struct job *job)
{
    struct machine_scale scale =
        machine_scale_for(engine, job, &job->job_class->fit_group->amounts);
    int64_t after_s = engine->estimates->overdue_after_s;
    double machine_s = 0;
    for (guint i = 0; i < lines_count(engine) && machine_whole_s(machine_s) < after_s; i++) {
        const struct job *first = lines_first_at(engine, i);
        if (!first || island_of_job(engine, first) != scale.island ||
            priority_burden(engine, first) < BURDEN_OF_THE_FAR_BEHIND ||
            blocker_ahead_of(engine, first).kind != BLOCKER_NONE)
            continue;
        machine_s += MIN(machine_work_s(engine, &scale, first), (double)after_s / FEWEST_LINES);
    }
    return machine_whole_s(machine_s) >= after_s;
}

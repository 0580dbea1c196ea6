#include "engine/query/diagnosis.h"

#include "engine/lifecycle/blockers.h"

static const enum reason blocker_reasons[] = {
    [BLOCKER_THROTTLE] = REASON_ARRAY_THROTTLE, [BLOCKER_LIMIT] = REASON_LIMIT,
    [BLOCKER_SOFT_LIMIT] = REASON_SOFT_LIMIT,   [BLOCKER_FUNDS] = REASON_FUNDS,
    [BLOCKER_NEXT_TO_RUN] = REASON_PRIORITY,    [BLOCKER_NO_BACKFILL] = REASON_PRIORITY,
};

static const enum reason shortage_reasons[] = {
    [SHORT_OF_UP_NODES] = REASON_NODES_UNAVAILABLE,  [SHORT_OF_GAP] = REASON_RESERVATION,
    [SHORT_OF_IDLE_NODES] = REASON_RESOURCES,        [SHORT_OF_LICENSES] = REASON_LICENSES,
    [SHORT_OF_UNRESERVED_TIME] = REASON_RESERVATION, [SHORT_OF_NOTHING] = REASON_PRIORITY,
};

static enum shortage find_shortage(struct engine *engine, const struct job *job)
{
    struct job_class *job_class = job->job_class;
    const struct demand *demand = &job_class->demand;
    if (demand->shape.cpus == 0)
        return SHORT_OF_UP_NODES;
    if (job->booking) {
        /* Its own booking is not in its way. */
        planner_give_back(engine->planner, demand, job->booking);
        enum shortage shortage = planner_diagnose(engine->planner, demand, engine->now_s);
        planner_take(engine->planner, demand, job->booking);
        return shortage;
    }
    if (job_class->shortage_step != engine->step_count) {
        job_class->shortage = planner_diagnose(engine->planner, demand, engine->now_s);
        job_class->shortage_step = engine->step_count;
    }
    return job_class->shortage;
}

static struct diagnosis diagnose_eligible(struct engine *engine, const struct job *job)
{
    struct diagnosis found = {CAUSE_BLOCKER, .blocker = blocker_ahead_of(engine, job)};
    /* Only a pass knows what blocked the job once it was placed, or who held it back. */
    const struct class_turns *turns = job->job_class->turns;
    if (found.blocker.kind == BLOCKER_NONE && !job->booking && turns &&
        turns->blocker_scan == engine->scan_count)
        found.blocker = turns->blocker;
    if (found.blocker.kind != BLOCKER_NONE) {
        found.reason = blocker_reasons[found.blocker.kind];
        return found;
    }
    found.cause = CAUSE_SHORTAGE;
    found.shortage = find_shortage(engine, job);
    found.reason = shortage_reasons[found.shortage];
    if (found.shortage == SHORT_OF_IDLE_NODES && !job->booking && engine->booked.count > 0)
        found.reason = REASON_PRIORITY;
    return found;
}

struct diagnosis diagnose(struct engine *engine, struct job *job)
{
    if (!job->job_class)
        return (struct diagnosis){CAUSE_INADMISSIBLE, job->details->refusal->reason};
    if (job->progress.held)
        return (struct diagnosis){CAUSE_HELD, REASON_HELD_BY_USER};
    if (!job->dependencies_met)
        return (struct diagnosis){CAUSE_DEPENDENCY, REASON_DEPENDENCY};
    if (!job->class_queue)
        return (struct diagnosis){CAUSE_BEGIN_TIME, REASON_BEGIN_TIME};
    return diagnose_eligible(engine, job);
}

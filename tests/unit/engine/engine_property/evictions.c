/* Rule 3: whom a job evicts, and whether it should have evicted somebody. */
#include "rules.h"

static bool may_evict(const struct auditor *auditor, const struct job *job,
                      const struct job *victim)
{
    const struct opinion *own = &auditor->opinions[job->id];
    const struct opinion *other = &auditor->opinions[victim->id];
    if (victim->phase != RUNNING || victim->stop_as != JOB_PENDING ||
        (own->was_evicted && other->evicted_for_run > 0) ||
        (other->was_evicted && own->evicted_for_run > job->run_count))
        return false;
    return is_listed(own->terms.qos->preempts, victim->run.qos) ||
           is_listed(own->terms.partition->preempts, victim->run.partition);
}

static const struct qos *qos_of(const struct auditor *auditor, const struct job *victim)
{
    const struct qos *qos = policy_qos(auditor->world->policy, victim->run.qos);
    return qos ? qos : policy_qos(auditor->world->policy, "normal");
}

static bool goes_first(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    if (qos_of(auditor, a)->priority != qos_of(auditor, b)->priority)
        return qos_of(auditor, a)->priority < qos_of(auditor, b)->priority;
    return a->run.start_s != b->run.start_s ? a->run.start_s > b->run.start_s
                                            : place_of(auditor, a) > place_of(auditor, b);
}

static job_set leavers(const struct world *world)
{
    job_set leaving = 0;
    foreach_job (job, world)
        leaving |= job->phase == RUNNING && job->stop_as != JOB_PENDING ? JOB_BIT(job) : 0;
    return leaving;
}

/* When the job would be gone if it were evicted now, or has been told to stop. */
static int64_t gone_s(const struct auditor *auditor, const struct job *job)
{
    int64_t end_s = latest_end_s(auditor, job);
    return job->stop_as != JOB_PENDING
               ? end_s
               : MIN(end_s, auditor->world->now_s + MAX(qos_of(auditor, job)->grace_s, 1));
}

/* Whether the job fits with these and the leaving jobs gone, whichever of them is the last to go.
 */
static bool surely_suffice(const struct auditor *auditor, const struct job *job, job_set victims,
                           unsigned closed)
{
    const struct world *world = auditor->world;
    job_set gone = victims | leavers(world);
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(world) & ~gone, job);
    plan.closed_nodes |= closed;
    bool fits = plan_fits(&plan, job, world->now_s);
    foreach_job (other, world)
        fits = fits && (!(gone & JOB_BIT(other)) || plan_fits(&plan, job, gone_s(auditor, other)));
    return fits && !blocks(auditor, job, &terms_of(auditor, job)->most);
}

void check_none_is_possible(struct auditor *auditor, const struct job *job, unsigned closed)
{
    job_set candidates = 0;
    foreach_job (victim, auditor->world)
        candidates |= may_evict(auditor, job, victim) ? JOB_BIT(victim) : 0;
    expect(auditor->world,
           !candidates || job->request->cpus == 0 ||
               !surely_suffice(auditor, job, candidates, closed),
           "job %d could start by preempting, but evicts nobody", job->id);
}

static void check_victim(struct auditor *auditor, const struct job *job, job_set victims,
                         const struct job *victim, unsigned closed)
{
    struct world *world = auditor->world;
    expect(world, may_evict(auditor, job, victim), "job %d may not evict job %d", job->id,
           victim->id);
    job_set instead = victims & ~JOB_BIT(victim);
    expect(world, !surely_suffice(auditor, job, instead, closed), "job %d evicts job %d needlessly",
           job->id, victim->id);
    foreach_job (other, world)
        instead |= may_evict(auditor, job, other) && goes_first(auditor, other, victim)
                       ? JOB_BIT(other)
                       : 0;
    expect(world, !surely_suffice(auditor, job, instead, closed),
           "job %d evicts job %d, though others should go first", job->id, victim->id);
    saw(auditor, SAW_START_TAKEN_BACK, victim->is_unconfirmed);
    saw(auditor, SAW_SEVERAL_VICTIMS, victims != JOB_BIT(victim));
}

void check_eviction(struct auditor *auditor, const struct job *job, job_set victims,
                    const struct booking *booking, unsigned closed)
{
    struct world *world = auditor->world;
    int64_t latest_s = world->now_s;
    foreach_job (other, world) {
        if (victims & JOB_BIT(other))
            check_victim(auditor, job, victims, other, closed);
        /* With no victims, it books what comes free before any would have gone. */
        if ((victims | leavers(world)) & JOB_BIT(other) ||
            (!victims && may_evict(auditor, job, other)))
            latest_s = MAX(latest_s, gone_s(auditor, other));
    }
    expect(world, !auditor->round.is_second, "job %d preempts while it is over a soft limit",
           job->id);
    expect(world, booking->start_s <= latest_s, "job %d books later than its victims leave",
           job->id);
    expect(world,
           !victims || booking->start_s != TIME_NONE ||
               engine_job_is_running(world->engine, job->id),
           "job %d evicts in vain", job->id);
    if (!victims || booking->start_s <= world->now_s + 1 ||
        blocks(auditor, job, &terms_of(auditor, job)->most))
        return;
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(world), job);
    plan.closed_nodes |= closed;
    expect(world, plan_earliest_s(&plan, job) > booking->start_s,
           "job %d evicts for what comes free anyway", job->id);
}

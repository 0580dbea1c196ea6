/* What stood in a job's way at its turn in a finished pass. */
#include "pass.h"

#include <string.h>

job_set running_jobs(const struct world *world)
{
    job_set running = 0;
    foreach_job (job, world)
        running |= job->phase == RUNNING ? JOB_BIT(job) : 0;
    return running;
}

bool may_preempt(const struct auditor *auditor, const struct job *job, const struct job *victim)
{
    const struct terms *terms = terms_of(auditor, job);
    struct who who = who_is(auditor, victim);
    return is_listed(terms->qos->preempts, who.qos) ||
           is_listed(terms->partition->preempts, who.partition);
}

unsigned partition_nodes(const struct pass *pass, const struct job *job)
{
    return node_bits(pass->world->policy, opinion_of(pass, job)->terms.partition->nodes);
}

job_set possibly_before(const struct pass *pass, const struct job *job)
{
    job_set before = 0;
    foreach_job (other, pass->world)
        if (other != job && (pass->started | pass->waiting) & JOB_BIT(other) &&
            !is_surely_before(pass->auditor, job, other))
            before |= JOB_BIT(other);
    return before;
}

job_set running_at_turn(const struct pass *pass, job_set before)
{
    return pass->running & (~pass->started | before);
}

bool keeps_its_place(const struct pass *pass, const struct job *job)
{
    const struct opinion *opinion = opinion_of(pass, job);
    return opinion->in_pass &&
           (opinion->may_hold_an_eviction ||
            (pass->rules->keep_bookings && opinion->earlier_booking.start_s != TIME_NONE));
}

void plan_at_turn(const struct pass *pass, const struct job *job, job_set before, struct plan *plan)
{
    job_set keepers = 0;
    foreach_job (other, pass->world)
        keepers |= other != job && keeps_its_place(pass, other) ? JOB_BIT(other) : 0;
    plan_begin(plan, pass->auditor, running_at_turn(pass, before | keepers), MINUTE_S);
    foreach_job (other, pass->world) {
        const struct opinion *opinion = opinion_of(pass, other);
        bool has_moved =
            memcmp(&opinion->booking, &opinion->earlier_booking, sizeof opinion->booking) != 0;
        if ((before | keepers) & JOB_BIT(other))
            plan_add_booking(plan, other, &opinion->booking);
        if (keepers & JOB_BIT(other) && has_moved && !is_surely_before(pass->auditor, other, job))
            plan_add_booking(plan, other, &opinion->earlier_booking);
    }
}

bool is_surely_blocked(const struct pass *pass, const struct job *job)
{
    job_set running = pass->running & ~pass->started;
    const struct amounts *least = &opinion_of(pass, job)->terms.least;
    return blocks(pass->auditor, job, least, running) & ~(unsigned)BY_SOFT_LIMIT;
}

unsigned nodes_possibly_barred(const struct pass *pass, const struct job *job, job_set before)
{
    bool may_not_pass =
        has_flag(pass, job, QOS_NO_BACKFILL) || pass->rules->backfill == BACKFILL_NONE;
    unsigned barred = 0;
    foreach_job (other, pass->world) {
        if (!(before & pass->waiting & JOB_BIT(other)) || is_surely_blocked(pass, other))
            continue;
        if (may_not_pass && partition_nodes(pass, job) & partition_nodes(pass, other))
            return ~0U;
        if (has_flag(pass, other, QOS_NEXT_TO_RUN))
            barred |= opinion_of(pass, other)->terms.nodes;
    }
    return job->request->cpus ? barred : 0;
}

int32_t pool_of(const struct pass *pass, const struct job *job)
{
    for (int32_t i = 0; i < pass->rules->pool_count; i++)
        if (is_listed(pass->rules->pools[i].qos, opinion_of(pass, job)->terms.qos->name))
            return i;
    return -1;
}

int32_t bookings_allowed(const struct pass *pass, const struct job *job)
{
    int32_t pool = pool_of(pass, job);
    return pool < 0 ? pass->rules->bookings : pass->rules->pools[pool].bookings;
}

int64_t longest_grace_s(const struct pass *pass)
{
    int64_t grace_s = MINUTE_S;
    for (int32_t i = 0; i < pass->world->policy->qos_count; i++)
        grace_s = MAX(grace_s, pass->world->policy->qos[i].grace_s);
    return grace_s;
}

static bool depends_on_a_start(const struct pass *pass, const struct job *job)
{
    for (int32_t i = 0; i < job->request->dependency_count; i++)
        if (pass->started & JOB_BIT(&pass->world->jobs[job->script->dependencies[i].target_id]))
            return true;
    return false;
}

bool may_have_been_repeated(const struct pass *pass, job_set before)
{
    foreach_job (job, pass->world) {
        const struct opinion *opinion = opinion_of(pass, job);
        if (opinion->evicted ||
            ((job->phase == WAITING || opinion->started) && depends_on_a_start(pass, job)))
            return true;
        if (!(pass->waiting & JOB_BIT(job)) ||
            !blocks(pass->auditor, job, &opinion->terms.most, pass->running))
            continue;
        bool was_free =
            !blocks(pass->auditor, job, &opinion->terms.least, pass->running & ~pass->started);
        bool may_have_kept =
            pass->rules->keep_bookings && opinion->earlier_booking.start_s != TIME_NONE;
        if (opinion->booking.start_s != TIME_NONE ||
            (was_free && (before & JOB_BIT(job) || may_have_kept)))
            return true;
    }
    return pass->auditor->cap_moved_midway || pass->may_have_taken_back;
}

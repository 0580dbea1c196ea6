#include "engine/pass/blockers.h"

#include "engine/lifecycle/dependencies.h"

struct blocker blocker_for(const struct engine *engine, const struct job *job,
                           const struct amounts *amounts, const struct placement *placement)
{
    const struct job_class *job_class = job->job_class;
    const struct admitted_request *admitted = &job_class->admitted;
    struct blocker blocker = {BLOCKER_NONE};
    int32_t throttle = job_class->request->array_throttle;
    if (throttle > 0 && job->array && job->array->running >= throttle)
        return (struct blocker){BLOCKER_THROTTLE};
    struct holding holding = {amounts, &admitted->demand, placement};
    if (limits_block(job_class->counters, &holding, admitted->time_limit_s, &blocker.violation))
        blocker.kind = blocker.violation.limit->soft ? BLOCKER_SOFT_LIMIT : BLOCKER_LIMIT;
    if (blocker.kind == BLOCKER_LIMIT || admitted->partition->payment != PAYMENT_PREPAID)
        return blocker;
    blocker.cost = cost_of_time(amounts->billing, admitted->charge_factor, admitted->time_limit_s);
    if (blocker.cost > 0 && blocker.cost > bank_funds(engine->bank, admitted->payer).available)
        blocker.kind = BLOCKER_FUNDS;
    return blocker;
}

struct blocker blocker_ahead_of(const struct engine *engine, const struct job *job)
{
    return blocker_for(engine, job, &job->job_class->admitted.amounts, NULL);
}

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation)
{
    const struct admitted_request *admitted = &job->job_class->admitted;
    return billing_of_placement(engine->policy, admitted->partition, &admitted->demand,
                                &allocation->placement)
        .amounts;
}

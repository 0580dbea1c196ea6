#include "engine/pass/obstacles.h"

#include "engine/lifecycle/dependencies.h"

struct obstacle obstacle_for(const struct engine *engine, const struct job *job,
                             const struct amounts *amounts)
{
    const struct job_class *job_class = job->job_class;
    const struct admitted_request *admitted = &job_class->admitted;
    struct obstacle obstacle = {OBSTACLE_NONE};
    int32_t throttle = job_class->request->array_throttle;
    if (throttle > 0 && job->array && job->array->running >= throttle)
        return (struct obstacle){OBSTACLE_THROTTLE};
    if (limits_block(job_class->counters, amounts, admitted->time_limit_s, &obstacle.breach))
        obstacle.kind = obstacle.breach.limit->soft ? OBSTACLE_SOFT_LIMIT : OBSTACLE_LIMIT;
    if (obstacle.kind == OBSTACLE_LIMIT || admitted->partition->payment != PAYMENT_PREPAID)
        return obstacle;
    obstacle.cost = cost_of_time(amounts->billing, admitted->charge_factor, admitted->time_limit_s);
    if (obstacle.cost > 0 && obstacle.cost > bank_funds(engine->bank, admitted->payer).available)
        obstacle.kind = OBSTACLE_FUNDS;
    return obstacle;
}

struct obstacle obstacle_ahead_of(const struct engine *engine, const struct job *job)
{
    return obstacle_for(engine, job, &job->job_class->admitted.amounts);
}

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation)
{
    const struct admitted_request *admitted = &job->job_class->admitted;
    return billing_of_placement(engine->policy, admitted->partition, &admitted->demand.shape,
                                &allocation->placement)
        .amounts;
}

#include "engine/pass/obstacles.h"

#include "engine/lifecycle/dependencies.h"

struct obstacle obstacle_for(const struct engine *engine, const struct job *job,
                             const struct amounts *amounts)
{
    const struct job_class *job_class = job->job_class;
    const struct terms *terms = &job_class->terms;
    struct obstacle obstacle = {OBSTACLE_NONE};
    int32_t throttle = job_class->request->array_throttle;
    if (throttle > 0 && job->array && job->array->running >= throttle)
        return (struct obstacle){OBSTACLE_THROTTLE};
    if (limits_block(job_class->counters, amounts, terms->time_limit_s, &obstacle.breach))
        obstacle.kind = obstacle.breach.limit->soft ? OBSTACLE_SOFT_LIMIT : OBSTACLE_LIMIT;
    if (obstacle.kind == OBSTACLE_LIMIT || terms->partition->payment != PAYMENT_PREPAID)
        return obstacle;
    obstacle.cost = cost_of_time(amounts->billing, terms->charge_factor, terms->time_limit_s);
    if (obstacle.cost > 0 && obstacle.cost > bank_funds(engine->bank, terms->payer).available)
        obstacle.kind = OBSTACLE_FUNDS;
    return obstacle;
}

struct obstacle obstacle_ahead_of(const struct engine *engine, const struct job *job)
{
    return obstacle_for(engine, job, &job->job_class->terms.amounts);
}

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation)
{
    const struct terms *terms = &job->job_class->terms;
    return billing_of_placement(engine->policy, terms->partition, &terms->demand.shape,
                                &allocation->placement)
        .amounts;
}

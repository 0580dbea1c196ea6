#include "engine/lifecycle/blockers.h"

#include "engine/lifecycle/dependencies.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* What evictors will need when their victims have gone. The limits count that themselves. */
struct pledges {
    int64_t tasks;    /* of the job's array */
    micro_units cost; /* to its payer */
};

static struct pledges pledges_beside(const struct engine *engine, const struct job *job)
{
    struct pledges pledges = {0};
    for (guint i = 0; engine->evictor_count > 0 && i < engine->booked.count; i++) {
        const struct job *evictor = engine->booked.items[i];
        const struct applicant *applicant = evictor->job_class->applicant;
        if (!job_is_evictor(evictor))
            continue;
        pledges.tasks += evictor->array == job->array;
        if (applicant->partition->payment == PAYMENT_PREPAID &&
            g_str_equal(applicant->payer, job->job_class->applicant->payer))
            pledges.cost +=
                cost_of_time(amounts_of_allocation(engine, evictor, evictor->booking).billing,
                             applicant->charge_factor, evictor->job_class->time_limit_s);
    }
    return pledges;
}

static bool lacks_funds(const struct engine *engine, const struct job *job,
                        const struct amounts *amounts, micro_units *cost)
{
    const struct applicant *applicant = job->job_class->applicant;
    if (applicant->partition->payment != PAYMENT_PREPAID)
        return false;
    *cost = cost_of_time(amounts->billing, applicant->charge_factor, job->job_class->time_limit_s);
    return *cost > 0 && bank_funds(engine->bank, applicant->payer).available <
                            (wide_units)*cost + pledges_beside(engine, job).cost;
}

bool blocker_lacks_funds(const struct engine *engine, const struct job *job)
{
    micro_units cost = 0;
    return lacks_funds(engine, job, &job->job_class->fit_group->amounts, &cost);
}

static struct blocker find_blocker(const struct engine *engine, const struct job *job,
                                   const struct amounts *amounts, const struct placement *placement)
{
    const struct job_class *job_class = job->job_class;
    const struct applicant *applicant = job_class->applicant;
    struct blocker blocker = {BLOCKER_NONE};
    int32_t throttle = applicant->request->array_throttle;
    if (throttle > 0 && job->array &&
        job->array->running + pledges_beside(engine, job).tasks >= throttle)
        return (struct blocker){BLOCKER_THROTTLE};
    struct holding holding = {amounts, &job_class->demand, placement};
    if (limits_block(applicant->counters, &holding, job_class->time_limit_s, &blocker.violation))
        blocker.kind = blocker.violation.limit->soft ? BLOCKER_SOFT_LIMIT : BLOCKER_LIMIT;
    if (blocker.kind != BLOCKER_LIMIT && lacks_funds(engine, job, amounts, &blocker.cost))
        blocker.kind = BLOCKER_FUNDS;
    return blocker;
}

inline struct blocker blocker_for(const struct engine *engine, const struct job *job,
                                  const struct amounts *amounts, const struct placement *placement)
{
    const struct applicant *applicant = job->job_class->applicant;
    /* Most jobs are subject to none of the three kinds. */
    if (job->array || applicant->counters || applicant->partition->payment == PAYMENT_PREPAID)
        return find_blocker(engine, job, amounts, placement);
    return (struct blocker){BLOCKER_NONE};
}

struct blocker blocker_ahead_of(const struct engine *engine, const struct job *job)
{
    if (job_is_evictor(job))
        return (struct blocker){BLOCKER_NONE}; /* it counts as running already */
    return blocker_for(engine, job, &job->job_class->fit_group->amounts, NULL);
}

struct blocker blocker_on(const struct engine *engine, const struct job *job,
                          const struct allocation *allocation)
{
    struct amounts amounts = amounts_of_allocation(engine, job, allocation);
    return blocker_for(engine, job, &amounts, &allocation->placement);
}

void blocker_note(const struct engine *engine, const struct job *job, const struct blocker *blocker)
{
    struct class_turns *turns = job_class_turns(job->job_class);
    turns->blocker = *blocker;
    turns->blocker_scan = engine->scan_count;
}

bool blocker_bar_nodes(const struct engine *engine, const struct blocker *blocker,
                       struct bitset *barred)
{
    const struct cluster *cluster = engine->planner->cluster;
    const struct limit_violation *violation = &blocker->violation;
    if ((blocker->kind != BLOCKER_LIMIT && blocker->kind != BLOCKER_SOFT_LIMIT) ||
        violation->measure != MEASURE_RESOURCE)
        return false;
    int32_t count_before = bitset_count(barred, 0, barred->size);
    for (int32_t i = 0; i < cluster->node_type_count; i++) {
        const struct node_type *node_type = &cluster->node_types[i];
        if (hardware_count_in(node_type->hardware, violation->limit->resource.index,
                              &node_type->total) > 0)
            bitset_add_all(barred, node_type->nodes);
    }
    return bitset_count(barred, 0, barred->size) > count_before;
}

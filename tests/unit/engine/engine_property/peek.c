#include "peek.h"

#include "engine/pass/backfill_state.h"
#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"

struct peeked_booking peek_booking(const struct engine *engine, int64_t job_id)
{
    static const enum peeked_kind kinds[] = {
        [BOOKING_FRESH] = IS_FRESH, [BOOKING_KEPT] = IS_KEPT, [BOOKING_EVICTOR] = IS_EVICTOR};
    const struct job *job = engine_job(engine, job_id);
    if (!job || !job->booking)
        return (struct peeked_booking){TIME_NONE};
    const struct allocation *booking = job->booking;
    struct peeked_booking peeked = {booking->from_s, kinds[job->booking_kind], &booking->placement,
                                    .stock_cpus = booking->stock ? (int32_t)booking->cpus : 0};
    const int32_t *node_types = engine->planner->cluster->node_type_of_node;
    for (int32_t node = 0; booking->stock && node < engine->policy->node_count; node++)
        peeked.stock_nodes |= (unsigned)bitset_has(booking->stock->node_types, node_types[node])
                              << node;
    return peeked;
}

struct action_list peek_actions(const struct engine *engine)
{
    return (struct action_list){engine->actions.items, engine->actions.count};
}

struct peeked_shares peek_shares(struct engine *engine, int64_t job_id)
{
    int32_t holder = engine_job(engine, job_id)->job_class->applicant->share_holder;
    double factor = fairshare_factor(engine->fairshare, holder, engine->now_s);
    const struct burden *burden = fairshare_burden(engine->fairshare, holder, engine->now_s);
    return (struct peeked_shares){factor, burden->usage_factor,
                                  fairshare_catches_up(engine->fairshare, holder, engine->now_s)};
}

bool peek_is_far_off(struct engine *engine, int64_t job_id)
{
    return backfill_is_far_off(engine, engine_job(engine, job_id));
}

int64_t peek_clock_s(const struct engine *engine, int64_t job_id)
{
    return estimates_clock_s(engine_job(engine, job_id));
}

int64_t peek_promised_s(const struct engine *engine, int64_t job_id)
{
    return engine_job(engine, job_id)->promised_s;
}

double peek_priority(struct engine *engine, int64_t job_id)
{
    return priority_of(engine, engine_job(engine, job_id)).total;
}

#include "engine/pass/resumption.h"

#include "engine/pass/candidates.h"
#include "engine/pass/preemption.h"

void resumption_note_eligible(struct engine *engine, struct job *job)
{
    struct walk *walk = engine->walk;
    /* The job before it in its class queue got nothing, or has a turn to come and will pass it on.
     */
    if (job->previous && !job->previous->booking)
        return;
    if (walk->newcomer_count == G_N_ELEMENTS(walk->newcomers))
        resumption_spoil(engine);
    else
        walk->newcomers[walk->newcomer_count++] = job;
}

static bool would_go_alike(const struct engine *engine, const struct job *job, enum outcome outcome)
{
    /* A start changes which nodes are fullest, and so those that the bookings before it get. */
    if (outcome == STARTED)
        return engine->booked.count == 0 || engine->policy->node_count == 1;
    /* One that could have booked has no start in sight, and the horizon moves. */
    if (outcome == WAITING && walk_has_booking_left(engine, job) &&
        !job_has_flag(job, QOS_NO_BOOKING))
        return false;
    return !may_preempt(job);
}

void resumption_note_turn(struct engine *engine, const struct job *job, enum outcome outcome,
                          bool holds_back)
{
    if (!would_go_alike(engine, job, outcome))
        resumption_spoil(engine);
    if (outcome == BOOKED || holds_back)
        engine->walk->last_in_the_way = job;
}

static bool time_has_changed_nothing(struct engine *engine)
{
    const struct walk *walk = engine->walk;
    if (engine->now_s >= walk->steady_until_s || priority_epoch(engine) != walk->epoch ||
        bank_counts(engine->bank).entries != walk->ledger_entry_count ||
        reservations_next_edge_s(engine->planner->reservations, walk->began_s) <= engine->now_s)
        return false;
    for (guint i = 0; i < engine->booked.count; i++)
        if (((const struct job *)engine->booked.items[i])->booking->from_s <= engine->now_s)
            return false;
    /* The turns that were left have the priorities of that time. */
    return !walk->is_over || engine->policy->priority.weights[FACTOR_AGE] == 0;
}

static bool may_join(struct engine *engine, const struct job *job)
{
    const struct job *last = engine->walk->last_in_the_way;
    return !job_has_flag(job, QOS_NO_BACKFILL) &&
           (!last || priority_goes_before(engine, last, job));
}

bool resumption_begin(struct engine *engine)
{
    struct walk *walk = engine->walk;
    if (!walk->may_resume || !time_has_changed_nothing(engine))
        return false;
    for (size_t i = 0; i < walk->newcomer_count; i++)
        if (!may_join(engine, walk->newcomers[i]))
            return false;

    for (size_t i = 0; i < walk->newcomer_count; i++) {
        struct steady_key steady = priority_steady_key(engine, walk->newcomers[i]);
        walk_note_key(engine, steady.rises, steady.until_s);
        candidates_add_newcomer(engine, walk->newcomers[i]);
    }
    walk->newcomer_count = 0;
    if (walk->is_over)
        candidates_review_end(engine);
    return true;
}

#include "engine/pass/incremental.h"

#include "engine/pass/candidates.h"
#include "engine/pass/preemption.h"

void incremental_note_eligible(struct engine *engine, struct job *job)
{
    struct scan *scan = engine->scan;
    /* The job before it in its class queue got nothing, or has a turn to come and will pass it on.
     */
    if (job->previous && !job->previous->booking)
        return;
    if (scan->newcomer_count == G_N_ELEMENTS(scan->newcomers))
        incremental_invalidate(engine);
    else
        scan->newcomers[scan->newcomer_count++] = job;
}

static bool would_go_alike(const struct engine *engine, const struct job *job, enum outcome outcome)
{
    /* A start changes which nodes are fullest, and so those that the bookings before it get. */
    if (outcome == STARTED)
        return engine->booked.count == 0 || engine->policy->node_count == 1;
    /* One that could have booked has no start in sight, and the horizon moves. */
    if (outcome == WAITING && scan_has_booking_left(engine, job) &&
        !job_has_flag(job, QOS_NO_BOOKING))
        return false;
    return !may_preempt(job);
}

void incremental_note_turn(struct engine *engine, const struct job *job, enum outcome outcome,
                           bool holds_back)
{
    if (!would_go_alike(engine, job, outcome))
        incremental_invalidate(engine);
    if (outcome == BOOKED || holds_back)
        engine->scan->last_in_the_way = job;
}

static bool time_has_changed_nothing(struct engine *engine)
{
    const struct scan *scan = engine->scan;
    if (engine->now_s >= scan->steady_until_s || priority_epoch(engine) != scan->epoch ||
        bank_counts(engine->bank).entries != scan->ledger_entry_count ||
        reservations_next_edge_s(engine->planner->reservations, scan->began_s) <= engine->now_s)
        return false;
    for (guint i = 0; i < engine->booked.count; i++)
        if (((const struct job *)engine->booked.items[i])->booking->from_s <= engine->now_s)
            return false;
    /* The turns that were left have the priorities of that time. */
    return !scan->is_over || engine->policy->priority.weights[FACTOR_AGE] == 0;
}

static bool may_join(struct engine *engine, const struct job *job)
{
    const struct job *last = engine->scan->last_in_the_way;
    return !job_has_flag(job, QOS_NO_BACKFILL) &&
           (!last || priority_goes_before(engine, last, job));
}

bool incremental_begin(struct engine *engine)
{
    struct scan *scan = engine->scan;
    if (!scan->may_resume || !time_has_changed_nothing(engine))
        return false;
    for (size_t i = 0; i < scan->newcomer_count; i++)
        if (!may_join(engine, scan->newcomers[i]))
            return false;

    for (size_t i = 0; i < scan->newcomer_count; i++) {
        struct steady_key steady = priority_steady_key(engine, scan->newcomers[i]);
        scan_note_key(engine, steady.rises, steady.until_s);
        candidates_add_newcomer(engine, scan->newcomers[i]);
    }
    scan->newcomer_count = 0;
    if (scan->is_over)
        candidates_review_end(engine);
    return true;
}

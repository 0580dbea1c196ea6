#include "engine/pass/incremental.h"

#include "engine/lifecycle/blockers.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/slack.h"

static int64_t change_count(const struct engine *engine)
{
    return engine->planner->change_count + engine->queue_change_count +
           bank_counts(engine->bank).entries;
}

void incremental_begin(struct engine *engine, struct last_scan *last, struct epoch epoch)
{
    *last = (struct last_scan){
        .stands = true,
        .epoch = epoch,
        .next_edge_s = reservations_next_edge_s(engine->planner->reservations, engine->now_s),
        .last_in_the_way = {.stage = -1}};
}

static bool would_change_earlier_turns(const struct engine *engine, const struct last_scan *last,
                                       unsigned repeat_because)
{
    if (last->has_unsteady_turn || repeat_because & ~(unsigned)(JOB_STARTED | KEPT_BOOKING_MADE))
        return true;
    /* A start changes which nodes are fullest, and so those that the bookings before it get. */
    return last->has_fresh_booking && engine->policy->node_count > 1;
}

void incremental_note_turn(const struct engine *engine, struct last_scan *last,
                           const struct job *job, const struct turn *turn,
                           const struct place *place)
{
    /* An earmark ends with its scan, and any start may have changed it. */
    if (turn->has_earmarked ||
        (turn->repeat_because && would_change_earlier_turns(engine, last, turn->repeat_because)))
        last->stands = false;
    if (turn->outcome == STARTED)
        return;
    /* One that holds others back with no booking may be blocked or put off in the next scan. */
    last->has_unsteady_turn |= turn->is_unsteady || (turn->holds_back && !job->booking);
    last->has_fresh_booking |=
        job->booking && job->booking_kind == BOOKING_FRESH && !job->booking->stock;
    if (turn->blocker == BLOCKER_SOFT_LIMIT) {
        last->has_unsteady_turn = true;
        last->last_in_the_way = (struct place){STAGE_COUNT};
    } else if ((job->booking || turn->holds_back || turn->is_unsteady) &&
               place_is_before(&last->last_in_the_way, place)) {
        last->last_in_the_way = *place;
    }
}

static bool a_booked_job_is_blocked(const struct engine *engine)
{
    for (guint i = 0; i < engine->booked.count; i++)
        if (blocker_ahead_of(engine, engine->booked.items[i]).kind != BLOCKER_NONE)
            return true;
    return false;
}

void incremental_end(const struct engine *engine, struct last_scan *last, unsigned repeat_because)
{
    if (repeat_because & WAY_GIVEN || engine->backfill->has_unsteady_passer)
        last->stands = false;
    if (last->stands && repeat_because & JOB_STARTED)
        last->stands = engine->evictor_count == 0 && !a_booked_job_is_blocked(engine);
    last->change_count = change_count(engine);
}

static bool may_join(struct engine *engine, const struct last_scan *last, const struct job *job)
{
    /* The last scan has not prepared for these. */
    if (job_has_flag(job, QOS_NO_BACKFILL) || may_preempt(job) || slack_may_concern(engine, job))
        return false;
    if (last->last_in_the_way.stage < 0)
        return true;
    struct place place = order_place(engine, job);
    return place_is_before(&last->last_in_the_way, &place);
}

bool incremental_may_resume(struct engine *engine, const struct last_scan *last)
{
    const struct backfill_state *state = engine->backfill;
    if (!last->stands || last->change_count != change_count(engine) ||
        engine->now_s >= MIN(last->next_edge_s, MIN(state->first_booked_s, state->retry_s)) ||
        engine->newcomer_count > MOST_NEWCOMERS ||
        !epochs_equal(priority_epoch(engine), last->epoch))
        return false;
    for (int64_t i = 0; i < engine->newcomer_count; i++)
        if (!may_join(engine, last, engine->newcomers[i]))
            return false;
    return backfill_stocks_suit(engine);
}

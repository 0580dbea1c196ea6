/* The rules of a turn, as "A pass" in docs/policy.md numbers them. Read from the bottom up. */
#include "engine/pass/rules.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/runs.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/earmarks.h"
#include "engine/pass/kept_bookings.h"
#include "engine/pass/preemption.h"
#include "engine/pass/retry.h"
#include "engine/queue/estimates.h"
#include "engine/queue/queue.h"

static void note_unsteady(struct turn *turn, int64_t retry_s)
{
    turn->is_unsteady = true;
    turn->retry_s = MIN(turn->retry_s, retry_s);
}

/* Rule 1: a job that a limit or its funds block is passed over.
 * Rule 5: in the second round a soft limit blocks nobody. */
static bool blocks(const struct engine *engine, const struct blocker *blocker)
{
    return blocker->kind != BLOCKER_NONE &&
           !(blocker->kind == BLOCKER_SOFT_LIMIT && engine->backfill->soft_limits_lifted);
}

static enum outcome pass_over(struct engine *engine, const struct job *job,
                              const struct blocker *blocker, struct turn *turn)
{
    blocker_note(engine, job, blocker);
    turn->blocker = blocker->kind;
    return BLOCKED;
}

/* Limits and funds are tested again on the allocation, which may be spread over more nodes, or
 * dearer ones, than was foreseen. Takes over the allocation either way. */
static bool start_on(struct engine *engine, struct job *job, const struct allocation *allocation,
                     struct blocker *blocker)
{
    struct amounts amounts = amounts_of_allocation(engine, job, allocation);
    *blocker = blocker_for(engine, job, &amounts, &allocation->placement);
    if (blocks(engine, blocker)) {
        g_free(allocation->placement.shares);
        return false;
    }
    runs_start(engine, job, allocation, &amounts);
    return true;
}

/* Packing knows nothing of limits, so other nodes may do: the fewest, or those without a type of
 * GPU or other resource whose cap is full. */
static bool start_elsewhere(struct engine *engine, struct job *job, struct attempt attempt,
                            struct blocker *blocker)
{
    struct allocation allocation;
    attempt.fewest_nodes = true;
    g_autofree struct bitset *barred = bitset_new(engine->policy->node_count);
    if (attempt.barred)
        bitset_assign(barred, attempt.barred);
    attempt.barred = barred;
    do {
        if (!planner_fit_at(engine->planner, &attempt, &allocation))
            return false;
        if (start_on(engine, job, &allocation, blocker))
            return true;
    } while (blocker_bar_nodes(engine, blocker, barred));
    return false;
}

/* Rule 2: a job starts if it fits now. */
static enum outcome try_to_start(struct engine *engine, struct job *job, struct attempt attempt,
                                 struct turn *turn)
{
    struct allocation allocation;
    struct blocker blocker;
    if (!planner_fit_now(engine->planner, &attempt, &allocation)) {
        if (planner_misses_by_rounding(engine->planner, &attempt))
            note_unsteady(turn, retry_fit_s(engine, job));
        return WAITING;
    }
    if (start_on(engine, job, &allocation, &blocker) ||
        start_elsewhere(engine, job, attempt, &blocker))
        return STARTED;
    note_unsteady(turn, retry_fit_s(engine, job));
    return pass_over(engine, job, &blocker, turn);
}

/* Rule 3: else it preempts, if it may and that would let it start. A job over a soft limit gets
 * only what is idle. */
static enum outcome try_to_preempt(struct engine *engine, struct job *job,
                                   const struct bitset *barred, struct turn *turn)
{
    if (!may_preempt(job) || engine->backfill->soft_limits_lifted)
        return WAITING;
    struct eviction eviction = preempt_for(engine, job, barred);
    if (!eviction.is_booked) {
        note_unsteady(turn, eviction.had_candidates ? retry_eviction_s(engine, job) : TIME_NEVER);
        return WAITING;
    }
    turn->repeat_because |= EVICTOR_BOOKED | (eviction.took_back ? START_TAKEN_BACK : 0);
    if (job->booking->from_s > engine->now_s)
        return BOOKED;
    /* Its victims had not really started, so their room is free at once. */
    struct allocation booking = queue_lift_booking(engine, job);
    g_free(booking.placement.shares);
    return try_to_start(engine, job, (struct attempt){demand_of(job), engine->now_s, barred}, turn);
}

/* Rule 4: else it books its earliest start, if its pool has a booking left. */
static enum outcome try_to_book(struct engine *engine, struct job *job, struct attempt attempt,
                                struct turn *turn)
{
    if (job_has_flag(job, QOS_NO_BOOKING) || !backfill_may_book(engine, job))
        return WAITING;
    struct allocation allocation;
    bool is_kept =
        engine->policy->scheduling.keep_bookings && !engine->backfill->soft_limits_lifted;
    attempt.from_stock = true;
    attempt.is_fresh = !is_kept;
    attempt.hint = &job_class_turns(job->job_class)->booking_hint;
    if (!planner_fit_earliest(engine->planner, &attempt, &allocation)) {
        note_unsteady(turn, retry_horizon_s(engine));
        return WAITING;
    }
    queue_book(engine, job, &allocation, is_kept ? BOOKING_KEPT : BOOKING_FRESH);
    backfill_count_booking(engine, job);
    turn->repeat_because |= is_kept ? KEPT_BOOKING_MADE : 0;
    return BOOKED;
}

/* A `no_backfill` job that may not start can still book, if it would have to wait anyway. */
static enum outcome wait_in_line(struct engine *engine, struct job *job, struct attempt attempt,
                                 struct turn *turn)
{
    turn->blocker = BLOCKER_NO_BACKFILL;
    if (backfill_is_closed_to(engine, job))
        return BLOCKED;
    if (!planner_could_fit_now(engine->planner, &attempt))
        return try_to_book(engine, job, attempt, turn);
    note_unsteady(turn, retry_fit_s(engine, job));
    return BLOCKED;
}

/* In room that an overdue job has earmarked, a job may only backfill. */
static enum outcome try_earmarked_room(struct engine *engine, struct job *job,
                                       const struct blocker *earmarked, struct turn *turn)
{
    struct attempt attempt = {demand_of(job), engine->now_s, backfill_barred_nodes(engine)};
    if (backfill_held_back_by(engine, job) != BLOCKER_NO_BACKFILL &&
        try_to_start(engine, job, attempt, turn) == STARTED)
        return STARTED;
    return pass_over(engine, job, earmarked, turn);
}

/* Rules 1 to 4 for a job with no booking. */
static enum outcome follow_rules(struct engine *engine, struct job *job, struct turn *turn)
{
    struct blocker blocker = blocker_ahead_of(engine, job);
    enum earmark_effect earmark =
        blocks(engine, &blocker) ? EARMARK_NONE : earmarks_on(engine, job, &blocker);
    if (earmark == EARMARK_ALLOWS_BACKFILL)
        return try_earmarked_room(engine, job, &blocker, turn);
    if (earmark == EARMARK_NONE && blocker.kind == BLOCKER_LIMIT)
        earmarks_make(engine, job, turn);
    if (blocks(engine, &blocker))
        return pass_over(engine, job, &blocker, turn);

    /* A job that holds nothing waits for nobody, and nobody for it. */
    struct attempt attempt = {demand_of(job), engine->now_s};
    if (demand_of(job)->shape.cpus == 0)
        return try_to_start(engine, job, attempt, turn) == STARTED ? STARTED : BLOCKED;

    attempt.barred = backfill_barred_nodes(engine);
    enum blocker_kind hindrance = backfill_held_back_by(engine, job);
    if (hindrance != BLOCKER_NONE)
        blocker_note(engine, job, &(struct blocker){hindrance});
    if (hindrance == BLOCKER_NO_BACKFILL)
        return wait_in_line(engine, job, attempt, turn);

    enum outcome outcome = try_to_start(engine, job, attempt, turn);
    if (outcome == WAITING)
        outcome = try_to_preempt(engine, job, attempt.barred, turn);
    if (outcome == WAITING)
        outcome = try_to_book(engine, job, attempt, turn);
    return outcome;
}

/* Like jobs keep their order: once one has got nothing, the rest get nothing in this round. One
 * that only its own past may have kept from evicting does not speak for them. */
static enum outcome follow_rules_in_line(struct engine *engine, struct job *job, struct turn *turn)
{
    struct job_class *job_class = job->job_class;
    if (backfill_is_stalled(engine, job_class)) {
        turn->blocker = job_class->turns->stalled_by;
        return BLOCKED;
    }
    enum outcome outcome = follow_rules(engine, job, turn);
    if (outcome == BLOCKED ||
        (outcome == WAITING && !(may_preempt(job) && has_eviction_history(job)))) {
        job_class_turns(job_class)->stalled_round = engine->backfill->round;
        job_class->turns->stalled_by = turn->blocker;
    }
    return outcome;
}

/* When its time has come it starts, on its booked nodes if a limit forbids the others. */
static enum outcome start_as_booked(struct engine *engine, struct job *job,
                                    const struct kept_booking *kept, struct turn *turn)
{
    struct attempt attempt = {demand_of(job), engine->now_s};
    enum outcome outcome = try_to_start(engine, job, attempt, turn);
    struct allocation allocation;
    struct blocker blocker;
    if (outcome == STARTED ||
        !planner_fit_as_booked(engine->planner, demand_of(job), &kept->allocation, &allocation))
        return outcome;
    return start_on(engine, job, &allocation, &blocker) ? STARTED
                                                        : pass_over(engine, job, &blocker, turn);
}

/* The same rules for a job whose kept booking has been lifted off the plan. BOOKED stands for any
 * booking that it is left with. */
static enum outcome follow_rules_with_booking(struct engine *engine, struct job *job,
                                              struct kept_booking *kept, struct turn *turn)
{
    struct blocker blocker = kept_booking_blocker(engine, job, kept);
    if (blocks(engine, &blocker))
        return pass_over(engine, job, &blocker, turn);
    if (kept->allocation.from_s <= engine->now_s) {
        enum outcome outcome = start_as_booked(engine, job, kept, turn);
        return outcome == WAITING ? kept_booking_improve(engine, job, kept) : outcome;
    }

    /* Waiting jobs can keep it from starting early, unless its nodes are all idle: they may be
     * waiting for this very booking. */
    enum blocker_kind hindrance = backfill_held_back_by(engine, job);
    if (hindrance != BLOCKER_NONE && kept_booking_has_idle_nodes(engine, job))
        hindrance = BLOCKER_NONE;
    if (hindrance == BLOCKER_NO_BACKFILL)
        return kept_booking_put_back(engine, job, kept);
    struct attempt attempt = {demand_of(job), engine->now_s,
                              hindrance == BLOCKER_NONE ? NULL : backfill_barred_nodes(engine)};
    enum outcome outcome = try_to_start(engine, job, attempt, turn);
    if (outcome == STARTED)
        return STARTED;
    if (outcome == BLOCKED || hindrance != BLOCKER_NONE)
        return kept_booking_put_back(engine, job, kept);

    if (kept->kind != BOOKING_EVICTOR)
        outcome = try_to_preempt(engine, job, NULL, turn);
    return outcome == WAITING ? kept_booking_improve(engine, job, kept) : outcome;
}

/* A job with no start in sight holds nobody back. */
static void note_waiting(struct engine *engine, const struct job *job, struct turn *turn)
{
    if (turn->outcome == WAITING &&
        planner_is_hopeless(engine->planner, demand_of(job), engine->now_s)) {
        note_unsteady(turn, retry_horizon_s(engine));
        return;
    }
    backfill_note_waiting(engine, job);
    turn->holds_back = true;
}

bool rules_start_ahead(struct engine *engine, struct job *job)
{
    struct backfill_state *state = engine->backfill;
    struct turn turn = {.retry_s = TIME_NEVER};
    struct attempt attempt = {demand_of(job), engine->now_s, backfill_barred_nodes(engine)};
    enum outcome outcome = try_to_start(engine, job, attempt, &turn);
    state->retry_s = MIN(state->retry_s, turn.retry_s);
    state->has_unsteady_passer |= turn.is_unsteady;
    return outcome == STARTED;
}

struct turn rules_apply(struct engine *engine, struct job *job)
{
    struct backfill_state *state = engine->backfill;
    struct turn turn = {.retry_s = TIME_NEVER};
    if (job->booking) {
        struct kept_booking kept = kept_booking_lift(engine, job);
        turn.outcome = follow_rules_with_booking(engine, job, &kept, &turn);
        turn.repeat_because |= kept_booking_settle(engine, job, &kept);
    } else {
        turn.outcome = follow_rules_in_line(engine, job, &turn);
    }

    if (turn.outcome == STARTED)
        turn.repeat_because |= JOB_STARTED | (estimates_are_stale(engine) ? SCOUT_STARTED : 0);
    else if (turn.repeat_because)
        engine_act_remember(engine, job);
    if (turn.outcome == BOOKED) {
        state->first_booked_s = MIN(state->first_booked_s, job->booking->from_s);
        earmarks_make(engine, job, &turn);
    }
    if ((turn.outcome == BOOKED || turn.outcome == WAITING) && backfill_heeds_waiting(engine, job))
        note_waiting(engine, job, &turn);
    state->retry_s = MIN(state->retry_s, turn.retry_s);
    return turn;
}

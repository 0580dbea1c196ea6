#include "engine/pass/rules.h"

#include "engine/lifecycle/runs.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/pass/candidates.h"
#include "engine/pass/incremental.h"
#include "engine/pass/preemption.h"
#include "engine/queue/queue.h"

#include <string.h>

static void note_blocker(struct engine *engine, const struct job *job, struct blocker blocker)
{
    if (!job->job_class->blocker)
        job->job_class->blocker = g_new(struct blocker, 1);
    *job->job_class->blocker = blocker;
    job->job_class->blocker_scan = engine->scan_count;
}

static bool blocks(const struct engine *engine, const struct blocker *blocker)
{
    return blocker->kind != BLOCKER_NONE &&
           !(blocker->kind == BLOCKER_SOFT_LIMIT && engine->scan->soft_limits_lifted);
}

/* Rule 1. */
static enum outcome pass_over(struct engine *engine, struct job *job, struct blocker blocker)
{
    note_blocker(engine, job, blocker);
    if (blocker.kind == BLOCKER_SOFT_LIMIT) {
        pointers_add(&engine->scan->over_soft_limit, job);
        incremental_invalidate(engine);
    }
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

/* Rule 2. */
static enum outcome try_to_start(struct engine *engine, struct job *job, struct attempt attempt)
{
    struct allocation allocation;
    struct blocker blocker;
    if (!planner_fit_now(engine->planner, &attempt, &allocation)) {
        engine->scan->order_matters |=
            planner_has_idle_cpus(engine->planner, attempt.demand) || may_preempt(job);
        return WAITING;
    }
    if (start_on(engine, job, &allocation, &blocker))
        return STARTED;
    incremental_invalidate(engine); /* once it no longer fits, it may book */
    attempt.fewest_nodes = true;
    if (planner_fit_now(engine->planner, &attempt, &allocation) &&
        start_on(engine, job, &allocation, &blocker))
        return STARTED;
    return pass_over(engine, job, blocker);
}

/* Rule 3. A job over a soft limit gets only what is idle. */
static bool try_to_preempt(struct engine *engine, struct job *job, const struct bitset *barred)
{
    return may_preempt(job) && !engine->scan->soft_limits_lifted &&
           preempt_for(engine, job, barred);
}

/* Rule 4. */
static enum outcome try_to_book(struct engine *engine, struct job *job, struct attempt attempt)
{
    struct job_class *job_class = job->job_class;
    struct allocation allocation;
    if ((job_class->admitted.qos->flags & QOS_NO_BOOKING) || !scan_has_booking_left(engine, job))
        return WAITING;
    if (job_class->forget_count == engine->planner->forget_count)
        attempt.start_s = job_class->booked_s;
    if (!planner_fit_earliest(engine->planner, &attempt, &allocation))
        return WAITING;
    job_class->booked_s = allocation.from_s;
    job_class->forget_count = engine->planner->forget_count;
    queue_book(engine, job, &allocation);
    scan_count_booking(engine, job);
    candidates_note_booking(engine, job);
    return BOOKED;
}

/* What the jobs that wait ahead of this one forbid. */
static enum blocker_kind held_back_by(struct engine *engine, const struct job *job)
{
    const struct scan *scan = engine->scan;
    if (scan_is_closed_to(engine, job) ||
        ((job->job_class->admitted.qos->flags & QOS_NO_BACKFILL) &&
         scan_could_use(engine, job, scan->wanted)))
        return BLOCKER_NO_BACKFILL;
    if (scan->has_barred && scan_could_use(engine, job, scan->barred))
        return BLOCKER_NEXT_TO_RUN;
    return BLOCKER_NONE;
}

static enum outcome seek_resources(struct engine *engine, struct job *job)
{
    struct attempt attempt = {&job->job_class->admitted.demand, engine->now_s,
                              scan_barred_nodes(engine)};
    enum blocker_kind hindrance = held_back_by(engine, job);
    if (hindrance != BLOCKER_NONE)
        note_blocker(engine, job, (struct blocker){hindrance});
    if (hindrance == BLOCKER_NO_BACKFILL) {
        /* It may still book, if it would have to wait anyway. */
        engine->scan->order_matters |=
            planner_has_idle_cpus(engine->planner, attempt.demand) || may_preempt(job);
        if (scan_is_closed_to(engine, job) || planner_could_fit_now(engine->planner, &attempt))
            return BLOCKED;
        return try_to_book(engine, job, attempt);
    }
    enum outcome outcome = try_to_start(engine, job, attempt);
    if (outcome != WAITING)
        return outcome;
    return try_to_preempt(engine, job, attempt.barred) ? BOOKED : try_to_book(engine, job, attempt);
}

static bool same_allocation(const struct allocation *a, const struct allocation *b)
{
    return a->from_s == b->from_s && a->placement.count == b->placement.count &&
           memcmp(a->placement.shares, b->placement.shares,
                  a->placement.count * sizeof(struct node_share)) == 0;
}

static enum outcome keep(struct engine *engine, struct job *job, struct allocation *old)
{
    queue_book(engine, job, old);
    old->placement.shares = NULL;
    return BOOKED;
}

/* Moves a kept booking earlier if it can, and later only if it must. */
static enum outcome book_again(struct engine *engine, struct job *job, struct allocation *old)
{
    struct attempt attempt = {&job->job_class->admitted.demand, engine->now_s};
    bool holds = planner_allocation_holds(engine->planner, attempt.demand, old);
    if ((job->evicting && holds) || awaits_victims(engine, job))
        return keep(engine, job, old);
    bool counted = !job->evicting;
    job->evicting = false;
    if (try_to_preempt(engine, job, NULL))
        return BOOKED;
    if (!counted)
        return try_to_book(engine, job, attempt);

    struct allocation allocation = {0};
    bool found = planner_fit_earliest(engine->planner, &attempt, &allocation);
    if (holds && (!found || allocation.from_s >= old->from_s)) {
        g_free(allocation.placement.shares);
        return keep(engine, job, old);
    }
    if (found)
        queue_book(engine, job, &allocation);
    return found ? BOOKED : WAITING;
}

/* `old` is off the timeline; the caller frees its shares unless they have been taken over. */
static enum outcome use_booking(struct engine *engine, struct job *job, struct allocation *old)
{
    const struct demand *demand = &job->job_class->admitted.demand;
    bool due = old->from_s <= engine->now_s;
    /* The jobs that hold it back can stop it starting early, but not on time. Nor on an empty
     * machine, where they may be waiting for this very booking. */
    bool goes_first = due || engine->running.count == 0;
    enum blocker_kind hindrance = goes_first ? BLOCKER_NONE : held_back_by(engine, job);
    if (hindrance != BLOCKER_NONE && planner_allocation_holds(engine->planner, demand, old)) {
        struct attempt beside_them = {demand, engine->now_s, scan_barred_nodes(engine)};
        enum outcome early =
            hindrance == BLOCKER_NEXT_TO_RUN ? try_to_start(engine, job, beside_them) : WAITING;
        return early == WAITING ? keep(engine, job, old) : early;
    }
    enum outcome outcome = try_to_start(engine, job, (struct attempt){demand, engine->now_s});
    if (outcome != WAITING)
        return outcome;
    /* A job that is late through no fault of its own goes before later bookings. */
    struct allocation allocation;
    struct blocker blocker;
    if (!due || !planner_fit_as_booked(engine->planner, demand, old, &allocation))
        return book_again(engine, job, old);
    return start_on(engine, job, &allocation, &blocker) ? STARTED : pass_over(engine, job, blocker);
}

static enum outcome take_turn_with_booking(struct engine *engine, struct job *job,
                                           struct blocker blocker)
{
    struct scan *scan = engine->scan;
    if (blocks(engine, &blocker) && awaits_victims(engine, job))
        return BOOKED;
    bool was_counted = !job->evicting;
    struct allocation old = queue_lift_booking(engine, job);
    enum outcome outcome =
        blocks(engine, &blocker) ? pass_over(engine, job, blocker) : use_booking(engine, job, &old);
    if (outcome == BOOKED) {
        scan->kept_one_moved |= old.placement.shares && !same_allocation(job->booking, &old);
    } else {
        job->evicting = false;
        scan->kept_one_moved = true;
        if (was_counted)
            scan_return_booking(engine, job);
    }
    g_free(old.placement.shares);
    return outcome;
}

static enum outcome follow_the_rules(struct engine *engine, struct job *job)
{
    const struct demand *demand = &job->job_class->admitted.demand;
    struct blocker blocker = blocker_ahead_of(engine, job);
    if (job->booking)
        return take_turn_with_booking(engine, job, blocker);
    if (blocks(engine, &blocker))
        return pass_over(engine, job, blocker);
    if (demand->shape.cpus > 0)
        return seek_resources(engine, job);
    /* A job that holds nothing waits for nobody, and nobody for it. */
    bool started = try_to_start(engine, job, (struct attempt){demand, engine->now_s}) == STARTED;
    return started ? STARTED : BLOCKED;
}

enum outcome take_turn(struct engine *engine, struct job *job)
{
    enum outcome outcome = follow_the_rules(engine, job);
    /* What it took back is free at once. In the restarted scan another job could fill its limit. */
    bool took_back = outcome == BOOKED && job->evicting && engine->scan->must_restart;
    if (took_back && job->booking->from_s <= engine->now_s)
        return take_turn_with_booking(engine, job, (struct blocker){BLOCKER_NONE});
    return outcome;
}

#include "engine/pass/pass.h"

#include "engine/admission/elastic.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/runs.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/pass/candidates.h"
#include "engine/pass/incremental.h"
#include "engine/pass/preemption.h"
#include "engine/pass/rules.h"
#include "engine/queue/estimates.h"
#include "engine/queue/queue.h"

/* Bookings settle in a repeat or two; this only guards against some that swap for ever. */
#define MOST_REPEATS_WITH_NO_START 16

static bool holds_others_back(struct engine *engine, const struct job *job, enum outcome outcome)
{
    if (outcome == STARTED || outcome == BLOCKED || !scan_heeds_waiting(engine, job))
        return false;
    /* A job with no start in sight blocks nobody. */
    return outcome == BOOKED ||
           !planner_is_hopeless(engine->planner, &job->job_class->admitted.demand, engine->now_s);
}

static void scan_the_class_queues(struct engine *engine)
{
    enum round round;
    for (struct job *job; !engine->scan->must_restart && (job = candidates_next(engine, &round));) {
        struct job *next_in_class_queue = job->next;
        enum outcome outcome = take_turn(engine, job);
        bool holds_back = holds_others_back(engine, job, outcome);
        incremental_note_turn(engine, job, outcome, holds_back);
        if (holds_back) {
            scan_note_waiting(engine, job);
            if (scan_is_closed_to(engine, job))
                candidates_drop_futile_turns(engine);
        }
        if (outcome == WAITING)
            candidates_note_misfit(engine, job);
        /* The rest of a class queue can do no better than its first job that got nothing. */
        if (next_in_class_queue && (outcome == STARTED || outcome == BOOKED))
            candidates_add(engine, next_in_class_queue, round);
    }
}

/* Rule 5. */
static void scan_over_soft_limits(struct engine *engine)
{
    struct scan *scan = engine->scan;
    if (scan->over_soft_limit.count == 0)
        return;
    scan->soft_limits_lifted = true;
    for (guint i = 0; i < scan->over_soft_limit.count; i++)
        candidates_add(engine, scan->over_soft_limit.items[i], ROUND_BY_PRIORITY);
    scan_the_class_queues(engine);
}

/* Returns whether any moved. */
static bool move_elastic_caps(struct engine *engine)
{
    guint action_count = engine->actions.count;
    for (int32_t i = 0; engine->limits->has_elastic && i < engine->policy->limit_count; i++) {
        struct rule *rule = &engine->limits->rules[i];
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (!rule->limit->caps[measure].elastic)
                continue;
            double cap = elastic_cap(rule, measure, engine->planner->timeline);
            if (cap != rule->caps[measure] || engine->pass_count == 0)
                engine_act(engine, ACTION_CAP, NULL)->cap =
                    (struct cap_change){rule->limit, measure, cap};
            rule->caps[measure] = cap;
        }
    }
    return engine->actions.count > action_count;
}

static bool is_blocked(const struct engine *engine, const struct job *job)
{
    return blocker_ahead_of(engine, job).kind != BLOCKER_NONE && !awaits_victims(engine, job);
}

/* A new policy may have taken that right away. */
static bool may_book(const struct job *job)
{
    return job->evicting || !(job->job_class->admitted.qos->flags & QOS_NO_BOOKING);
}

static bool booking_is_outdated(const struct engine *engine, const struct job *job)
{
    const struct allocation *booking = job->booking;
    return booking->from_s < engine->now_s ||
           booking->until_s - booking->from_s != job->job_class->admitted.demand.estimate_s;
}

/* So that nobody books the time that the job will now need. */
static void bring_booking_up_to_now(struct engine *engine, struct job *job)
{
    struct allocation allocation = queue_lift_booking(engine, job);
    int64_t late_s = MAX(engine->now_s - allocation.from_s, 0);
    allocation.from_s += late_s;
    allocation.until_s = allocation.from_s + job->job_class->admitted.demand.estimate_s;
    allocation.limit_until_s += late_s;
    queue_book(engine, job, &allocation);
}

static void clear_bookings(struct engine *engine)
{
    for (guint i = engine->booked.count; i-- > 0;) {
        struct job *job = engine->booked.items[i];
        if (!booking_is_kept(engine, job) || !may_book(job) || is_blocked(engine, job))
            queue_drop_booking(engine, job);
        else if (booking_is_outdated(engine, job))
            bring_booking_up_to_now(engine, job);
    }
}

static bool a_booked_job_is_blocked(const struct engine *engine)
{
    for (guint i = 0; i < engine->booked.count; i++)
        if (is_blocked(engine, engine->booked.items[i]))
            return true;
    return false;
}

/* Returns whether it started a job. */
static bool run_once(struct engine *engine)
{
    guint first_action = engine->actions.count;
    engine->pass_count++;
    if (!incremental_begin(engine)) {
        clear_bookings(engine);
        planner_forget(engine->planner);
        scan_begin(engine);
        candidates_begin(engine);
    }
    scan_the_class_queues(engine);
    scan_over_soft_limits(engine);
    return runs_confirm_starts(engine, first_action);
}

/* A pass can change what it set out from. It is then repeated, so that a later tick with no news
 * has nothing to add: a live scheduler ticks more often than a replay, and must decide the same. */
void pass_run(struct engine *engine)
{
    const struct scan *scan = engine->scan;
    estimates_refresh(engine);
    runs_extend_overdue(engine);
    if (move_elastic_caps(engine))
        incremental_invalidate(engine);
    for (int idle_repeats = 0; idle_repeats < MOST_REPEATS_WITH_NO_START; idle_repeats++) {
        bool started = run_once(engine);
        bool unsettled = jobs_review(engine) || scan->kept_one_moved || scan->must_restart;
        if (started) {
            unsettled = move_elastic_caps(engine) || unsettled || scan->unbooked_one_holds_back ||
                        a_booked_job_is_blocked(engine);
            idle_repeats = 0;
        }
        if (!unsettled)
            return;
        incremental_invalidate(engine);
    }
}

/* A pass decides which jobs start, which are evicted and which book.
 *
 * It scans the eligible jobs in order and gives each a turn. A scan that changes anything is
 * repeated, so a pass ends at a fixed point: another would decide nothing. wake.c then says until
 * when that stays true. The schedule is therefore what a pass in every second would give, however
 * often the engine is really asked.
 *
 * The rules, which docs/policy.md states for users:
 *     order.c           who is next
 *     rules.c           what a job's turn comes to
 *     slack.c           who may pass an overdue job
 *     earmarks.c          room under caps that is kept for an overdue job
 *     preemption.c      whom a job evicts
 *     kept_bookings.c   bookings that outlast a scan
 *     backfill_state.c  what the jobs so far leave to those that follow
 * Limits and funds are in lifecycle/blockers.c.
 *
 * The speed-ups, which decide nothing; the tests replace them with a plain sort:
 *     candidates.c      skips the turns of which nothing could come
 *     hope.c            ends a scan in which nothing more could start, if nobody reads its bookings
 *     misfits.c         rules jobs out for those two, by the failed fit of another
 *     incremental.c     goes on with the last scan where a new one would retrace it */
#include "engine/pass/pass.h"

#include "engine/admission/elastic.h"
#include "engine/clocks/deferral.h"
#include "engine/clocks/head_start.h"
#include "engine/clocks/set_back.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/expected_ends.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/lines.h"
#include "engine/lifecycle/runs.h"
#include "engine/pass/candidates.h"
#include "engine/pass/kept_bookings.h"
#include "engine/pass/slack.h"
#include "engine/queue/estimates.h"

/* Each repeat follows a start, an eviction or a booking that moved earlier, so they come to an end.
 * The tests see to that; this only keeps a fault from hanging a live scheduler. */
#define MOST_SCANS 10000

/* Returns the reasons to repeat it. */
static unsigned scan(struct engine *engine)
{
    estimates_refresh(engine);
    if (engine->now_s >= engine->next_overdue_s || !candidates_resume(engine)) {
        engine->next_overdue_s = TIME_NEVER;
        kept_bookings_review(engine);
        backfill_begin(engine);
        candidates_begin(engine);
    }
    unsigned repeat_because = 0;
    for (struct job *job; !(repeat_because & REPEAT_AT_ONCE) && (job = candidates_next(engine));) {
        if (slack_give_way(engine, job)) {
            repeat_because |= JOB_STARTED | WAY_GIVEN;
            break;
        }
        struct turn turn = rules_apply(engine, job);
        candidates_note(engine, job, &turn);
        repeat_because |= turn.repeat_because;
    }
    candidates_end(engine, repeat_because);
    return repeat_because;
}

/* Returns whether any moved. */
static bool move_elastic_caps(struct engine *engine)
{
    guint action_count = engine->actions.count;
    for (guint i = 0; i < engine->limits->elastic_rules.count; i++) {
        struct rule *rule = engine->limits->elastic_rules.items[i];
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (!rule->limit->caps[measure].elastic)
                continue;
            double cap = elastic_cap(rule, measure, engine->planner->timeline);
            if (cap != rule->caps[measure] || engine->scan_count == 0)
                engine_act(engine, ACTION_CAP, NULL)->cap =
                    (struct cap_change){rule->limit, measure, cap};
            rule->caps[measure] = cap;
        }
    }
    bool moved = engine->actions.count > action_count;
    engine->queue_change_count += moved;
    return moved;
}

/* Until the scans have settled, a start can be taken back. */
static void scan_until_settled(struct engine *engine)
{
    guint first_action = engine->actions.count;
    move_elastic_caps(engine);
    for (size_t count = 0; count < MOST_SCANS + 4 * (size_t)engine->jobs.count; count++) {
        bool has_changed = scan(engine) != 0;
        if (!move_elastic_caps(engine) && !has_changed)
            break;
    }
    runs_confirm_starts(engine, first_action);
}

/* Only the bookings that a pass ends with are promises, which a later start can miss. */
static void note_promises(struct engine *engine)
{
    for (guint *next = &engine->backfill->promised_count; *next < engine->booked.count; ++*next) {
        struct job *job = engine->booked.items[*next];
        if (job->booking->from_s >= job->promised_s)
            continue;
        job->promised_s = job->booking->from_s;
        engine_act_remember(engine, job);
    }
}

void pass_run(struct engine *engine)
{
    expected_ends_catch_up(engine);
    deferral_settle_lines(engine);
    /* A start may meet a dependency, or set an overdue job's clock back. */
    for (bool has_changed = true; has_changed;) {
        guint first_action = engine->actions.count;
        scan_until_settled(engine);
        has_changed = jobs_review(engine);
        head_start_after_starts(engine, first_action);
        has_changed |= deferral_settle_lines(engine);
        has_changed |= set_back_for_starts(engine, first_action);
    }
    note_promises(engine);
}

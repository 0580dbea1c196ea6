#include "engine/pass.h"

#include "engine/elastic.h"
#include "engine/jobs.h"
#include "engine/obstacles.h"
#include "engine/preemption.h"
#include "engine/queue.h"
#include "engine/runs.h"
#include "engine/walk.h"

#include <string.h>

/* Kept bookings settle in a repeat or two; this only guards against two that swap for ever. */
#define MOST_REPEATS_FOR_MOVES 16

enum outcome {
    STARTED,
    BOOKED,
    BLOCKED, /* by an obstacle */
    WAITING, /* for resources */
};

static void note_obstacle(struct engine *engine, const struct job *job, struct obstacle obstacle)
{
    job->cohort->obstacle = obstacle;
    job->cohort->obstacle_pass = engine->pass_count;
}

static bool blocks(const struct engine *engine, const struct obstacle *obstacle)
{
    return obstacle->kind != OBSTACLE_NONE &&
           !(obstacle->kind == OBSTACLE_SOFT_LIMIT && engine->walk->soft_limits_lifted);
}

static enum outcome pass_over(struct engine *engine, struct job *job, struct obstacle obstacle)
{
    note_obstacle(engine, job, obstacle);
    if (obstacle.kind == OBSTACLE_SOFT_LIMIT)
        g_ptr_array_add(engine->walk->over_soft_limit, job);
    return BLOCKED;
}

/* Rule 2. Limits and funds are tested again on the allocation, which may be spread over more nodes,
 * or dearer ones, than was foreseen. */
static enum outcome try_to_start(struct engine *engine, struct job *job, struct attempt attempt)
{
    struct claim claim;
    if (!planner_fit_now(engine->planner, &attempt, &claim))
        return WAITING;
    struct amounts amounts = amounts_of_claim(engine, job, &claim);
    struct obstacle obstacle = obstacle_for(engine, job, &amounts);
    if (!blocks(engine, &obstacle)) {
        runs_start(engine, job, &claim, &amounts);
        return STARTED;
    }
    g_free(claim.placement.shares);
    if (attempt.fewest_nodes)
        return pass_over(engine, job, obstacle);
    attempt.fewest_nodes = true;
    return try_to_start(engine, job, attempt);
}

/* Rule 4. Returns false for a job that has no start to book. */
static bool book(struct engine *engine, struct job *job, const struct attempt *attempt)
{
    struct claim claim;
    if (!planner_fit_earliest(engine->planner, attempt, &claim))
        return false;
    queue_book(engine, job, &claim);
    return true;
}

/* Rules 2 to 4 for a job that nothing holds back but the resources. */
static enum outcome seek_resources(struct engine *engine, struct job *job,
                                   const struct bitset *barred, bool had_booking)
{
    const struct demand *demand = &job->cohort->terms.demand;
    struct attempt attempt = {demand, engine->now_s, barred};
    enum outcome outcome = try_to_start(engine, job, attempt);
    if (outcome != WAITING || demand->shape.cpus == 0)
        return outcome == WAITING ? BLOCKED : outcome;

    engine->walk->order_matters |=
        planner_has_idle_cpus(engine->planner, demand) || may_preempt(job);
    if (may_preempt(job) && !engine->walk->soft_limits_lifted && preempt_for(engine, job, barred))
        return BOOKED;
    bool may_book = !(job->cohort->terms.qos->flags & QOS_NO_BOOKING) &&
                    (had_booking || walk_has_booking_left(engine, job));
    if (!may_book || !book(engine, job, &attempt))
        return WAITING;
    if (!had_booking)
        walk_count_booking(engine, job);
    return BOOKED;
}

/* What the jobs that wait ahead of this one forbid. */
static enum obstacle_kind held_back_by(struct engine *engine, const struct job *job)
{
    const struct walk *walk = engine->walk;
    if (job->cohort->terms.demand.shape.cpus == 0)
        return OBSTACLE_NONE;
    if (walk_is_closed_to(engine, job) || ((job->cohort->terms.qos->flags & QOS_NO_BACKFILL) &&
                                           walk_could_use(engine, job, walk->wanted)))
        return OBSTACLE_NO_BACKFILL;
    if (walk->has_barred && walk_could_use(engine, job, walk->barred))
        return OBSTACLE_NEXT_TO_RUN;
    return OBSTACLE_NONE;
}

static bool same_claim(const struct claim *a, const struct claim *b)
{
    return a->from_s == b->from_s && a->placement.count == b->placement.count &&
           memcmp(a->placement.shares, b->placement.shares,
                  a->placement.count * sizeof(struct node_share)) == 0;
}

/* A kept booking is lifted and made again, which can only bring it forward unless running jobs have
 * overstayed. While others hold its job back it stays as it is, until its time comes. */
static enum outcome renew_booking(struct engine *engine, struct job *job)
{
    if (job->booking->from_s > engine->now_s && held_back_by(engine, job) != OBSTACLE_NONE)
        return BOOKED;
    struct claim old = *job->booking;
    g_autofree struct node_share *old_shares = old.placement.shares =
        g_memdup2(old.placement.shares, old.placement.count * sizeof *old_shares);
    bool counted = !job->evicting;
    queue_drop_booking(engine, job);
    enum outcome outcome = seek_resources(engine, job, NULL, counted);
    engine->walk->kept_one_moved |= outcome != BOOKED || !same_claim(job->booking, &old);
    return outcome;
}

/* A `no_backfill` job that is held back may still book, if it would have to wait anyway. */
static enum outcome wait_in_line(struct engine *engine, struct job *job)
{
    struct walk *walk = engine->walk;
    struct attempt attempt = {&job->cohort->terms.demand, engine->now_s,
                              walk->has_barred ? walk->barred : NULL};
    struct claim claim;
    walk->order_matters |= planner_has_idle_cpus(engine->planner, attempt.demand);
    if (walk_is_closed_to(engine, job))
        return BLOCKED;
    if (planner_fit_now(engine->planner, &attempt, &claim)) {
        g_free(claim.placement.shares);
        return BLOCKED;
    }
    if ((job->cohort->terms.qos->flags & QOS_NO_BOOKING) || !walk_has_booking_left(engine, job) ||
        !book(engine, job, &attempt))
        return WAITING;
    walk_count_booking(engine, job);
    return BOOKED;
}

static enum outcome take_turn(struct engine *engine, struct job *job)
{
    struct obstacle obstacle = obstacle_ahead_of(engine, job);
    if (blocks(engine, &obstacle)) {
        engine->walk->kept_one_moved |= job->booking != NULL;
        queue_drop_booking(engine, job);
        return pass_over(engine, job, obstacle);
    }
    if (job->booking)
        return renew_booking(engine, job);

    enum obstacle_kind hindrance = held_back_by(engine, job);
    if (hindrance != OBSTACLE_NONE)
        note_obstacle(engine, job, (struct obstacle){hindrance});
    if (hindrance == OBSTACLE_NO_BACKFILL)
        return wait_in_line(engine, job);
    bool barred = engine->walk->has_barred && job->cohort->terms.demand.shape.cpus > 0;
    return seek_resources(engine, job, barred ? engine->walk->barred : NULL, false);
}

static void walk_the_lanes(struct engine *engine)
{
    enum round round;
    for (struct job *job = NULL; (job = walk_next(engine, &round));) {
        struct job *next_in_lane = job->next;
        enum outcome outcome = take_turn(engine, job);
        /* A job with no start in sight blocks nobody. */
        if ((outcome == BOOKED || outcome == WAITING) && walk_heeds_waiting(engine, job) &&
            (outcome == BOOKED ||
             !planner_is_hopeless(engine->planner, &job->cohort->terms.demand, engine->now_s)))
            walk_note_waiting(engine, job);
        /* The rest of a lane can do no better than its first job that got nothing. */
        if (next_in_lane && (outcome == STARTED || outcome == BOOKED))
            walk_add(engine, next_in_lane, round);
    }
}

static void move_elastic_caps(struct engine *engine)
{
    for (int32_t i = 0; engine->limits->has_elastic && i < engine->policy->limit_count; i++) {
        struct rule *rule = &engine->limits->rules[i];
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (!rule->limit->caps[measure].elastic)
                continue;
            double cap = elastic_cap(rule, measure, engine->planner->timeline);
            if (cap != rule->caps[measure] || engine->pass_count == 1)
                engine_act(engine, ACTION_CAP, NULL)->cap =
                    (struct cap_change){rule->limit, measure, cap};
            rule->caps[measure] = cap;
        }
    }
}

static void drop_unkept_bookings(struct engine *engine)
{
    for (guint i = engine->booked->len; i-- > 0;) {
        struct job *job = engine->booked->pdata[i];
        if (!booking_is_kept(engine, job) || obstacle_ahead_of(engine, job).kind != OBSTACLE_NONE)
            queue_drop_booking(engine, job);
    }
}

static void run_once(struct engine *engine)
{
    struct walk *walk = engine->walk;
    engine->pass_count++;
    move_elastic_caps(engine);
    drop_unkept_bookings(engine);
    planner_forget(engine->planner);
    walk_begin(engine);
    for (guint i = 0; i < engine->lanes->len; i++)
        walk_add(engine, ((struct lane *)engine->lanes->pdata[i])->first, ROUND_BY_PRIORITY);
    walk_the_lanes(engine);
    if (walk->over_soft_limit->len == 0)
        return;

    /* Rule 5. */
    walk->soft_limits_lifted = true;
    for (guint i = 0; i < walk->over_soft_limit->len; i++)
        walk_add(engine, walk->over_soft_limit->pdata[i], ROUND_BY_PRIORITY);
    g_ptr_array_set_size(walk->over_soft_limit, 0);
    walk_the_lanes(engine);
}

void pass_run(struct engine *engine)
{
    runs_extend_overdue(engine);
    int moves = 0;
    do
        run_once(engine);
    while (jobs_review(engine) ||
           (engine->walk->kept_one_moved && moves++ < MOST_REPEATS_FOR_MOVES));
}

#include "engine/pass/candidates.h"

#include "engine/pass/hope.h"
#include "engine/pass/incremental.h"
#include "engine/pass/misfits.h"
#include "engine/pass/order.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

struct candidates {
    /* The next job of each fit group and of each opened class queue. */
    struct min_heap turns[STAGE_COUNT];
    struct pointers over_soft_limit;
    int64_t reorder_s;
    guint kept_count; /* of bookings, when the scan began */
    guint kept_turns_left;
    bool may_evict; /* some eligible job may */

    /* The turn under way. */
    struct place place;
    struct job *follower;            /* in its class queue */
    const struct queue_heap *opened; /* that it came from, until the next of that has a turn */

    struct last_scan last;
    struct hope hope;
};

struct candidates *candidates_new(void)
{
    return g_new0(struct candidates, 1);
}

void candidates_free(struct candidates *candidates)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        min_heap_release(&candidates->turns[stage]);
    pointers_release(&candidates->over_soft_limit);
    g_free(candidates);
}

/* Notes it if no job with this one's fit group and this estimate could start in this scan. A kept
 * booking that moves, or a victim that leaves early, can make room in the plan, but no node idle.
 */
static void try_estimate(struct engine *engine, const struct job *job, int64_t estimate_s)
{
    const struct candidates *candidates = engine->candidates;
    if (estimate_s >= job->job_class->fit_group->too_long_s)
        return;
    if (candidates->kept_turns_left > 0 || candidates->may_evict)
        misfits_try_idle_nodes(engine, job);
    else
        misfits_try_estimate(engine, job, estimate_s);
}

/* A job that found no room now may show that others of its fit group will find none. */
static void note_misfit(struct engine *engine, const struct job *job)
{
    const struct fit_group *fit_group = job->job_class->fit_group;
    int64_t estimate_s = job->job_class->demand.estimate_s;
    if (fit_group->class_queue_count - fit_group->loose.count <= (job->class_queue->order != NULL))
        return;
    try_estimate(engine, job, MIN(fit_group->shortest_s, estimate_s));
    try_estimate(engine, job, estimate_s);
}

/* Whether the job could evict, book or hold others back, or needs no room. */
static inline bool matters_without_room(const struct engine *engine, const struct job *job)
{
    return backfill_has_booking_left(engine, job) || may_preempt(job) ||
           backfill_heeds_waiting(engine, job) || job->job_class->demand.shape.cpus == 0;
}

/* False where the job can neither start, evict, book nor hold anyone back. Nothing that happens
 * later in the scan can change that, and it holds for all jobs of the fit group. */
static inline bool could_matter(const struct engine *engine, const struct job *job)
{
    const struct demand *demand = &job->job_class->demand;
    if (job->booking || demand->shape.cpus == 0)
        return true;
    if (backfill_is_closed_to(engine, job))
        return false;
    return (planner_has_idle_cpus(engine->planner, demand) &&
            !fit_group_is_ruled_out(job->job_class->fit_group)) ||
           matters_without_room(engine, job);
}

static bool turn_could_matter(const void *job, void *engine)
{
    return could_matter(engine, job);
}

static void add_at(struct candidates *candidates, struct job *job, struct place place)
{
    min_heap_add(&candidates->turns[place.stage], place.key, place.arrival, job);
}

static void note_key(struct engine *engine, bool has_max_age, int64_t until_s)
{
    if (has_max_age)
        until_s = MIN(until_s, fairshare_next_refresh_s(engine->fairshare, engine->now_s));
    engine->candidates->reorder_s = MIN(engine->candidates->reorder_s, until_s);
}

/* For a job that no heap stands for. Even one that gets no turn may move ahead later. */
static void add_job(struct engine *engine, struct job *job)
{
    struct fit_group *fit_group = job->job_class->fit_group;
    fit_group->shortest_s = MIN(fit_group->shortest_s, job->job_class->demand.estimate_s);
    struct steady_key steady = priority_steady_key(engine, job);
    note_key(engine, steady.has_max_age, steady.until_s);
    if (could_matter(engine, job))
        add_at(engine->candidates, job,
               steady.has_max_age ? order_place(engine, job)
                                  : (struct place){rank_of_job(job), steady.key, job->arrival});
}

static void add_entry(struct engine *engine, const struct fit_group *fit_group,
                      const struct queue_entry *entry)
{
    struct job *job = entry->class_queue->first;
    bool has_max_age = entry->class_queue->order == &fit_group->orders[COURSE_AT_MAX_AGE];
    add_at(engine->candidates, job,
           has_max_age ? order_place(engine, job)
                       : (struct place){fit_group->rank, entry->key, entry->arrival});
}

/* Gives a turn to the next class queue of a heap that has some. */
static void add_next_of(struct engine *engine, const struct queue_heap *order, bool by_length)
{
    struct job *shortest = queue_heap_shortest(order)->class_queue->first;
    const struct fit_group *fit_group = shortest->job_class->fit_group;
    if (!could_matter(engine, shortest))
        return;
    if (by_length) {
        add_at(engine->candidates, shortest, order_place_by_length(shortest));
        return;
    }
    const struct queue_entry *next = queue_heap_best(
        order, matters_without_room(engine, shortest) ? INT64_MAX : fit_group->too_long_s);
    if (next)
        add_entry(engine, fit_group, next);
}

static void add_fit_group(struct engine *engine, struct fit_group *fit_group, struct epoch epoch)
{
    fit_group_sort(engine, fit_group, epoch);
    for (int course = 0; course < COURSE_COUNT; course++) {
        const struct queue_heap *order = &fit_group->orders[course];
        if (order->count == 0)
            continue;
        const struct queue_entry *best = queue_heap_best(order, INT64_MAX);
        add_entry(engine, fit_group, best);
        note_key(engine, course == COURSE_AT_MAX_AGE, order->until_s);
        engine->candidates->may_evict |= fit_group->may_preempt;
    }
}

static void note_next_refresh(struct engine *engine)
{
    const double *weights = engine->policy->priority.weights;
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    if (priority_goes_by_shares(engine->policy) || weights[FACTOR_EXPANSION] != 0 ||
        rules->catch_up_bookings > 1 || rules->slack.max_s > 0)
        note_key(engine, true, TIME_NEVER);
}

void candidates_begin(struct engine *engine)
{
    struct candidates *candidates = engine->candidates;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        candidates->turns[stage].count = 0;
    candidates->over_soft_limit.count = 0;
    candidates->opened = NULL;
    candidates->reorder_s = TIME_NEVER;
    candidates->kept_count = candidates->kept_turns_left = engine->booked.count;
    candidates->may_evict = false;
    note_next_refresh(engine);
    struct epoch epoch = priority_epoch(engine);
    for (guint i = 0; i < engine->fit_groups.count; i++)
        add_fit_group(engine, engine->fit_groups.items[i], epoch);
    for (guint i = 0; i < engine->booked.count; i++)
        add_job(engine, engine->booked.items[i]);
    engine->newcomer_count = 0;
    hope_renew(&candidates->hope);
    incremental_begin(engine, &candidates->last, epoch);
}

bool candidates_resume(struct engine *engine)
{
    struct candidates *candidates = engine->candidates;
    if (engine->now_s >= candidates->reorder_s ||
        !incremental_may_resume(engine, &candidates->last))
        return false;
    for (int64_t i = 0; i < engine->newcomer_count; i++) {
        add_job(engine, engine->newcomers[i]);
        hope_renew(&candidates->hope);
    }
    engine->newcomer_count = 0;
    return true;
}

/* Whether other class queues of its heap have their turns to come. */
static bool has_heap_behind(const struct job *job)
{
    return job->class_queue->order && job->class_queue->order->count > 1;
}

/* The next class queue of its heap waits to be chosen until the job's turn has shown what fits. The
 * last stays in the heap, and so keeps its key for the next scan. */
static void open_class_queue(struct candidates *candidates, const struct job *job)
{
    if (!has_heap_behind(job))
        return;
    candidates->opened = job->class_queue->order;
    fit_group_loosen(job->job_class->fit_group, job->class_queue);
}

static void follow_opened_heap(struct engine *engine)
{
    struct candidates *candidates = engine->candidates;
    const struct queue_heap *order = g_steal_pointer(&candidates->opened);
    if (order && order->count > 0)
        add_next_of(engine, order, candidates->place.stage == STAGE_SHORTEST_FIRST);
}

/* Returns whether the job has its turn now. */
static bool call(struct engine *engine, struct job *job)
{
    struct candidates *candidates = engine->candidates;
    if (!could_matter(engine, job))
        return false;
    struct place place = candidates->place;
    bool is_put_off = order_put_off(engine, job, &place);
    /* The rest of its heap will be put off too, and the heap knows the shortest of them. */
    if (is_put_off && place.stage == STAGE_SHORTEST_FIRST && has_heap_behind(job) &&
        !job_has_flag(job, QOS_NO_BACKFILL)) {
        add_next_of(engine, job->class_queue->order, true);
        return false;
    }
    open_class_queue(candidates, job);
    if (!is_put_off)
        return true;
    add_at(candidates, job, place);
    follow_opened_heap(engine);
    return false;
}

static struct job *next_in_round(struct engine *engine)
{
    struct candidates *candidates = engine->candidates;
    follow_opened_heap(engine);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        for (struct min_heap_entry next; candidates->turns[stage].count > 0;) {
            min_heap_take(&candidates->turns[stage], INT64_MAX, &next);
            candidates->place = (struct place){stage, next.time_s, next.tie};
            if (call(engine, next.item))
                return next.item;
        }
    }
    return NULL;
}

/* Evictions and kept bookings outlast the scan, and can make room during it. Slack goes by
 * promises. */
static bool rest_decides_nothing(struct engine *engine)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    return engine->forgoes_promises && (int64_t)rules->bookings * rules->catch_up_bookings > 1 &&
           !rules->keep_bookings && rules->slack.max_s == 0 && !engine->candidates->may_evict &&
           engine->candidates->kept_count == 0 && hope_is_lost(engine, &engine->candidates->hope);
}

static void begin_turn(struct engine *engine, const struct job *job)
{
    engine->candidates->follower = job->next;
    engine->candidates->kept_turns_left -= job->booking != NULL;
    struct class_turns *turns = job->booking ? NULL : job->job_class->turns;
    planner_foresee(engine->planner,
                    &(struct attempt){demand_of(job), engine->now_s,
                                      .is_fresh = !engine->policy->scheduling.keep_bookings,
                                      .hint = turns ? &turns->booking_hint : NULL});
}

struct job *candidates_next(struct engine *engine)
{
    struct candidates *candidates = engine->candidates;
    if (rest_decides_nothing(engine))
        return NULL;
    struct job *job = next_in_round(engine);
    if (!job && candidates->over_soft_limit.count > 0) {
        backfill_lift_soft_limits(engine);
        while (candidates->over_soft_limit.count > 0)
            add_job(engine, candidates->over_soft_limit.items[--candidates->over_soft_limit.count]);
        job = next_in_round(engine);
    }
    if (job)
        begin_turn(engine, job);
    return job;
}

void candidates_note(struct engine *engine, struct job *job, const struct turn *turn)
{
    struct candidates *candidates = engine->candidates;
    incremental_note_turn(engine, &candidates->last, job, turn, &candidates->place);
    if (turn->repeat_because & REPEAT_AT_ONCE)
        return;
    bool took_last_booking = turn->outcome == BOOKED && !backfill_has_booking_left(engine, job);
    if (took_last_booking || (turn->holds_back && backfill_is_closed_to(engine, job)))
        min_heap_keep(&candidates->turns[RANK_ORDINARY], turn_could_matter, engine);
    if (turn->outcome == WAITING)
        note_misfit(engine, job);
    if (turn->outcome == BLOCKED && turn->blocker == BLOCKER_SOFT_LIMIT)
        pointers_add(&candidates->over_soft_limit, job);

    struct job *follower = candidates->follower;
    if (!follower || backfill_is_stalled(engine, follower->job_class))
        return;
    if (candidates->place.stage == STAGE_SHORTEST_FIRST && could_matter(engine, follower))
        add_at(candidates, follower, order_place_by_length(follower));
    else
        add_job(engine, follower);
}

void candidates_end(struct engine *engine, unsigned repeat_because)
{
    incremental_end(engine, &engine->candidates->last, repeat_because);
}

int64_t candidates_reorder_s(const struct engine *engine)
{
    return engine->candidates->reorder_s;
}

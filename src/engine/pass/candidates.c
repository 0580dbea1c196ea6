#include "engine/pass/candidates.h"

#include "engine/pass/preemption.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

#define BOOKINGS_ALWAYS_MADE 32
#define BOOKINGS_BETWEEN_LOOKS 8

/* Notes it if no job with this one's fit group and this estimate could start now. */
static void try_estimate(struct engine *engine, const struct job *job, int64_t estimate_s)
{
    struct fit_group *fit_group = job->job_class->fit_group;
    if (estimate_s >= fit_group->too_long_s)
        return;
    struct demand demand = job->job_class->admitted.demand;
    demand.estimate_s = demand.access.limit_s = estimate_s;
    struct attempt attempt = {&demand, engine->now_s, scan_barred_nodes(engine)};
    if (planner_could_fit_now(engine->planner, &attempt))
        return;
    fit_group->too_long_s = estimate_s;
    engine->scan->order_matters |= planner_has_idle_cpus(engine->planner, &demand);
}

static void try_shortest(struct engine *engine, const struct job *job)
{
    try_estimate(
        engine, job,
        MIN(job->job_class->fit_group->shortest_s, job->job_class->admitted.demand.estimate_s));
}

void candidates_note_misfit(struct engine *engine, const struct job *job)
{
    const struct fit_group *fit_group = job->job_class->fit_group;
    if (fit_group->class_queue_count == fit_group->loose.count)
        return;
    try_shortest(engine, job);
    if (engine->scan->room_only_shrinks)
        try_estimate(engine, job, job->job_class->admitted.demand.estimate_s);
}

static bool any_job_could_start(struct engine *engine)
{
    for (guint i = 0; i < engine->fit_groups.count; i++) {
        const struct job *job = fit_group_any_job(engine->fit_groups.items[i]);
        if (job->job_class->admitted.demand.shape.cpus == 0 || may_preempt(job))
            return true;
        try_shortest(engine, job);
        if (!fit_group_is_ruled_out(job->job_class->fit_group))
            return true;
    }
    return false;
}

/* Bookings that are made afresh in each pass matter only to the jobs that could start in it. */
void candidates_review_end(struct engine *engine)
{
    guint count = engine->booked.count;
    engine->scan->is_over = !engine->policy->scheduling.keep_bookings &&
                            count >= BOOKINGS_ALWAYS_MADE && count % BOOKINGS_BETWEEN_LOOKS == 0 &&
                            !any_job_could_start(engine);
}

/* Whether the job could evict, book or hold others back, or needs no room. */
static inline bool matters_without_room(const struct engine *engine, const struct job *job)
{
    return scan_has_booking_left(engine, job) || may_preempt(job) ||
           scan_heeds_waiting(engine, job) || job->job_class->admitted.demand.shape.cpus == 0;
}

/* False where the job can neither start, evict, book nor hold anyone back. Nothing that happens
 * later in the scan can change that, and it holds for all jobs of the fit group. */
static inline bool could_matter(struct engine *engine, const struct job *job)
{
    const struct demand *demand = &job->job_class->admitted.demand;
    if (job->booking || demand->shape.cpus == 0)
        return true;
    bool could_fit = planner_has_idle_cpus(engine->planner, demand) &&
                     !fit_group_is_ruled_out(job->job_class->fit_group);
    if (!scan_is_closed_to(engine, job))
        return could_fit || matters_without_room(engine, job);
    engine->scan->order_matters |= could_fit || may_preempt(job);
    return false;
}

static bool turn_could_matter(const void *job, void *engine)
{
    return could_matter(engine, job);
}

void candidates_drop_futile_turns(struct engine *engine)
{
    min_heap_keep(&engine->scan->turns[RANK_ORDINARY], turn_could_matter, engine);
}

void candidates_note_booking(struct engine *engine, const struct job *job)
{
    if (!scan_has_booking_left(engine, job))
        candidates_drop_futile_turns(engine);
    candidates_review_end(engine);
}

void candidates_add(struct engine *engine, struct job *job, enum round round)
{
    struct scan *scan = engine->scan;
    if (!could_matter(engine, job))
        return;
    if (round == ROUND_BY_PRIORITY) {
        min_heap_add(&scan->turns[rank_of_job(job)], priority_key(engine, job), job->arrival, job);
        return;
    }
    /* A job that must not pass a waiting one goes when all the others have had their turn. */
    bool last = job_has_flag(job, QOS_NO_BACKFILL);
    min_heap_add(&scan->shortest, last ? TIME_NEVER : job->job_class->admitted.demand.estimate_s,
                 job->arrival, job);
}

void candidates_add_newcomer(struct engine *engine, struct job *job)
{
    struct fit_group *fit_group = job->job_class->fit_group;
    fit_group->shortest_s = MIN(fit_group->shortest_s, job->job_class->admitted.demand.estimate_s);
    candidates_add(engine, job, ROUND_BY_PRIORITY);
}

static void add_queue_entry(struct engine *engine, const struct fit_group *fit_group,
                            const struct queue_entry *queue_entry)
{
    struct job *job = queue_entry->class_queue->first;
    bool is_still = queue_entry->class_queue->order == &fit_group->orders[COURSE_STILL];
    min_heap_add(&engine->scan->turns[rank_of_job(job)],
                 is_still ? queue_entry->key : priority_key(engine, job), queue_entry->arrival,
                 job);
}

/* Gives a turn to the next class queue of an order that has some. */
static void add_next_of(struct engine *engine, const struct queue_heap *order, enum round round)
{
    struct job *shortest = queue_heap_shortest(order)->class_queue->first;
    const struct fit_group *fit_group = shortest->job_class->fit_group;
    if (round == ROUND_SHORTEST_FIRST) {
        candidates_add(engine, shortest, round);
    } else if (could_matter(engine, shortest)) {
        bool must_fit = engine->scan->room_only_shrinks && !matters_without_room(engine, shortest);
        const struct queue_entry *next =
            queue_heap_best(order, must_fit ? fit_group->too_long_s : INT64_MAX);
        if (next)
            add_queue_entry(engine, fit_group, next);
    }
}

void candidates_begin(struct engine *engine)
{
    for (guint i = 0; i < engine->booked.count; i++)
        candidates_add(engine, engine->booked.items[i], ROUND_BY_PRIORITY);
    for (guint i = 0; i < engine->fit_groups.count; i++) {
        struct fit_group *fit_group = engine->fit_groups.items[i];
        fit_group_sort(engine, fit_group, engine->scan->epoch);
        for (int course = 0; course < COURSE_COUNT; course++) {
            const struct queue_heap *order = &fit_group->orders[course];
            if (order->count == 0)
                continue;
            add_queue_entry(engine, fit_group, queue_heap_best(order, INT64_MAX));
            scan_note_key(engine, course == COURSE_RISING, order->until_s);
        }
    }
}

static bool goes_by_length(const struct engine *engine, const struct job *job)
{
    return engine->policy->scheduling.backfill == BACKFILL_SHORTEST_FIRST && !job->booking &&
           rank_of_job(job) == RANK_ORDINARY && !scan_has_booking_left(engine, job);
}

/* Once the bookings have gone, an overdue job's turn comes where it would if it were not. */
static bool put_off(struct engine *engine, struct job *job, int64_t key)
{
    if (!priority_is_overdue(engine, job) || job->booking || scan_has_booking_left(engine, job))
        return false;
    int64_t later_key = priority_backfill_key(engine, job);
    if (later_key == key)
        return false;
    min_heap_add(&engine->scan->turns[rank_of_job(job)], later_key, job->arrival, job);
    return true;
}

/* The next class queue of its order waits to be chosen until the job's turn has shown what fits. */
static void open_class_queue(struct engine *engine, const struct job *job, enum round round)
{
    engine->scan->opened = job->class_queue->order;
    engine->scan->opened_in = round;
    fit_group_loosen(job->job_class->fit_group, job->class_queue);
}

static void follow_opened_class_queue(struct engine *engine)
{
    const struct queue_heap *order = g_steal_pointer(&engine->scan->opened);
    if (order && order->count > 0)
        add_next_of(engine, order, engine->scan->opened_in);
}

/* Returns whether the job has its turn now. */
static bool call_by_priority(struct engine *engine, struct job *job, int64_t key)
{
    if (!could_matter(engine, job))
        return false;
    bool by_length = goes_by_length(engine, job);
    if (by_length && job->class_queue->order && !job_has_flag(job, QOS_NO_BACKFILL)) {
        add_next_of(engine, job->class_queue->order, ROUND_SHORTEST_FIRST);
        return false;
    }
    open_class_queue(engine, job, ROUND_BY_PRIORITY);
    if (by_length)
        candidates_add(engine, job, ROUND_SHORTEST_FIRST);
    else if (!put_off(engine, job, key))
        return true;
    follow_opened_class_queue(engine);
    return false;
}

struct job *candidates_next(struct engine *engine, enum round *round)
{
    struct min_heap_entry turn;
    follow_opened_class_queue(engine);
    if (engine->scan->is_over)
        return NULL;
    *round = ROUND_BY_PRIORITY;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        while (min_heap_take(&engine->scan->turns[rank], INT64_MAX, &turn))
            if (call_by_priority(engine, turn.item, turn.time_s))
                return turn.item;
    *round = ROUND_SHORTEST_FIRST;
    if (!min_heap_take(&engine->scan->shortest, INT64_MAX, &turn))
        return NULL;
    open_class_queue(engine, turn.item, *round);
    return turn.item;
}

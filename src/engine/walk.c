#include "engine/walk.h"

#include "engine/footprint.h"
#include "engine/preemption.h"
#include "engine/queue.h"

#include <string.h>

#define BOOKINGS_ALWAYS_MADE 32
#define BOOKINGS_BETWEEN_LOOKS 8

static size_t booking_count_size(const struct policy *policy)
{
    return (size_t)(policy->scheduling.pool_count + 1) * policy->partition_count * sizeof(int32_t);
}

struct walk *walk_new(const struct policy *policy)
{
    struct walk *walk = g_new0(struct walk, 1);
    walk->over_soft_limit = g_ptr_array_new();
    walk->bookings = g_malloc0(booking_count_size(policy));
    walk->closed = bitset_new(policy->partition_count);
    walk->barred = bitset_new(policy->node_count);
    walk->wanted = bitset_new(policy->node_count);
    walk->scratch = bitset_new(policy->node_count);
    return walk;
}

void walk_free(struct walk *walk)
{
    for (int rank = 0; rank < RANK_COUNT; rank++)
        agenda_release(&walk->turns[rank]);
    agenda_release(&walk->shortest);
    g_ptr_array_unref(walk->over_soft_limit);
    g_free(walk->bookings);
    g_free(walk->closed);
    g_free(walk->barred);
    g_free(walk->wanted);
    g_free(walk->scratch);
    g_free(walk);
}

static unsigned flags_of(const struct job *job)
{
    return job->cohort->terms.qos->flags;
}

static const struct bitset *neighbours_of(const struct engine *engine, const struct job *job)
{
    return engine->planner->cluster->partition_neighbours[job->cohort->partition_index];
}

static int32_t *bookings_in_pool(const struct engine *engine, const struct job *job)
{
    return &engine->walk->bookings[(size_t)job->cohort->pool * engine->policy->partition_count];
}

static int32_t pool_size(const struct engine *engine, const struct job *job)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    int32_t pool = job->cohort->pool;
    return pool == 0 ? rules->bookings : rules->pools[pool - 1].bookings;
}

bool walk_has_booking_left(const struct engine *engine, const struct job *job)
{
    return bookings_in_pool(engine, job)[job->cohort->partition_index] < pool_size(engine, job);
}

bool walk_is_closed_to(const struct engine *engine, const struct job *job)
{
    return bitset_has(engine->walk->closed, job->cohort->partition_index);
}

bool walk_heeds_waiting(const struct engine *engine, const struct job *job)
{
    return engine->policy->scheduling.backfill == BACKFILL_NONE || engine->walk->tracks_wanted ||
           (flags_of(job) & QOS_NEXT_TO_RUN);
}

static bool is_ruled_out(const struct engine *engine, const struct job *job)
{
    return job->cohort->footprint->futile_pass == engine->pass_count;
}

/* Rules out the job's whole footprint if not even its shortest job could start now. */
static void try_shortest(struct engine *engine, const struct job *job)
{
    struct footprint *footprint = job->cohort->footprint;
    if (is_ruled_out(engine, job))
        return;
    struct demand shortest = job->cohort->terms.demand;
    shortest.estimate_s = MIN(shortest.estimate_s, footprint->shortest_estimate_s);
    shortest.entitlement.limit_s = MIN(shortest.entitlement.limit_s, footprint->shortest_limit_s);
    struct attempt attempt = {&shortest, engine->now_s, walk_barred_nodes(engine)};
    if (planner_could_fit_now(engine->planner, &attempt))
        return;
    footprint->futile_pass = engine->pass_count;
    engine->walk->order_matters |= planner_has_idle_cpus(engine->planner, &shortest);
}

void walk_note_misfit(struct engine *engine, const struct job *job)
{
    if (footprint_next_job(job->cohort->footprint))
        try_shortest(engine, job);
}

static bool any_job_could_start(struct engine *engine)
{
    for (guint i = 0; i < engine->footprints->len; i++) {
        const struct job *job = footprint_any_job(engine->footprints->pdata[i]);
        if (job->cohort->terms.demand.shape.cpus == 0 || may_preempt(job))
            return true;
        try_shortest(engine, job);
        if (!is_ruled_out(engine, job))
            return true;
    }
    return false;
}

/* Bookings that are made afresh in each pass matter only to the jobs that could start in it. */
static bool more_bookings_could_matter(struct engine *engine)
{
    guint count = engine->booked->len;
    return engine->policy->scheduling.keep_bookings || count < BOOKINGS_ALWAYS_MADE ||
           count % BOOKINGS_BETWEEN_LOOKS != 0 || any_job_could_start(engine);
}

/* False where the job can neither start, evict, book nor hold anyone back. Nothing that happens
 * later in the pass can change that, and most lanes of a deep queue end here. */
static bool could_matter(const void *item, void *context)
{
    const struct job *job = item;
    struct engine *engine = context;
    const struct demand *demand = &job->cohort->terms.demand;
    if (job->booking || demand->shape.cpus == 0)
        return true;
    bool could_start =
        (planner_has_idle_cpus(engine->planner, demand) && !is_ruled_out(engine, job)) ||
        may_preempt(job);
    engine->walk->order_matters |= could_start && walk_is_closed_to(engine, job);
    if (walk_is_closed_to(engine, job))
        return false;
    return could_start || walk_has_booking_left(engine, job) || walk_heeds_waiting(engine, job);
}

static void drop_futile_turns(struct engine *engine)
{
    agenda_keep(&engine->walk->turns[RANK_ORDINARY], could_matter, engine);
}

void walk_count_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        bookings_in_pool(engine, job)[partition]++;
    if (!walk_has_booking_left(engine, job))
        drop_futile_turns(engine);
    engine->walk->is_over = !more_bookings_could_matter(engine);
}

void walk_return_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        if (bookings_in_pool(engine, job)[partition]-- >= pool_size(engine, job))
            engine->walk->must_restart = true;
}

void walk_note_waiting(struct engine *engine, const struct job *job)
{
    struct walk *walk = engine->walk;
    const struct shape *shape = &job->cohort->terms.demand.shape;
    walk->unbooked_one_holds_back |= !job->booking;
    if (walk->tracks_wanted)
        shape_add_nodes(shape, engine->planner->cluster, walk->wanted);
    if (flags_of(job) & QOS_NEXT_TO_RUN) {
        shape_add_nodes(shape, engine->planner->cluster, walk->barred);
        walk->has_barred = true;
    }
    if (engine->policy->scheduling.backfill == BACKFILL_NONE) {
        bitset_add_all(walk->closed, neighbours_of(engine, job));
        drop_futile_turns(engine);
    }
}

bool walk_could_use(struct engine *engine, const struct job *job, const struct bitset *nodes)
{
    bitset_clear(engine->walk->scratch);
    shape_add_nodes(&job->cohort->terms.demand.shape, engine->planner->cluster,
                    engine->walk->scratch);
    return bitset_intersects(engine->walk->scratch, nodes);
}

static bool any_job_forgoes_backfill(const struct engine *engine)
{
    unsigned flags = 0;
    for (int32_t i = 0; i < engine->policy->qos_count; i++)
        flags |= engine->policy->qos[i].flags;
    for (guint i = 0; (flags & QOS_NO_BACKFILL) && i < engine->footprints->len; i++)
        if (flags_of(footprint_any_job(engine->footprints->pdata[i])) & QOS_NO_BACKFILL)
            return true;
    return false;
}

static void add_next_of(struct engine *engine, const struct footprint *footprint)
{
    struct job *job = footprint_next_job(footprint);
    if (job)
        walk_add(engine, job, ROUND_BY_PRIORITY);
}

void walk_begin(struct engine *engine)
{
    struct walk *walk = engine->walk;
    memset(walk->bookings, 0, booking_count_size(engine->policy));
    bitset_clear(walk->closed);
    if (walk->has_barred)
        bitset_clear(walk->barred);
    if (walk->tracks_wanted)
        bitset_clear(walk->wanted);
    walk->tracks_wanted = any_job_forgoes_backfill(engine);
    walk->is_over = walk->has_barred = walk->soft_limits_lifted = false;
    walk->unbooked_one_holds_back = false;
    walk->order_matters = walk->kept_one_moved = walk->must_restart = false;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        walk->turns[rank].count = 0;
    walk->shortest.count = 0;
    if (walk->over_soft_limit->len > 0)
        g_ptr_array_set_size(walk->over_soft_limit, 0);
    for (guint i = 0; i < engine->booked->len; i++)
        if (!((struct job *)engine->booked->pdata[i])->evicting)
            walk_count_booking(engine, engine->booked->pdata[i]);

    for (guint i = 0; i < engine->booked->len; i++)
        walk_add(engine, engine->booked->pdata[i], ROUND_BY_PRIORITY);
    for (guint i = 0; i < engine->footprints->len; i++) {
        footprint_sort(engine, engine->footprints->pdata[i]);
        add_next_of(engine, engine->footprints->pdata[i]);
    }
}

void walk_add(struct engine *engine, struct job *job, enum round round)
{
    struct walk *walk = engine->walk;
    if (!could_matter(job, engine))
        return;
    if (round == ROUND_BY_PRIORITY) {
        /* A lone lane needs no priority, and so no refresh of fair-share. */
        int64_t key = engine->lanes->len > 1 ? priority_key(engine, job) : 0;
        agenda_add(&walk->turns[rank_of_job(job)], key, job->arrival, job);
        return;
    }
    /* A job that must not pass a waiting one goes when all the others have had their turn. */
    bool last = flags_of(job) & QOS_NO_BACKFILL;
    agenda_add(&walk->shortest, last ? TIME_NEVER : job->cohort->terms.demand.estimate_s,
               job->arrival, job);
}

static bool goes_by_length(const struct engine *engine, const struct job *job)
{
    return engine->policy->scheduling.backfill == BACKFILL_SHORTEST_FIRST && !job->booking &&
           rank_of_job(job) == RANK_ORDINARY && !walk_has_booking_left(engine, job);
}

/* Once the bookings have gone, an overdue job's turn comes where it would if it were not. */
static bool put_off(struct engine *engine, struct job *job, int64_t key)
{
    if (!priority_is_overdue(engine, job) || job->booking || walk_has_booking_left(engine, job))
        return false;
    int64_t later_key = priority_backfill_key(engine, job);
    if (later_key == key)
        return false;
    agenda_add(&engine->walk->turns[rank_of_job(job)], later_key, job->arrival, job);
    return true;
}

struct job *walk_next(struct engine *engine, enum round *round)
{
    struct agenda_entry turn;
    *round = ROUND_BY_PRIORITY;
    if (engine->walk->is_over)
        return NULL;
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        while (agenda_take(&engine->walk->turns[rank], INT64_MAX, &turn)) {
            struct job *job = turn.item;
            if (!could_matter(job, engine))
                continue;
            if (footprint_open_lane(job->cohort->footprint, job->lane))
                add_next_of(engine, job->cohort->footprint);
            if (goes_by_length(engine, job))
                walk_add(engine, job, ROUND_SHORTEST_FIRST);
            else if (!put_off(engine, job, turn.time_s))
                return job;
        }
    }
    *round = ROUND_SHORTEST_FIRST;
    return agenda_take(&engine->walk->shortest, INT64_MAX, &turn) ? turn.item : NULL;
}

#include "engine/pass/walk.h"

#include "engine/queue/fit_group.h"

struct walk *walk_new(const struct policy *policy)
{
    struct walk *walk = g_new0(struct walk, 1);
    walk->bookings =
        g_new0(int32_t, (size_t)(policy->scheduling.pool_count + 1) * policy->partition_count);
    walk->closed = bitset_new(policy->partition_count);
    walk->barred = bitset_new(policy->node_count);
    walk->wanted = bitset_new(policy->node_count);
    walk->scratch = bitset_new(policy->node_count);
    for (int32_t i = 0; i < policy->qos_count; i++) {
        walk->some_qos_forgoes_backfill |= (policy->qos[i].flags & QOS_NO_BACKFILL) != 0;
        walk->some_job_may_preempt |= policy->qos[i].preempts != NULL;
    }
    for (int32_t i = 0; i < policy->partition_count; i++)
        walk->some_job_may_preempt |= policy->partitions[i].preempts != NULL;
    return walk;
}

void walk_free(struct walk *walk)
{
    for (int rank = 0; rank < RANK_COUNT; rank++)
        agenda_release(&walk->turns[rank]);
    agenda_release(&walk->shortest);
    pointers_release(&walk->over_soft_limit);
    g_free(walk->bookings);
    g_free(walk->closed);
    g_free(walk->barred);
    g_free(walk->wanted);
    g_free(walk->scratch);
    g_free(walk);
}

static const struct bitset *neighbours_of(const struct engine *engine, const struct job *job)
{
    return engine->planner->cluster->partition_neighbours[job->job_class->partition_index];
}

void walk_count_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        walk_bookings_left(engine, job)[partition]--;
}

void walk_return_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        if (walk_bookings_left(engine, job)[partition]++ <= 0)
            engine->walk->must_restart = true;
}

void walk_note_waiting(struct engine *engine, const struct job *job)
{
    struct walk *walk = engine->walk;
    const struct shape *shape = &job->job_class->terms.demand.shape;
    walk->unbooked_one_holds_back |= !job->booking;
    if (walk->tracks_wanted)
        shape_add_nodes(shape, engine->planner->cluster, walk->wanted);
    if (job_has_flag(job, QOS_NEXT_TO_RUN)) {
        shape_add_nodes(shape, engine->planner->cluster, walk->barred);
        walk->has_barred = true;
    }
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_add_all(walk->closed, neighbours_of(engine, job));
}

bool walk_could_use(struct engine *engine, const struct job *job, const struct bitset *nodes)
{
    bitset_clear(engine->walk->scratch);
    shape_add_nodes(&job->job_class->terms.demand.shape, engine->planner->cluster,
                    engine->walk->scratch);
    return bitset_intersects(engine->walk->scratch, nodes);
}

void walk_note_key(struct engine *engine, bool rises, int64_t until_s)
{
    bool is_overtaken = !rises && engine->policy->priority.weights[FACTOR_AGE] != 0;
    engine->walk->steady_until_s =
        MIN(engine->walk->steady_until_s, is_overtaken ? engine->now_s + 1 : until_s);
}

static bool any_job_forgoes_backfill(const struct engine *engine)
{
    for (guint i = 0; engine->walk->some_qos_forgoes_backfill && i < engine->fit_groups.count; i++)
        if (job_has_flag(fit_group_any_job(engine->fit_groups.items[i]), QOS_NO_BACKFILL))
            return true;
    return false;
}

static void fill_pools(struct engine *engine)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    int32_t *left = engine->walk->bookings;
    for (int32_t pool = 0; pool <= rules->pool_count; pool++)
        for (int32_t partition = 0; partition < engine->policy->partition_count; partition++)
            *left++ = pool == 0 ? rules->bookings : rules->pools[pool - 1].bookings;
    for (guint i = 0; i < engine->booked.count; i++)
        if (!((struct job *)engine->booked.items[i])->evicting)
            walk_count_booking(engine, engine->booked.items[i]);
}

static void note_the_outset(struct engine *engine)
{
    struct walk *walk = engine->walk;
    walk->may_resume = engine->booked.count == 0 && !engine->policy->scheduling.keep_bookings &&
                       !walk->tracks_wanted;
    walk->began_s = engine->now_s;
    walk->epoch = priority_epoch(engine);
    walk->steady_until_s = TIME_NEVER;
    walk->ledger_entry_count = bank_counts(engine->bank).entries;
    walk->last_in_the_way = NULL;
    walk->newcomer_count = 0;
}

void walk_begin(struct engine *engine)
{
    struct walk *walk = engine->walk;
    engine->walk_count++;
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_clear(walk->closed);
    if (walk->has_barred)
        bitset_clear(walk->barred);
    if (walk->tracks_wanted)
        bitset_clear(walk->wanted);
    walk->tracks_wanted = any_job_forgoes_backfill(engine);
    walk->room_only_shrinks = engine->booked.count == 0 && !walk->some_job_may_preempt;
    walk->is_over = walk->has_barred = walk->soft_limits_lifted = false;
    walk->unbooked_one_holds_back = false;
    walk->order_matters = walk->kept_one_moved = walk->must_restart = false;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        walk->turns[rank].count = 0;
    walk->shortest.count = walk->over_soft_limit.count = 0;
    walk->opened = NULL;
    fill_pools(engine);
    note_the_outset(engine);
}

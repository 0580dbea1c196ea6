#include "engine/pass/backfill_state.h"

#include "engine/queue/fit_group.h"

struct scan *scan_new(const struct policy *policy)
{
    struct scan *scan = g_new0(struct scan, 1);
    scan->bookings =
        g_new0(int32_t, (size_t)(policy->scheduling.pool_count + 1) * policy->partition_count);
    scan->closed = bitset_new(policy->partition_count);
    scan->barred = bitset_new(policy->node_count);
    scan->wanted = bitset_new(policy->node_count);
    scan->scratch = bitset_new(policy->node_count);
    for (int32_t i = 0; i < policy->qos_count; i++) {
        scan->some_qos_forgoes_backfill |= (policy->qos[i].flags & QOS_NO_BACKFILL) != 0;
        scan->some_job_may_preempt |= policy->qos[i].preempts != NULL;
    }
    for (int32_t i = 0; i < policy->partition_count; i++)
        scan->some_job_may_preempt |= policy->partitions[i].preempts != NULL;
    return scan;
}

void scan_free(struct scan *scan)
{
    for (int rank = 0; rank < RANK_COUNT; rank++)
        min_heap_release(&scan->turns[rank]);
    min_heap_release(&scan->shortest);
    pointers_release(&scan->over_soft_limit);
    g_free(scan->bookings);
    g_free(scan->closed);
    g_free(scan->barred);
    g_free(scan->wanted);
    g_free(scan->scratch);
    g_free(scan);
}

static const struct bitset *neighbours_of(const struct engine *engine, const struct job *job)
{
    return engine->planner->cluster->partition_neighbours[job->job_class->partition_index];
}

void scan_count_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        scan_bookings_left(engine, job)[partition]--;
}

void scan_return_booking(struct engine *engine, const struct job *job)
{
    bitset_foreach (partition, neighbours_of(engine, job))
        if (scan_bookings_left(engine, job)[partition]++ <= 0)
            engine->scan->must_restart = true;
}

void scan_note_waiting(struct engine *engine, const struct job *job)
{
    struct scan *scan = engine->scan;
    const struct shape *shape = &job->job_class->admitted.demand.shape;
    scan->unbooked_one_holds_back |= !job->booking;
    if (scan->tracks_wanted)
        shape_add_nodes(shape, engine->planner->cluster, scan->wanted);
    if (job_has_flag(job, QOS_NEXT_TO_RUN)) {
        shape_add_nodes(shape, engine->planner->cluster, scan->barred);
        scan->has_barred = true;
    }
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_add_all(scan->closed, neighbours_of(engine, job));
}

bool scan_could_use(struct engine *engine, const struct job *job, const struct bitset *nodes)
{
    bitset_clear(engine->scan->scratch);
    shape_add_nodes(&job->job_class->admitted.demand.shape, engine->planner->cluster,
                    engine->scan->scratch);
    return bitset_intersects(engine->scan->scratch, nodes);
}

void scan_note_key(struct engine *engine, bool rises, int64_t until_s)
{
    bool is_overtaken = !rises && engine->policy->priority.weights[FACTOR_AGE] != 0;
    engine->scan->steady_until_s =
        MIN(engine->scan->steady_until_s, is_overtaken ? engine->now_s + 1 : until_s);
}

static bool any_job_forgoes_backfill(const struct engine *engine)
{
    for (guint i = 0; engine->scan->some_qos_forgoes_backfill && i < engine->fit_groups.count; i++)
        if (job_has_flag(fit_group_any_job(engine->fit_groups.items[i]), QOS_NO_BACKFILL))
            return true;
    return false;
}

static void fill_pools(struct engine *engine)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    int32_t *left = engine->scan->bookings;
    for (int32_t pool = 0; pool <= rules->pool_count; pool++)
        for (int32_t partition = 0; partition < engine->policy->partition_count; partition++)
            *left++ = pool == 0 ? rules->bookings : rules->pools[pool - 1].bookings;
    for (guint i = 0; i < engine->booked.count; i++)
        if (!((struct job *)engine->booked.items[i])->evicting)
            scan_count_booking(engine, engine->booked.items[i]);
}

static void note_the_outset(struct engine *engine)
{
    struct scan *scan = engine->scan;
    scan->may_resume = engine->booked.count == 0 && !engine->policy->scheduling.keep_bookings &&
                       !scan->tracks_wanted;
    scan->began_s = engine->now_s;
    scan->epoch = priority_epoch(engine);
    scan->steady_until_s = TIME_NEVER;
    scan->ledger_entry_count = bank_counts(engine->bank).entries;
    scan->last_in_the_way = NULL;
    scan->newcomer_count = 0;
}

void scan_begin(struct engine *engine)
{
    struct scan *scan = engine->scan;
    engine->scan_count++;
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_clear(scan->closed);
    if (scan->has_barred)
        bitset_clear(scan->barred);
    if (scan->tracks_wanted)
        bitset_clear(scan->wanted);
    scan->tracks_wanted = any_job_forgoes_backfill(engine);
    scan->room_only_shrinks = engine->booked.count == 0 && !scan->some_job_may_preempt;
    scan->is_over = scan->has_barred = scan->soft_limits_lifted = false;
    scan->unbooked_one_holds_back = false;
    scan->order_matters = scan->kept_one_moved = scan->must_restart = false;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        scan->turns[rank].count = 0;
    scan->shortest.count = scan->over_soft_limit.count = 0;
    scan->opened = NULL;
    fill_pools(engine);
    note_the_outset(engine);
}

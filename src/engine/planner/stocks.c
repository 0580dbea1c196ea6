#include "engine/planner/stocks.h"

#include "base/min_heap.h"

struct stocks stocks_new(struct lag *lag)
{
    int32_t count = lag->timeline->cluster->node_type_count;
    return (struct stocks){lag->timeline, g_new0(struct stock *, count),
                           g_new0(struct takers, count), lag};
}

static void drop_stock(struct stocks *stocks, struct stock *stock)
{
    if (!stock)
        return;
    bitset_foreach (node_type, stock->node_types)
        stocks->by_node_type[node_type] = NULL;
    core_plan_release(&stock->free);
    g_free(stock->node_types);
    g_free(stock);
}

void stocks_release(struct stocks *stocks)
{
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++)
        drop_stock(stocks, stocks->by_node_type[i]);
    g_free(stocks->by_node_type);
    g_free(stocks->takers);
}

static int32_t cores_on(const struct node_type *node_type, const struct shape *shape)
{
    if (shape->exclusive) {
        int32_t capacity = shape_capacity(shape, node_type, &node_type->total);
        return (shape->chunks + capacity - 1) / capacity * node_type->total.cores;
    }
    return shape->chunk_per_node ? shape->chunks * shape_need(shape, node_type, 1).cores
                                 : shape_need(shape, node_type, shape->chunks).cores;
}

int32_t stock_cores_for(const struct stock *stock, const struct shape *shape)
{
    return cores_on(stock->sample, shape);
}

/* Those that every share of the job has on such a node. */
static unsigned grains_on(const struct node_type *node_type, const struct shape *shape)
{
    if (shape_capacity(shape, node_type, &node_type->total) == 0)
        return 0;
    if (shape->exclusive)
        return GRAIN_NODE;
    struct need need = shape_need(shape, node_type, 1);
    unsigned grains =
        shape->chunk_per_node && shape_is_even(shape) && need.cores == node_type->total.cores
            ? GRAIN_NODE
            : 0;
    if (shape->gpus > 0 || shape->shards > 0 || shape->each_node || need.cores > 1 ||
        (shape->chunk_per_node && shape->chunks > 1))
        return grains;
    int32_t threads = shape->cpu_per_core ? 1 : node_type->hardware->threads_per_core;
    need = shape_need(shape, node_type, MIN(threads, shape->chunks));
    return grains |
           (grains_of_share(node_type, &(struct resources){1, need.memory_mib}) & GRAIN_CORE);
}

int64_t stocks_split_until_s(struct reservations *reservations, const struct shape *shape,
                             int64_t now_s)
{
    guint cursor = 0;
    for (struct reserved *reserved;
         (reserved = reservations_next_on_nodes(reservations, now_s, &cursor));) {
        if (!bitset_intersects(shape->node_types, reserved->node_types) ||
            bitset_is_subset(shape->node_types, reserved->node_types))
            continue;
        struct span next = occurrence_after(&reserved->occurrences, now_s);
        if (next.start_s < TIME_NEVER)
            return next.end_s;
    }
    return TIME_NONE;
}

unsigned stocks_grains_of(const struct cluster *cluster, const struct shape *shape)
{
    if (shape->nodes)
        return 0;
    unsigned grains = GRAIN_CORE | GRAIN_NODE;
    const struct node_type *first = NULL;
    int64_t cores = 0;
    bitset_foreach (index, shape->node_types) {
        const struct node_type *node_type = &cluster->node_types[index];
        first = first ? first : node_type;
        cores += (int64_t)node_type->node_count * node_type->total.cores;
        grains &= grains_on(node_type, shape);
        if (node_type->total.cores != first->total.cores)
            grains &= GRAIN_CORE;
        if (!grains || cores > INT32_MAX / 2 ||
            node_type->hardware->threads_per_core != first->hardware->threads_per_core)
            return 0;
        /* An exclusive job needs more nodes where they have less memory or fewer GPUs. */
        if (shape->exclusive && shape_capacity(shape, node_type, &node_type->total) !=
                                    shape_capacity(shape, first, &first->total))
            return 0;
    }
    return first ? grains : 0;
}

void stocks_forget_takers(struct stocks *stocks)
{
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++)
        stocks->takers[i].node_types = NULL;
}

void stocks_note_taker(struct stocks *stocks, const struct shape *shape, unsigned grains)
{
    const struct bitset *alike = shape->node_types; /* which spares most comparisons */
    bitset_foreach (node_type, shape->node_types) {
        struct takers *takers = &stocks->takers[node_type];
        if (!takers->node_types) {
            *takers = (struct takers){shape->node_types, grains};
        } else if (takers->grains) {
            if (takers->node_types != alike && bitset_compare(takers->node_types, alike) == 0)
                alike = takers->node_types;
            takers->grains &= takers->node_types == alike ? grains : 0;
        }
    }
}

/* For a node type that somebody waits for. */
static bool should_be_open(const struct stocks *stocks, int32_t node_type)
{
    unsigned grains = stocks->takers[node_type].grains;
    bitset_foreach (each, stocks->takers[node_type].node_types)
        grains &= stocks->takers[each].grains & supply_grains(&stocks->timeline->supply[each]);
    return grains != 0;
}

static bool is_stock_for(const struct stock *stock, const struct bitset *node_types)
{
    return stock && !stock->is_stale && bitset_compare(stock->node_types, node_types) == 0;
}

/* The first node type of a stock answers for the rest, so all before this one must be settled. */
static bool is_settled(const struct stocks *stocks, int32_t node_type)
{
    const struct stock *stock = stocks->by_node_type[node_type];
    struct takers *takers = &stocks->takers[node_type];
    if (!takers->node_types)
        return true;
    bool is_open = stock && stock->is_open;
    int32_t first = bitset_next(takers->node_types, 0);
    if (first < node_type) {
        takers->want_stock = takers->grains && stocks->takers[first].want_stock;
        return takers->want_stock || !is_open;
    }
    takers->want_stock = takers->grains && should_be_open(stocks, node_type);
    return takers->want_stock ? is_open && is_stock_for(stock, takers->node_types) : !is_open;
}

bool stocks_are_settled(const struct stocks *stocks)
{
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++)
        if (!is_settled(stocks, i))
            return false;
    return true;
}

static int64_t idle_cpus_of(const struct timeline *timeline, const struct stock *stock)
{
    int64_t cpus = 0;
    bitset_foreach (node_type, stock->node_types)
        cpus += timeline->supply[node_type].idle_cpus;
    return cpus;
}

/* The nodes' plans have running jobs alone, so each step gives cores back. */
static struct core_plan count_free_cores(const struct timeline *timeline,
                                         const struct bitset *node_types)
{
    struct min_heap ends = {0};
    int32_t cores = 0;
    node_groups_foreach(node_group, &timeline->node_groups)
    {
        if (node_group->drained || !bitset_has(node_types, node_group->node_type))
            continue;
        g_assert(node_group->bookings == 0);
        const struct step *steps = node_group->profile.steps;
        cores += node_group->node_count * steps[node_group->profile.count - 1].cores;
        for (int32_t i = 1; i < node_group->profile.count; i++)
            min_heap_add(&ends, steps[i].from_s,
                         (int64_t)node_group->node_count * (steps[i].cores - steps[i - 1].cores),
                         NULL);
    }
    struct core_plan free = core_plan_new(cores);
    for (struct min_heap_entry end; min_heap_take(&ends, INT64_MAX, &end);)
        core_plan_add(&free, TIME_NONE, end.time_s, -(int32_t)end.tie);
    min_heap_release(&ends);
    return free;
}

static struct stock *count_stock(struct stocks *stocks, const struct bitset *node_types)
{
    const struct timeline *timeline = stocks->timeline;
    lag_catch_up(stocks->lag, node_types);
    struct stock *stock = g_new(struct stock, 1);
    *stock = (struct stock){bitset_copy(node_types),
                            &timeline->cluster->node_types[bitset_next(node_types, 0)],
                            .free = count_free_cores(timeline, node_types)};
    stock->idle_cpus = idle_cpus_of(timeline, stock);
    bitset_foreach (node_type, node_types) {
        drop_stock(stocks, stocks->by_node_type[node_type]);
        stocks->by_node_type[node_type] = stock;
    }
    return stock;
}

void stocks_settle(struct stocks *stocks)
{
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++) {
        if (is_settled(stocks, i))
            continue;
        struct stock *stock = stocks->by_node_type[i];
        g_assert(!stock || stock->bookings == 0);
        bool opens = stocks->takers[i].want_stock;
        if (opens && !is_stock_for(stock, stocks->takers[i].node_types))
            stock = count_stock(stocks, stocks->takers[i].node_types);
        g_assert(stock);
        stock->is_open = opens;
    }
}

void stocks_follow_run(struct stocks *stocks, int64_t until_s)
{
    const struct timeline *timeline = stocks->timeline;
    for (int32_t i = 0; i < timeline->cluster->node_type_count; i++) {
        struct stock *stock = stocks->by_node_type[i];
        if (!stock)
            continue;
        /* What is idle says nothing of how far a node is overfull. */
        stock->is_stale |= timeline->supply[i].overfull_nodes > 0;
        if (stock->sample != &timeline->cluster->node_types[i])
            continue;
        int64_t freed_cpus = idle_cpus_of(timeline, stock) - stock->idle_cpus;
        if (freed_cpus == 0)
            continue;
        stock->idle_cpus += freed_cpus;
        int32_t cores = (int32_t)(freed_cpus / stock->sample->hardware->threads_per_core);
        core_plan_add(&stock->free, TIME_NONE, until_s, cores);
    }
}

void stocks_mark_stale(struct stocks *stocks)
{
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++)
        if (stocks->by_node_type[i])
            stocks->by_node_type[i]->is_stale = true;
}

int64_t stocks_last_end_s(const struct stocks *stocks)
{
    int64_t last_s = TIME_NONE;
    for (int32_t i = 0; i < stocks->timeline->cluster->node_type_count; i++) {
        struct stock *stock = stocks->by_node_type[i];
        if (stock && stock->bookings > 0)
            last_s = MAX(last_s, core_plan_last_step_s(&stock->free));
    }
    return last_s;
}

#include "engine/planner/shape.h"

struct shape shape_copy(const struct shape *shape)
{
    struct shape copy = *shape;
    copy.node_types = bitset_copy(shape->node_types);
    copy.nodes = bitset_copy(shape->nodes);
    size_t count = 1;
    resource_uses_foreach (use, shape->each_node)
        count++;
    copy.each_node = g_memdup2(shape->each_node, count * sizeof *shape->each_node);
    return copy;
}

void shape_release(struct shape *shape)
{
    g_clear_pointer(&shape->node_types, g_free);
    g_clear_pointer(&shape->nodes, g_free);
    g_clear_pointer(&shape->each_node, g_free);
}

/* The part of `total` that goes with the first `chunks` chunks, rounded up. */
static int64_t part_of(const struct shape *shape, int64_t total, int64_t chunks)
{
    if (total == 0 || total == shape->chunks)
        return total ? chunks : 0;
    int64_t rest = total % shape->chunks * chunks;
    return total / shape->chunks * chunks + (rest + shape->chunks - 1) / shape->chunks;
}

/* The most chunks whose part of `total` is at most `available`. */
static int64_t chunks_within(const struct shape *shape, int64_t total, int64_t available)
{
    if (total <= available)
        return shape->chunks;
    return total == shape->chunks ? available : available * shape->chunks / total;
}

static unsigned gpu_slots(const struct shape *shape, const struct hardware *hardware)
{
    return shape->gpus > 0 ? hardware_slots_of(hardware, shape->gpu_resource) : 0;
}

static int32_t cpus_per_core(const struct shape *shape, const struct hardware *hardware)
{
    return shape->cpu_per_core ? 1 : hardware->threads_per_core;
}

static int32_t cores_for(const struct shape *shape, const struct hardware *hardware, int64_t cpus)
{
    int32_t threads = cpus_per_core(shape, hardware);
    return (int32_t)(threads == 1 ? cpus : (cpus + threads - 1) / threads);
}

static int32_t memory_for(const struct shape *shape, const struct hardware *hardware, int64_t cores,
                          int32_t chunks)
{
    int64_t memory_mib = shape->memory_mib;
    if (shape->memory_basis == MEMORY_TOTAL)
        memory_mib = part_of(shape, shape->memory_mib, chunks);
    else if (shape->memory_basis == MEMORY_WHOLE_NODE)
        memory_mib = hardware->memory_mib;
    else if (shape->memory_basis == MEMORY_DEFAULT && shape->memory_mib > 0)
        memory_mib = MIN(memory_mib, INT32_MAX) * cores * hardware->threads_per_core;
    else if (shape->memory_basis == MEMORY_DEFAULT && hardware->memory_mib > 0)
        memory_mib = cores * hardware->memory_mib / hardware->cores;
    return (int32_t)MIN(memory_mib, NODE_MEMORY_MAX_MIB);
}

/* The free cores that the free memory can serve, where the memory follows from the cores. */
static int64_t usable_cores(const struct shape *shape, const struct hardware *hardware,
                            const struct resources *free)
{
    if (shape->memory_basis != MEMORY_DEFAULT || hardware->memory_mib == 0 || shape->exclusive)
        return free->cores;
    int64_t served = ((free->memory_mib + INT64_C(1)) * hardware->cores - 1) / hardware->memory_mib;
    if (shape->memory_mib > 0)
        served = free->memory_mib / shape->memory_mib / hardware->threads_per_core;
    return MIN(free->cores, served);
}

static int64_t chunks_by_memory(const struct shape *shape, const struct hardware *hardware,
                                int64_t free_mib)
{
    if (hardware->memory_mib == 0 || shape->memory_basis == MEMORY_DEFAULT)
        return shape->chunks;
    if (shape->memory_basis == MEMORY_TOTAL)
        return chunks_within(shape, shape->memory_mib, free_mib);
    bool whole = shape->memory_basis == MEMORY_WHOLE_NODE;
    return free_mib >= (whole ? hardware->memory_mib : shape->memory_mib) ? shape->chunks : 0;
}

static bool has_each(const struct resource_use *uses, const struct hardware *hardware,
                     const struct resources *free)
{
    resource_uses_foreach (use, uses)
        if (hardware_count_in(hardware, use->type->index, free) < use->count)
            return false;
    return true;
}

/* The fullest with room, which leaves the most cards whole; -1 if there is none. */
static int berth_among(const struct shape *shape, const struct node_type *node_type,
                       const struct resources *free, unsigned gpu_slots)
{
    const struct berths *berths = &node_type->berths;
    int best = -1;
    int32_t least_room = INT32_MAX;
    berths_foreach (berth, berths) {
        int32_t room = berth_room(berths, berth, free);
        if ((gpu_slots >> berths->gpu_slots[berth]) & 1U && room >= shape->shards &&
            room < least_room) {
            best = berth;
            least_room = room;
        }
    }
    return best;
}

static int berth_for(const struct shape *shape, const struct node_type *node_type,
                     const struct resources *free)
{
    unsigned slots = hardware_slots_of(node_type->hardware, shape->gpu_resource);
    unsigned spared = shape->spared ? hardware_slots_of(node_type->hardware, shape->spared) : 0;
    int berth = berth_among(shape, node_type, free, slots & ~spared);
    return berth >= 0 ? berth : berth_among(shape, node_type, free, slots & spared);
}

/* A suspended job holds no core, so free cores do not show that a node is wholly free. */
static bool has_all_but_cores(const struct resources *free, const struct resources *total)
{
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        if (free->counts[slot] < total->counts[slot])
            return false;
    return free->memory_mib >= total->memory_mib;
}

int32_t shape_capacity(const struct shape *shape, const struct node_type *node_type,
                       const struct resources *free)
{
    if (shape->exclusive && !has_all_but_cores(free, &node_type->total))
        return 0;
    return shape_capacity_for_needs(shape, node_type, free);
}

int32_t shape_capacity_for_needs(const struct shape *shape, const struct node_type *node_type,
                                 const struct resources *free)
{
    const struct hardware *hardware = node_type->hardware;
    if (free->cores < (shape->exclusive ? hardware->cores : 1) || free->memory_mib < 0)
        return 0;
    if (shape->each_node && !has_each(shape->each_node, hardware, free))
        return 0;
    if (shape->shards > 0 && berth_for(shape, node_type, free) < 0)
        return 0;
    int64_t cpus = usable_cores(shape, hardware, free) * cpus_per_core(shape, hardware);
    int64_t by_cpus = chunks_within(shape, shape->cpus, cpus);
    int64_t by_memory = chunks_by_memory(shape, hardware, free->memory_mib);
    int64_t by_gpus =
        chunks_within(shape, shape->gpus, count_in_slots(free, gpu_slots(shape, hardware)));
    int64_t chunks = MIN(MIN(by_cpus, by_memory), by_gpus);
    return (int32_t)(shape->chunk_per_node ? MIN(chunks, 1) : chunks);
}

struct need shape_need(const struct shape *shape, const struct node_type *node_type, int32_t chunks)
{
    const struct hardware *hardware = node_type->hardware;
    if (shape->exclusive)
        return (struct need){.cores = hardware->cores};
    struct need need = {.cores = cores_for(shape, hardware, part_of(shape, shape->cpus, chunks)),
                        .count = (int32_t)part_of(shape, shape->gpus, chunks),
                        .slots = gpu_slots(shape, hardware)};
    if (shape->each_node && need.count == 0) {
        need.count = (int32_t)MIN(shape->each_node->count, INT32_MAX);
        need.slots = hardware_slots_of(hardware, shape->each_node->type->index);
    }
    if (hardware->memory_mib > 0)
        need.memory_mib = memory_for(shape, hardware, need.cores, chunks);
    return need;
}

static int64_t part_between(const struct shape *shape, int64_t total, int32_t placed,
                            int32_t chunks)
{
    return part_of(shape, total, (int64_t)placed + chunks) - part_of(shape, total, placed);
}

/* From the first slots that have any. Returns what is still wanted. */
static int64_t take_from(struct resources *share, const struct resources *free, unsigned slots,
                         int64_t count)
{
    for (int slot = 0; count > 0 && slots >> slot; slot++) {
        int64_t taken = MIN(count, count_in_slots(free, slots & (1U << slot)));
        share->counts[slot] += (int32_t)taken;
        count -= taken;
    }
    return count;
}

static void take_count(struct resources *share, const struct resources *free, unsigned slots,
                       unsigned spared_slots, int64_t count)
{
    count = take_from(share, free, slots & ~spared_slots, count);
    take_from(share, free, slots & spared_slots, count);
}

struct resources shape_block(const struct shape *shape, const struct node_type *node_type,
                             int32_t placed, int32_t chunks)
{
    const struct hardware *hardware = node_type->hardware;
    int32_t cores = cores_for(shape, hardware, part_between(shape, shape->cpus, placed, chunks));
    return (struct resources){cores, memory_for(shape, hardware, cores, chunks)};
}

struct resources shape_share(const struct shape *shape, const struct node_type *node_type,
                             const struct resources *free, int32_t placed, int32_t chunks)
{
    const struct hardware *hardware = node_type->hardware;
    struct resources share = shape_block(shape, node_type, placed, chunks);
    if (shape->exclusive) {
        int32_t asked_mib = share.memory_mib;
        share = node_type->total;
        share.memory_mib = share.memory_mib ? share.memory_mib : asked_mib;
        return share;
    }
    unsigned spared_slots = shape->spared ? hardware_slots_of(hardware, shape->spared) : 0;
    if (shape->gpus > 0)
        take_count(&share, free, gpu_slots(shape, hardware), spared_slots,
                   part_between(shape, shape->gpus, placed, chunks));
    resource_uses_foreach (use, shape->each_node)
        take_count(&share, free, hardware_slots_of(hardware, use->type->index), spared_slots,
                   use->count);
    int berth = shape->shards > 0 ? berth_for(shape, node_type, free) : -1;
    if (berth >= 0)
        share.counts[berth] = shape->shards;
    return share;
}

bool shape_is_even(const struct shape *shape)
{
    return shape->cpus % shape->chunks == 0 && shape->gpus % shape->chunks == 0;
}

int32_t shape_nodes_alike(const struct shape *shape, int32_t placed, int32_t chunks)
{
    return shape_is_even(shape) ? (shape->chunks - placed) / chunks : 1;
}

static bool has_smaller_chunks(const struct shape *shape, int64_t total, const struct shape *larger,
                               int64_t larger_total)
{
    return (__int128)total * larger->chunks <= (__int128)larger_total * shape->chunks;
}

static bool needs_less_memory(const struct shape *shape, const struct shape *larger)
{
    if (shape->memory_basis != larger->memory_basis)
        return false;
    if (shape->memory_basis == MEMORY_TOTAL)
        return has_smaller_chunks(shape, shape->memory_mib, larger, larger->memory_mib);
    return shape->memory_mib == larger->memory_mib;
}

static bool needs_less_of_each(const struct shape *shape, const struct shape *larger)
{
    resource_uses_foreach (use, shape->each_node)
        if (use->count > resource_uses_count(larger->each_node, use->type->index))
            return false;
    return true;
}

bool shape_is_within(const struct shape *shape, const struct shape *larger)
{
    return shape->chunks <= larger->chunks && shape->chunk_per_node <= larger->chunk_per_node &&
           shape->exclusive == larger->exclusive && shape->cpu_per_core == larger->cpu_per_core &&
           has_smaller_chunks(shape, shape->cpus, larger, larger->cpus) &&
           has_smaller_chunks(shape, shape->gpus, larger, larger->gpus) &&
           needs_less_memory(shape, larger) && !shape->nodes &&
           (shape->gpu_resource == RESOURCE_GPU || shape->gpu_resource == larger->gpu_resource) &&
           needs_less_of_each(shape, larger) && shape->shards <= larger->shards &&
           bitset_is_subset(larger->node_types, shape->node_types);
}

static bool may_use(const struct shape *shape, const struct cluster *cluster, int32_t node)
{
    return bitset_has(shape->node_types, cluster->node_type_of_node[node]) &&
           (!shape->nodes || bitset_has(shape->nodes, node));
}

int32_t shape_nodes_of_node_type(const struct shape *shape, const struct node_type *node_type)
{
    return shape->nodes ? bitset_count_both(shape->nodes, node_type->nodes) : node_type->node_count;
}

void shape_add_nodes(const struct shape *shape, const struct cluster *cluster, struct bitset *nodes)
{
    g_autofree struct bitset *own = shape->nodes ? bitset_new(nodes->size) : NULL;
    bitset_foreach (node_type, shape->node_types)
        bitset_add_all(own ? own : nodes, cluster->node_types[node_type].nodes);
    if (!own)
        return;
    bitset_keep_only(own, shape->nodes);
    bitset_add_all(nodes, own);
}

bool shape_could_use(const struct shape *shape, const struct cluster *cluster,
                     const struct placement *placement)
{
    for (int32_t i = 0; i < placement->count; i++)
        for (int32_t j = 0; j < placement->shares[i].node_count; j++)
            if (may_use(shape, cluster, placement->shares[i].first_node + j))
                return true;
    return false;
}

#include "engine/planner/availability_index.h"

#include "base/hostlist.h"

#define MOST_INDEXES 192
/* The leading bits that tell indexes apart. Most sizes of real nodes and jobs have no more. */
#define SIZE_BITS 2
#define DURATION_BITS 3
#define NODE_BITS 20
G_STATIC_ASSERT(HOSTLIST_MAX_NAMES < 1 << NODE_BITS);
#define VACANT_NOW (TIME_NONE + (PACKING_RANKS << NODE_BITS))

struct index {
    struct shape chunk; /* a job of one chunk */
    struct bitset *node_types;
    int64_t duration_s; /* for which it needs room; 0: beside the running jobs alone */
    int64_t from_s;     /* no key was sought from later than this */
    int64_t used;       /* the search that last used it */
    int64_t last_change;
    /* Laid out like the node groups' tree of changes. A leaf has a time, or TIME_NONE plus its
     * place in the packing order, or TIME_NEVER. */
    int64_t *keys;
    struct need *needs; /* of the chunk, by node type */
};

struct availability_index {
    const struct timeline *timeline;
    struct index indexes[MOST_INDEXES];
    int32_t index_count;
    int64_t search_count;
    const struct index *current;
    int64_t last_key;              /* that the search could want */
    struct min_heap frontier;      /* branches not yet entered */
    const struct node_group *lone; /* where there is no other, it needs no index */
};

struct availability_index *availability_new(const struct timeline *timeline)
{
    struct availability_index *availability = g_new0(struct availability_index, 1);
    availability->timeline = timeline;
    return availability;
}

void availability_free(struct availability_index *availability)
{
    for (int32_t i = 0; i < availability->index_count; i++) {
        g_free(availability->indexes[i].keys);
        g_free(availability->indexes[i].needs);
        g_free(availability->indexes[i].node_types);
    }
    min_heap_release(&availability->frontier);
    g_free(availability);
}

static int64_t round_down(int64_t amount, int kept_bits)
{
    int dropped = MAX((int)g_bit_storage((gulong)amount) - kept_bits, 0);
    return amount >> dropped << dropped;
}

static int64_t per_chunk(const struct shape *shape, int64_t total)
{
    return round_down(total == 0 || total == shape->chunks ? total > 0 : total / shape->chunks,
                      SIZE_BITS);
}

static struct shape least_chunk(const struct shape *shape)
{
    struct shape chunk = {.cpus = 1, .chunks = 1, .exclusive = shape->exclusive};
    if (shape->exclusive)
        return chunk;
    chunk.cpus = (int32_t)per_chunk(shape, shape->cpus);
    chunk.gpus = (int32_t)per_chunk(shape, shape->gpus);
    chunk.cpu_per_core = shape->cpu_per_core;
    chunk.memory_basis = shape->memory_basis;
    chunk.memory_mib = shape->memory_basis == MEMORY_TOTAL
                           ? per_chunk(shape, shape->memory_mib)
                           : round_down(shape->memory_mib, SIZE_BITS);
    return chunk;
}

static bool same_chunk(const struct shape *a, const struct shape *b)
{
    return a->cpus == b->cpus && a->gpus == b->gpus && a->memory_mib == b->memory_mib &&
           a->memory_basis == b->memory_basis && a->exclusive == b->exclusive &&
           a->cpu_per_core == b->cpu_per_core;
}

/* A size that has no index takes a new one, or the one that has been unused the longest. */
static struct index *index_for(struct availability_index *availability, const struct shape *chunk,
                               const struct bitset *node_types, int64_t duration_s)
{
    const struct cluster *cluster = availability->timeline->cluster;
    struct index *stalest = availability->indexes;
    for (struct index *index = stalest; index < availability->indexes + availability->index_count;
         index++) {
        if (index->duration_s == duration_s && same_chunk(&index->chunk, chunk) &&
            bitset_compare(index->node_types, node_types) == 0)
            return index;
        stalest = index->used < stalest->used ? index : stalest;
    }
    if (availability->index_count < MOST_INDEXES) {
        stalest = &availability->indexes[availability->index_count++];
        stalest->keys = g_new0(int64_t, 2 * (size_t)availability->timeline->node_groups.leaf_count);
        stalest->needs = g_new(struct need, cluster->node_type_count);
        stalest->node_types = bitset_new(cluster->node_type_count);
    }
    bitset_assign(stalest->node_types, node_types);
    stalest->duration_s = duration_s;
    for (int32_t node_type = 0; node_type < cluster->node_type_count; node_type++)
        stalest->needs[node_type] = shape_need(chunk, &cluster->node_types[node_type], 1);
    stalest->chunk = *chunk;
    stalest->last_change = -1;
    return stalest;
}

int64_t packing_rank(const struct timeline *timeline, const struct node_group *node_group)
{
    int64_t idle_cores = MAX(node_group_idle(node_group)->cores, 0);
    const struct node_type *node_type = &timeline->cluster->node_types[node_group->node_type];
    return node_type->first_rank + (node_group->bookings > 0 ? 2 * node_type->idle_ranks : 0) +
           idle_cores * node_type->idle_ranks / node_type->total.cores;
}

static int64_t key_of(const struct timeline *timeline, const struct index *index,
                      const struct node_group *node_group)
{
    if (node_group->node_count == 0 || node_group->drained ||
        !bitset_has(index->node_types, node_group->node_type))
        return TIME_NEVER;
    if (index->duration_s > 0)
        return profile_first_fit_s(&node_group->profile, index->from_s, index->duration_s,
                                   &index->needs[node_group->node_type]);
    if (!need_is_met(&index->needs[node_group->node_type], node_group_idle(node_group)))
        return TIME_NEVER;
    return TIME_NONE + (packing_rank(timeline, node_group) << NODE_BITS) + node_group->firsts[0];
}

static void catch_up(const struct timeline *timeline, struct index *index, int32_t branch)
{
    const struct node_groups *node_groups = &timeline->node_groups;
    if (branch >= node_groups->leaf_count) {
        index->keys[branch] =
            key_of(timeline, index, &node_groups->slots[branch - node_groups->leaf_count]);
        return;
    }
    int32_t left = 2 * branch;
    for (int32_t child = left; child <= left + 1; child++)
        if (node_groups->changes[child] > index->last_change)
            catch_up(timeline, index, child);
    index->keys[branch] = MIN(index->keys[left], index->keys[left + 1]);
}

static void put_off(struct availability_index *availability, int32_t branch)
{
    int64_t key = availability->current->keys[branch];
    if (key <= availability->last_key)
        min_heap_add(&availability->frontier, key, branch, NULL);
}

static void open_index(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s)
{
    const struct node_groups *node_groups = &availability->timeline->node_groups;
    availability->frontier.count = 0;
    availability->lone = node_groups->slot_count == 1 ? node_groups->slots : NULL;
    if (availability->lone)
        return;
    struct shape chunk = least_chunk(shape);
    struct index *index = index_for(availability, &chunk, shape->node_types, duration_s);
    if (from_s < index->from_s)
        index->last_change = -1;
    index->from_s = from_s;
    if (node_groups->changes[node_groups->root] > index->last_change)
        catch_up(availability->timeline, index, node_groups->root);
    index->last_change = node_groups->changes[node_groups->root];
    index->used = ++availability->search_count;
    availability->current = index;
    put_off(availability, node_groups->root);
}

void availability_open_idle(struct availability_index *availability, const struct shape *shape)
{
    availability->last_key = VACANT_NOW;
    open_index(availability, shape, TIME_NONE, 0);
}

void availability_open(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s)
{
    availability->last_key = TIME_NEVER - 1;
    open_index(availability, shape, from_s, round_down(duration_s, DURATION_BITS));
}

const struct node_group *availability_next(struct availability_index *availability, int64_t time_s)
{
    struct min_heap_entry least;
    if (availability->frontier.count == 0)
        return g_steal_pointer(&availability->lone);
    if (!min_heap_take(&availability->frontier, MAX(time_s, VACANT_NOW), &least))
        return NULL;
    const struct node_groups *node_groups = &availability->timeline->node_groups;
    const int64_t *keys = availability->current->keys;
    int32_t branch = (int32_t)least.tie;
    while (branch < node_groups->leaf_count) {
        branch *= 2;
        branch += keys[branch] != least.time_s;
        put_off(availability, branch ^ 1);
    }
    return &node_groups->slots[branch - node_groups->leaf_count];
}

int64_t availability_next_s(const struct availability_index *availability)
{
    return min_heap_next_s(&availability->frontier);
}

bool availability_next_has_rank(const struct availability_index *availability, int64_t rank)
{
    return (availability_next_s(availability) - TIME_NONE) >> NODE_BITS == rank;
}

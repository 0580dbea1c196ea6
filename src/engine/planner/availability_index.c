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
    /* A binary tree with its root at 1, and leaf_count + N for slot N. A leaf has a time, or
     * TIME_NONE plus its place in the packing order, or TIME_NEVER. */
    int64_t *keys;
    int32_t leaf_count; /* 0: it has to be filled afresh */
    struct need *needs; /* of the chunk, by node type */
};

struct taken {
    int64_t key;
    int32_t leaf;
};

struct availability_index {
    const struct timeline *timeline;
    struct index indexes[MOST_INDEXES];
    int32_t index_count;
    int64_t search_count;
    struct index *current; /* NULL while there has only ever been one node group */
    int64_t last_key;      /* that the search could want */
    struct taken *taken;   /* the leaves that it has had, which are put back before the next */
    int32_t taken_count;
    const struct node_group *lone; /* where there is no other, it needs no index */
};

struct availability_index *availability_new(const struct timeline *timeline)
{
    struct availability_index *availability = g_new0(struct availability_index, 1);
    availability->timeline = timeline;
    availability->taken = g_new(struct taken, timeline->node_groups.most_slots);
    return availability;
}

void availability_free(struct availability_index *availability)
{
    for (int32_t i = 0; i < availability->index_count; i++) {
        g_free(availability->indexes[i].keys);
        g_free(availability->indexes[i].needs);
        g_free(availability->indexes[i].node_types);
    }
    g_free(availability->taken);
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
        stalest->keys = g_new(int64_t, 2 * (size_t)availability->timeline->node_groups.most_slots);
        stalest->needs = g_new(struct need, cluster->node_type_count);
        stalest->node_types = bitset_new(cluster->node_type_count);
    }
    bitset_assign(stalest->node_types, node_types);
    stalest->duration_s = duration_s;
    for (int32_t node_type = 0; node_type < cluster->node_type_count; node_type++)
        stalest->needs[node_type] = shape_need(chunk, &cluster->node_types[node_type], 1);
    stalest->chunk = *chunk;
    stalest->leaf_count = 0;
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

/* To the root, as a loop that could end early would mostly be mispredicted. */
static inline void set_leaf(int64_t *keys, int32_t leaf, int64_t key)
{
    keys[leaf] = key;
    for (guint branch = (guint)leaf; branch > 1; branch /= 2) {
        key = MIN(key, keys[branch ^ 1]);
        keys[branch / 2] = key;
    }
}

static void fill(const struct timeline *timeline, struct index *index)
{
    int64_t *keys = index->keys;
    index->leaf_count = timeline->node_groups.slot_count;
    for (int32_t slot = 0; slot < index->leaf_count; slot++)
        keys[index->leaf_count + slot] =
            key_of(timeline, index, &timeline->node_groups.slots[slot]);
    for (size_t branch = index->leaf_count; --branch > 0;)
        keys[branch] = MIN(keys[2 * branch], keys[2 * branch + 1]);
}

/* Most changes are bookings that are made again as they were, and leave the key as it is. */
static void catch_up(const struct timeline *timeline, struct index *index)
{
    const struct node_groups *node_groups = &timeline->node_groups;
    const struct slot_change *changes = node_groups->changes;
    for (int32_t slot = node_groups->last_changed; changes[slot].number > index->last_change;
         slot = changes[slot].earlier) {
        int64_t key = key_of(timeline, index, &node_groups->slots[slot]);
        if (key != index->keys[index->leaf_count + slot])
            set_leaf(index->keys, index->leaf_count + slot, key);
    }
}

static void open_index(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s)
{
    const struct node_groups *node_groups = &availability->timeline->node_groups;
    availability->lone = node_groups->slot_count == 1 ? node_groups->slots : NULL;
    if (availability->lone)
        return;
    while (availability->taken_count > 0) {
        const struct taken *taken = &availability->taken[--availability->taken_count];
        set_leaf(availability->current->keys, taken->leaf, taken->key);
    }

    struct shape chunk = least_chunk(shape);
    struct index *index = index_for(availability, &chunk, shape->node_types, duration_s);
    bool is_usable = from_s >= index->from_s && index->leaf_count == node_groups->slot_count;
    index->from_s = from_s;
    (is_usable ? catch_up : fill)(availability->timeline, index);
    index->last_change = node_groups->change;
    index->used = ++availability->search_count;
    availability->current = index;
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
    const struct index *index = availability->current;
    if (!index)
        return g_steal_pointer(&availability->lone);
    int64_t *keys = index->keys;
    int64_t least = keys[1];
    if (least > MIN(MAX(time_s, VACANT_NOW), availability->last_key))
        return NULL;

    int32_t leaf = 1;
    while (leaf < index->leaf_count)
        leaf = 2 * leaf + (keys[2 * (size_t)leaf] != least);
    availability->taken[availability->taken_count++] = (struct taken){least, leaf};
    set_leaf(keys, leaf, TIME_NEVER);
    return &availability->timeline->node_groups.slots[leaf - index->leaf_count];
}

int64_t availability_next_s(const struct availability_index *availability)
{
    const struct index *index = availability->current;
    return index && index->keys[1] <= availability->last_key ? index->keys[1] : TIME_NEVER;
}

bool availability_next_has_rank(const struct availability_index *availability, int64_t rank)
{
    return (availability_next_s(availability) - TIME_NONE) >> NODE_BITS == rank;
}

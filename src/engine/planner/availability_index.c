#include "engine/planner/availability_index.h"

#include "base/hash.h"
#include "base/hostlist.h"

#define MOST_INDEXES 192
/* The leading bits that tell indexes apart. Most sizes of real nodes and jobs have no more. */
#define SIZE_BITS 2
#define DURATION_BITS 3
#define NODE_BITS 20
#define NODE_MASK ((1 << NODE_BITS) - 1)
G_STATIC_ASSERT(HOSTLIST_MAX_NAMES < 1 << NODE_BITS);
/* Later times count as this one, which is too early and so does no harm. */
#define LAST_KEY_S (INT64_C(1) << (61 - NODE_BITS))
#define NO_KEY INT64_MAX
#define SHORTCUTS 512
/* A search through time is quicker with a look at each of so few node groups. */
#define FEW_SLOTS 8

struct index {
    struct shape chunk; /* a job of one chunk */
    struct bitset *node_types;
    int64_t duration_s; /* for which it needs room; 0: beside the running jobs alone */
    int64_t from_s;     /* no key was sought from later than this */
    int64_t used;       /* the search that last used it */
    int64_t last_change;
    /* A binary tree with its root at 1, and leaf_count + N for slot N. A leaf has a time and its
     * slot, or its packing rank and its first node, or NO_KEY. So the root leads to its leaf. */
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
    struct index *shortcuts[SHORTCUTS]; /* by hash: the last that was found, or NULL */
    int64_t search_count;
    struct index *current; /* NULL for a search that does without */
    struct taken *taken;   /* the leaves that it has had, which are put back before the next */
    int32_t taken_count;
    int32_t next_slot; /* of a search that does without */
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

static bool is_index_for(const struct index *index, const struct shape *chunk,
                         const struct bitset *node_types, int64_t duration_s)
{
    const struct shape *own = &index->chunk;
    return index->duration_s == duration_s && own->cpus == chunk->cpus &&
           own->gpus == chunk->gpus && own->memory_mib == chunk->memory_mib &&
           own->memory_basis == chunk->memory_basis && own->exclusive == chunk->exclusive &&
           own->cpu_per_core == chunk->cpu_per_core &&
           bitset_compare(index->node_types, node_types) == 0;
}

/* A size that has no index takes a new one, or the one that has been unused the longest. */
static struct index *seek_index(struct availability_index *availability, const struct shape *chunk,
                                const struct bitset *node_types, int64_t duration_s)
{
    const struct cluster *cluster = availability->timeline->cluster;
    struct index *stalest = availability->indexes;
    for (struct index *index = stalest; index < availability->indexes + availability->index_count;
         index++) {
        if (is_index_for(index, chunk, node_types, duration_s))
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

static struct index *index_for(struct availability_index *availability, const struct shape *chunk,
                               const struct bitset *node_types, int64_t duration_s)
{
    uint64_t hash = hash_mix(hash_mix(node_types->words[0] + ((uint64_t)duration_s << 24)) +
                             ((uint64_t)chunk->memory_mib << 24) + ((uint64_t)chunk->cpus << 8) +
                             (uint64_t)chunk->gpus);
    struct index **shortcut = &availability->shortcuts[hash % SHORTCUTS];
    if (!*shortcut || !is_index_for(*shortcut, chunk, node_types, duration_s))
        *shortcut = seek_index(availability, chunk, node_types, duration_s);
    return *shortcut;
}

int64_t packing_rank(const struct timeline *timeline, const struct node_group *node_group)
{
    int64_t idle_cores = MAX(node_group_idle(node_group)->cores, 0);
    const struct node_type *node_type = &timeline->cluster->node_types[node_group->node_type];
    return node_type->first_rank + (node_group->bookings > 0 ? 2 * node_type->idle_ranks : 0) +
           idle_cores * node_type->idle_ranks / node_type->total.cores;
}

static int64_t key_of_time(int64_t time_s, int32_t slot)
{
    return CLAMP(time_s, -LAST_KEY_S, LAST_KEY_S) * (1 << NODE_BITS) + slot;
}

static inline int64_t key_of(const struct timeline *timeline, const struct index *index,
                             int32_t slot)
{
    const struct node_group *node_group = &timeline->node_groups.slots[slot];
    if (node_group->node_count == 0 || node_group->drained ||
        !bitset_has(index->node_types, node_group->node_type))
        return NO_KEY;
    const struct need *need = &index->needs[node_group->node_type];
    if (index->duration_s == 0)
        return need_is_met(need, node_group_idle(node_group))
                   ? (packing_rank(timeline, node_group) << NODE_BITS) + node_group->firsts[0]
                   : NO_KEY;
    int64_t fit_s =
        profile_first_fit_s(&node_group->profile, index->from_s, index->duration_s, need);
    return fit_s < TIME_NEVER ? key_of_time(fit_s, slot) : NO_KEY;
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
        keys[index->leaf_count + slot] = key_of(timeline, index, slot);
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
        int64_t key = key_of(timeline, index, slot);
        if (key != index->keys[index->leaf_count + slot])
            set_leaf(index->keys, index->leaf_count + slot, key);
    }
}

static void open_index(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s)
{
    const struct node_groups *node_groups = &availability->timeline->node_groups;
    while (availability->taken_count > 0) {
        const struct taken *taken = &availability->taken[--availability->taken_count];
        set_leaf(availability->current->keys, taken->leaf, taken->key);
    }
    availability->current = NULL;
    availability->next_slot = 0;
    if (node_groups->slot_count <= (duration_s > 0 ? FEW_SLOTS : 1))
        return;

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
    open_index(availability, shape, TIME_NONE, 0);
}

void availability_open(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s)
{
    open_index(availability, shape, from_s, round_down(duration_s, DURATION_BITS));
}

const struct node_group *availability_next(struct availability_index *availability, int64_t time_s)
{
    const struct index *index = availability->current;
    const struct node_groups *node_groups = &availability->timeline->node_groups;
    if (!index)
        return availability->next_slot < node_groups->slot_count
                   ? &node_groups->slots[availability->next_slot++]
                   : NULL;
    int64_t least = index->keys[1];
    int32_t slot = (int32_t)(least & NODE_MASK);
    if (least == NO_KEY || (index->duration_s > 0 && least > key_of_time(time_s, NODE_MASK)))
        return NULL;
    if (index->duration_s == 0)
        slot = (int32_t)(node_groups->segments[slot].node_group - node_groups->slots);
    availability->taken[availability->taken_count++] =
        (struct taken){least, index->leaf_count + slot};
    set_leaf(index->keys, index->leaf_count + slot, NO_KEY);
    return &node_groups->slots[slot];
}

int64_t availability_next_s(const struct availability_index *availability)
{
    const struct index *index = availability->current;
    return index && index->keys[1] != NO_KEY ? index->keys[1] >> NODE_BITS : TIME_NEVER;
}

bool availability_next_has_rank(const struct availability_index *availability, int64_t rank)
{
    return availability_next_s(availability) == rank;
}

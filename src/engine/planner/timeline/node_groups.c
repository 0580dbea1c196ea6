#include "engine/planner/timeline/node_groups.h"

#include "base/hash.h"

#include <string.h>

static inline void note_change(struct node_groups *node_groups, const struct node_group *node_group)
{
    struct slot_change *changes = node_groups->changes;
    int32_t slot = (int32_t)(node_group - node_groups->slots);
    struct slot_change before = changes[slot];
    changes[slot].number = node_groups->change;
    if (slot == node_groups->last_changed)
        return;
    if (before.number > 0) {
        changes[before.later].earlier = before.earlier;
        changes[before.earlier].later = before.later;
    }
    changes[slot].earlier = node_groups->last_changed;
    changes[node_groups->last_changed].later = slot;
    node_groups->last_changed = slot;
}

static void double_the_slots(struct node_groups *node_groups)
{
    int32_t old_count = node_groups->slot_count;
    node_groups->slot_count *= 2;
    for (int32_t slot = node_groups->slot_count; slot-- > old_count;) {
        node_groups->slots[slot].next = node_groups->unused;
        node_groups->unused = &node_groups->slots[slot];
    }
}

/* It has no nodes yet, and the memory of the slot's last node group. */
static struct node_group *take_slot(struct node_groups *node_groups)
{
    if (!node_groups->unused)
        double_the_slots(node_groups);
    struct node_group *node_group = node_groups->unused;
    g_assert(node_group);
    node_groups->unused = node_group->next;
    return node_group;
}

static struct node_group **bucket_of(const struct node_groups *node_groups,
                                     const struct node_group *node_group)
{
    uint64_t hash =
        hash_mix(node_group->profile.digest + hash_mix((uint64_t)node_group->node_type));
    return &node_groups->buckets[hash & (uint64_t)(node_groups->most_slots - 1)];
}

static void put_in_bucket(struct node_groups *node_groups, struct node_group *node_group)
{
    struct node_group **bucket = bucket_of(node_groups, node_group);
    node_group->next = *bucket;
    *bucket = node_group;
}

static void take_from_bucket(struct node_groups *node_groups, const struct node_group *node_group)
{
    struct node_group **link = bucket_of(node_groups, node_group);
    while (*link != node_group)
        link = &(*link)->next;
    *link = node_group->next;
}

/* How many of the node group's first `count` segments begin before the node. */
static int32_t place_of(const struct node_group *node_group, int32_t count, int32_t node)
{
    int32_t low = 0;
    for (int32_t high = count; low < high;) {
        int32_t middle = (low + high) >> 1;
        if (node_group->firsts[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_segment(struct node_group *node_group, int32_t first)
{
    if (node_group->segment_count == node_group->segment_capacity) {
        node_group->segment_capacity = MAX(4, 2 * node_group->segment_capacity);
        node_group->firsts = g_renew(int32_t, node_group->firsts, node_group->segment_capacity);
    }
    int32_t place = node_group->segment_count++;
    if (place > 0 && node_group->firsts[place - 1] > first) {
        int32_t end = place;
        place = place_of(node_group, end, first);
        memmove(&node_group->firsts[place + 1], &node_group->firsts[place],
                (end - place) * sizeof first);
    }
    node_group->firsts[place] = first;
}

static void unlist_segment(struct node_group *node_group, int32_t first)
{
    int32_t place = place_of(node_group, node_group->segment_count, first);
    memmove(&node_group->firsts[place], &node_group->firsts[place + 1],
            (--node_group->segment_count - place) * sizeof first);
}

static void give_segment(struct node_groups *node_groups, struct node_group *node_group,
                         int32_t first)
{
    node_groups->segments[first].node_group = node_group;
    node_group->node_count += node_groups->segments[first].node_count;
    list_segment(node_group, first);
}

struct node_groups node_groups_new(const struct cluster *cluster)
{
    int32_t node_count = cluster->policy->node_count;
    int32_t most_slots = node_count == 1 ? 1 : 1 << g_bit_storage(node_count - 1);
    struct node_groups node_groups = {.segments = g_new0(struct segment, node_count),
                                      .firsts = bitset_new(node_count),
                                      .slots = g_new0(struct node_group, most_slots),
                                      .slot_count = 1,
                                      .buckets = g_new0(struct node_group *, most_slots),
                                      .isolated = g_new(struct node_group *, node_count),
                                      .changes = g_new0(struct slot_change, most_slots + 1),
                                      .last_changed = most_slots,
                                      .change = 1,
                                      .most_slots = most_slots};
    node_groups.unused = node_groups.slots;
    g_autofree struct node_group **by_node_type =
        g_new(struct node_group *, cluster->node_type_count);
    for (int32_t node_type = 0; node_type < cluster->node_type_count; node_type++) {
        struct node_group *node_group = by_node_type[node_type] = take_slot(&node_groups);
        *node_group = (struct node_group){
            node_type, .profile = profile_of_node(cluster->node_types[node_type].total,
                                                  cluster->node_types[node_type].berths)};
        put_in_bucket(&node_groups, node_group);
    }
    for (int32_t first = 0, end = 1; first < node_count; first = end++) {
        while (end < node_count &&
               cluster->node_type_of_node[end] == cluster->node_type_of_node[first])
            end++;
        node_groups.segments[first].node_count = end - first;
        bitset_put(node_groups.firsts, first, true);
        give_segment(&node_groups, by_node_type[cluster->node_type_of_node[first]], first);
    }
    return node_groups;
}

void node_groups_release(struct node_groups *node_groups)
{
    for (int32_t slot = 0; slot < node_groups->slot_count; slot++) {
        profile_release(&node_groups->slots[slot].profile);
        g_free(node_groups->slots[slot].firsts);
    }
    g_free(node_groups->segments);
    g_free(node_groups->firsts);
    g_free(node_groups->slots);
    g_free(node_groups->buckets);
    g_free(node_groups->isolated);
    g_free(node_groups->changes);
}

struct node_group *node_groups_find(const struct node_groups *node_groups, int32_t node)
{
    return node_groups->segments[bitset_previous(node_groups->firsts, node)].node_group;
}

int32_t node_groups_count_among(const struct node_groups *node_groups,
                                const struct node_group *node_group, const struct bitset *nodes)
{
    if (!nodes)
        return node_group->node_count;
    int32_t count = 0;
    for (int32_t i = 0; i < node_group->segment_count; i++)
        count += bitset_count(nodes, node_group->firsts[i],
                              node_groups->segments[node_group->firsts[i]].node_count);
    return count;
}

static void cut_segment(struct node_groups *node_groups, int32_t node)
{
    int32_t first = bitset_previous(node_groups->firsts, node);
    struct segment *left = &node_groups->segments[first];
    node_groups->segments[node] =
        (struct segment){left->node_group, first + left->node_count - node};
    left->node_count = node - first;
    bitset_put(node_groups->firsts, node, true);
    list_segment(left->node_group, node);
}

static inline void cut_before(struct node_groups *node_groups, int32_t node)
{
    if (node < node_groups->firsts->size && !bitset_has(node_groups->firsts, node))
        cut_segment(node_groups, node);
}

/* Counts the shares' nodes in each node group, and returns whether some node group has others too.
 */
static bool mark(struct node_groups *node_groups, const struct node_share *shares, int32_t count)
{
    int32_t unmarked_count = 0;
    node_groups->isolated_count = 0;
    for (const struct node_share *share = shares; share < shares + count; share++) {
        int32_t end = share_end_node(share);
        cut_before(node_groups, share->first_node);
        cut_before(node_groups, end);
        unmarked_count -= share->node_count;
        for (int32_t node = share->first_node; node < end;
             node += node_groups->segments[node].node_count) {
            struct node_group *node_group = node_groups->segments[node].node_group;
            if (node_group->marked_count == 0) {
                node_groups->isolated[node_groups->isolated_count++] = node_group;
                unmarked_count += node_group->node_count;
            }
            node_group->marked_count += node_groups->segments[node].node_count;
        }
    }
    return unmarked_count > 0;
}

static struct node_group *heir_of(struct node_groups *node_groups,
                                  const struct node_group *node_group)
{
    struct node_group *heir = take_slot(node_groups);
    heir->node_type = node_group->node_type;
    heir->bookings = node_group->bookings;
    heir->drained = node_group->drained;
    heir->heir = NULL;
    profile_assign(&heir->profile, &node_group->profile);
    note_change(node_groups, node_group);
    return heir;
}

static void hand_to_heirs(struct node_groups *node_groups, const struct node_share *share)
{
    int32_t end = share_end_node(share);
    for (int32_t node = share->first_node; node < end;
         node += node_groups->segments[node].node_count) {
        struct node_group *node_group = node_groups->segments[node].node_group;
        if (!node_group->heir)
            continue;
        unlist_segment(node_group, node);
        node_group->node_count -= node_groups->segments[node].node_count;
        give_segment(node_groups, node_group->heir, node);
    }
}

void node_groups_isolate(struct node_groups *node_groups, const struct node_share *shares,
                         int32_t count)
{
    /* A lone node has nobody to part from or to join. */
    if (node_groups->most_slots == 1) {
        node_groups->isolated[0] = node_groups->slots;
        node_groups->isolated_count = 1;
        return;
    }
    node_groups->change++;
    bool divides = mark(node_groups, shares, count);
    for (int32_t i = 0; i < node_groups->isolated_count; i++) {
        struct node_group *node_group = node_groups->isolated[i];
        node_group->heir = node_group->marked_count < node_group->node_count
                               ? heir_of(node_groups, node_group)
                               : NULL;
        node_group->marked_count = 0;
        if (node_group->heir)
            node_groups->isolated[i] = node_group->heir;
        else
            take_from_bucket(node_groups, node_group);
    }
    for (int32_t i = 0; divides && i < count; i++)
        hand_to_heirs(node_groups, &shares[i]);
}

/* Moves a segment into a node group, as part of any neighbour that is in it already. */
static void merge_segment(struct node_groups *node_groups, struct node_group *node_group,
                          int32_t first)
{
    struct segment *segment = &node_groups->segments[first];
    int32_t end = first + segment->node_count;
    node_group->node_count += segment->node_count;
    if (end < node_groups->firsts->size && node_groups->segments[end].node_group == node_group) {
        segment->node_count += node_groups->segments[end].node_count;
        bitset_put(node_groups->firsts, end, false);
        unlist_segment(node_group, end);
    }
    struct segment *left =
        &node_groups->segments[first ? bitset_previous(node_groups->firsts, first - 1) : 0];
    if (left->node_group == node_group) {
        left->node_count += segment->node_count;
        bitset_put(node_groups->firsts, first, false);
    } else {
        segment->node_group = node_group;
        list_segment(node_group, first);
    }
}

/* Returns the one that is left. Neither is in a bucket. */
static struct node_group *merge(struct node_groups *node_groups, struct node_group *a,
                                struct node_group *b)
{
    struct node_group *kept = a->segment_count >= b->segment_count ? a : b;
    struct node_group *gone = kept == a ? b : a;
    for (int32_t i = 0; i < gone->segment_count; i++)
        merge_segment(node_groups, kept, gone->firsts[i]);
    gone->node_count = gone->segment_count = 0;
    gone->next = node_groups->unused;
    node_groups->unused = gone;
    note_change(node_groups, gone);
    return kept;
}

static struct node_group *twin_of(const struct node_groups *node_groups,
                                  const struct node_group *node_group)
{
    struct node_group *other = *bucket_of(node_groups, node_group);
    while (other &&
           !(other->node_type == node_group->node_type && other->bookings == node_group->bookings &&
             other->drained == node_group->drained &&
             profile_equal(&other->profile, &node_group->profile)))
        other = other->next;
    return other;
}

void node_groups_settle(struct node_groups *node_groups)
{
    if (node_groups->most_slots == 1)
        return;
    for (int32_t i = 0; i < node_groups->isolated_count; i++) {
        struct node_group *node_group = node_groups->isolated[i];
        struct node_group *twin = twin_of(node_groups, node_group);
        if (twin) {
            take_from_bucket(node_groups, twin);
            node_group = merge(node_groups, node_group, twin);
        }
        put_in_bucket(node_groups, node_group);
        note_change(node_groups, node_group);
    }
}

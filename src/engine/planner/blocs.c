#include "engine/planner/blocs.h"

#include "base/hash.h"

#include <string.h>

static void note_change(struct blocs *blocs, const struct bloc *bloc)
{
    guint branch = (guint)(blocs->leaf_count + (bloc - blocs->slots));
    for (; branch >= (guint)blocs->root && blocs->changes[branch] < blocs->change; branch /= 2)
        blocs->changes[branch] = blocs->change;
}

static void double_the_slots(struct blocs *blocs)
{
    int32_t old_count = blocs->slot_count;
    blocs->changes[blocs->root / 2] = blocs->changes[blocs->root];
    blocs->root /= 2;
    blocs->slot_count *= 2;
    for (int32_t slot = blocs->slot_count; slot-- > old_count;) {
        blocs->slots[slot].next = blocs->unused;
        blocs->unused = &blocs->slots[slot];
        note_change(blocs, blocs->unused);
    }
}

/* It has no nodes yet, and the memory of the slot's last bloc. */
static struct bloc *take_slot(struct blocs *blocs)
{
    if (!blocs->unused)
        double_the_slots(blocs);
    struct bloc *bloc = blocs->unused;
    g_assert(bloc);
    blocs->unused = bloc->next;
    return bloc;
}

static struct bloc **bucket_of(const struct blocs *blocs, const struct bloc *bloc)
{
    uint64_t hash = hash_mix(bloc->profile.digest + hash_mix((uint64_t)bloc->kind));
    return &blocs->buckets[hash & (uint64_t)(blocs->leaf_count - 1)];
}

static void put_in_bucket(struct blocs *blocs, struct bloc *bloc)
{
    struct bloc **bucket = bucket_of(blocs, bloc);
    bloc->next = *bucket;
    *bucket = bloc;
}

static void take_from_bucket(struct blocs *blocs, const struct bloc *bloc)
{
    struct bloc **link = bucket_of(blocs, bloc);
    while (*link != bloc)
        link = &(*link)->next;
    *link = bloc->next;
}

/* How many of the bloc's first `count` segments begin before the node. */
static int32_t place_of(const struct bloc *bloc, int32_t count, int32_t node)
{
    int32_t low = 0;
    for (int32_t high = count; low < high;) {
        int32_t middle = (low + high) >> 1;
        if (bloc->firsts[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_segment(struct bloc *bloc, int32_t first)
{
    if (bloc->segment_count == bloc->segment_capacity) {
        bloc->segment_capacity = MAX(4, 2 * bloc->segment_capacity);
        bloc->firsts = g_renew(int32_t, bloc->firsts, bloc->segment_capacity);
    }
    int32_t place = bloc->segment_count++;
    if (place > 0 && bloc->firsts[place - 1] > first) {
        int32_t end = place;
        place = place_of(bloc, end, first);
        memmove(&bloc->firsts[place + 1], &bloc->firsts[place], (end - place) * sizeof first);
    }
    bloc->firsts[place] = first;
}

static void unlist_segment(struct bloc *bloc, int32_t first)
{
    int32_t place = place_of(bloc, bloc->segment_count, first);
    memmove(&bloc->firsts[place], &bloc->firsts[place + 1],
            (--bloc->segment_count - place) * sizeof first);
}

static void give_segment(struct blocs *blocs, struct bloc *bloc, int32_t first)
{
    blocs->segments[first].bloc = bloc;
    bloc->node_count += blocs->segments[first].node_count;
    list_segment(bloc, first);
}

struct blocs blocs_new(const struct cluster *cluster)
{
    int32_t node_count = cluster->policy->node_count;
    int32_t leaf_count = node_count == 1 ? 1 : 1 << g_bit_storage(node_count - 1);
    struct blocs blocs = {.segments = g_new0(struct segment, node_count),
                          .firsts = bitset_new(node_count),
                          .slots = g_new0(struct bloc, leaf_count),
                          .slot_count = 1,
                          .buckets = g_new0(struct bloc *, leaf_count),
                          .isolated = g_new(struct bloc *, node_count),
                          .changes = g_new0(int64_t, 2 * (size_t)leaf_count),
                          .change = 1,
                          .leaf_count = leaf_count,
                          .root = leaf_count};
    blocs.unused = blocs.slots;
    g_autofree struct bloc **by_kind = g_new(struct bloc *, cluster->kind_count);
    for (int32_t kind = 0; kind < cluster->kind_count; kind++) {
        struct bloc *bloc = by_kind[kind] = take_slot(&blocs);
        *bloc = (struct bloc){kind, .profile = profile_new(cluster->kinds[kind].total)};
        put_in_bucket(&blocs, bloc);
    }
    for (int32_t first = 0, end = 1; first < node_count; first = end++) {
        while (end < node_count && cluster->kind_of_node[end] == cluster->kind_of_node[first])
            end++;
        blocs.segments[first].node_count = end - first;
        bitset_put(blocs.firsts, first, true);
        give_segment(&blocs, by_kind[cluster->kind_of_node[first]], first);
    }
    return blocs;
}

void blocs_release(struct blocs *blocs)
{
    for (int32_t slot = 0; slot < blocs->slot_count; slot++) {
        profile_release(&blocs->slots[slot].profile);
        g_free(blocs->slots[slot].firsts);
    }
    g_free(blocs->segments);
    g_free(blocs->firsts);
    g_free(blocs->slots);
    g_free(blocs->buckets);
    g_free(blocs->isolated);
    g_free(blocs->changes);
}

struct bloc *blocs_find(const struct blocs *blocs, int32_t node)
{
    return blocs->segments[bitset_previous(blocs->firsts, node)].bloc;
}

int32_t blocs_count_among(const struct blocs *blocs, const struct bloc *bloc,
                          const struct bitset *nodes)
{
    if (!nodes)
        return bloc->node_count;
    int32_t count = 0;
    for (int32_t i = 0; i < bloc->segment_count; i++)
        count += bitset_count(nodes, bloc->firsts[i], blocs->segments[bloc->firsts[i]].node_count);
    return count;
}

static void cut_segment(struct blocs *blocs, int32_t node)
{
    int32_t first = bitset_previous(blocs->firsts, node);
    struct segment *left = &blocs->segments[first];
    blocs->segments[node] = (struct segment){left->bloc, first + left->node_count - node};
    left->node_count = node - first;
    bitset_put(blocs->firsts, node, true);
    list_segment(left->bloc, node);
}

static inline void cut_before(struct blocs *blocs, int32_t node)
{
    if (node < blocs->firsts->size && !bitset_has(blocs->firsts, node))
        cut_segment(blocs, node);
}

/* Counts the shares' nodes in each bloc, and returns whether some bloc has others too. */
static bool mark(struct blocs *blocs, const struct node_share *shares, int32_t count)
{
    int32_t unmarked_count = 0;
    blocs->isolated_count = 0;
    for (const struct node_share *share = shares; share < shares + count; share++) {
        int32_t end = share->first_node + share->node_count;
        cut_before(blocs, share->first_node);
        cut_before(blocs, end);
        unmarked_count -= share->node_count;
        for (int32_t node = share->first_node; node < end;
             node += blocs->segments[node].node_count) {
            struct bloc *bloc = blocs->segments[node].bloc;
            if (bloc->marked_count == 0) {
                blocs->isolated[blocs->isolated_count++] = bloc;
                unmarked_count += bloc->node_count;
            }
            bloc->marked_count += blocs->segments[node].node_count;
        }
    }
    return unmarked_count > 0;
}

static struct bloc *heir_of(struct blocs *blocs, const struct bloc *bloc)
{
    struct bloc *heir = take_slot(blocs);
    heir->kind = bloc->kind;
    heir->bookings = bloc->bookings;
    heir->drained = bloc->drained;
    heir->heir = NULL;
    profile_assign(&heir->profile, &bloc->profile);
    note_change(blocs, bloc);
    return heir;
}

static void hand_to_heirs(struct blocs *blocs, const struct node_share *share)
{
    int32_t end = share->first_node + share->node_count;
    for (int32_t node = share->first_node; node < end; node += blocs->segments[node].node_count) {
        struct bloc *bloc = blocs->segments[node].bloc;
        if (!bloc->heir)
            continue;
        unlist_segment(bloc, node);
        bloc->node_count -= blocs->segments[node].node_count;
        give_segment(blocs, bloc->heir, node);
    }
}

void blocs_isolate(struct blocs *blocs, const struct node_share *shares, int32_t count)
{
    /* A lone node has nobody to part from or to join. */
    if (blocs->leaf_count == 1) {
        blocs->isolated[0] = blocs->slots;
        blocs->isolated_count = 1;
        return;
    }
    blocs->change++;
    bool divides = mark(blocs, shares, count);
    for (int32_t i = 0; i < blocs->isolated_count; i++) {
        struct bloc *bloc = blocs->isolated[i];
        bloc->heir = bloc->marked_count < bloc->node_count ? heir_of(blocs, bloc) : NULL;
        bloc->marked_count = 0;
        if (bloc->heir)
            blocs->isolated[i] = bloc->heir;
        else
            take_from_bucket(blocs, bloc);
    }
    for (int32_t i = 0; divides && i < count; i++)
        hand_to_heirs(blocs, &shares[i]);
}

/* Moves a segment into a bloc, as part of any neighbour that is in it already. */
static void merge_segment(struct blocs *blocs, struct bloc *bloc, int32_t first)
{
    struct segment *segment = &blocs->segments[first];
    int32_t end = first + segment->node_count;
    bloc->node_count += segment->node_count;
    if (end < blocs->firsts->size && blocs->segments[end].bloc == bloc) {
        segment->node_count += blocs->segments[end].node_count;
        bitset_put(blocs->firsts, end, false);
        unlist_segment(bloc, end);
    }
    struct segment *left = &blocs->segments[first ? bitset_previous(blocs->firsts, first - 1) : 0];
    if (left->bloc == bloc) {
        left->node_count += segment->node_count;
        bitset_put(blocs->firsts, first, false);
    } else {
        segment->bloc = bloc;
        list_segment(bloc, first);
    }
}

/* Returns the one that is left. Neither is in a bucket. */
static struct bloc *merge(struct blocs *blocs, struct bloc *a, struct bloc *b)
{
    struct bloc *kept = a->segment_count >= b->segment_count ? a : b;
    struct bloc *gone = kept == a ? b : a;
    for (int32_t i = 0; i < gone->segment_count; i++)
        merge_segment(blocs, kept, gone->firsts[i]);
    gone->node_count = gone->segment_count = 0;
    gone->next = blocs->unused;
    blocs->unused = gone;
    note_change(blocs, gone);
    return kept;
}

static struct bloc *twin_of(const struct blocs *blocs, const struct bloc *bloc)
{
    struct bloc *other = *bucket_of(blocs, bloc);
    while (other &&
           !(other->kind == bloc->kind && other->bookings == bloc->bookings &&
             other->drained == bloc->drained && profile_equal(&other->profile, &bloc->profile)))
        other = other->next;
    return other;
}

void blocs_settle(struct blocs *blocs)
{
    if (blocs->leaf_count == 1)
        return;
    for (int32_t i = 0; i < blocs->isolated_count; i++) {
        struct bloc *bloc = blocs->isolated[i];
        struct bloc *twin = twin_of(blocs, bloc);
        if (twin) {
            take_from_bucket(blocs, twin);
            bloc = merge(blocs, bloc, twin);
        }
        put_in_bucket(blocs, bloc);
        note_change(blocs, bloc);
    }
}

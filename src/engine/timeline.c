#include "engine/timeline.h"

static void note_change(struct timeline *timeline, int32_t node)
{
    int64_t change = timeline->changes[1] + 1;
    for (int32_t branch = timeline->leaf_count + node; branch > 0; branch /= 2)
        timeline->changes[branch] = change;
}

/* Counts a segment into (+1) or out of (-1) the totals. */
static void tally(struct timeline *timeline, const struct segment *segment, int sign)
{
    const struct resources *idle = &segment->profile.steps[0].free;
    if (segment->drained)
        return;
    const struct hardware *hardware = timeline->cluster->kinds[segment->kind].hardware;
    struct supply *supply = &timeline->supply[segment->kind];
    int64_t nodes = (int64_t)sign * segment->node_count;
    int64_t idle_cpus = nodes * MAX(idle->cores, 0) * hardware->threads_per_core;
    supply->nodes += nodes;
    supply->idle_cpus += idle_cpus;
    supply->idle_gpus += nodes * gpus_in_slots(idle, (1U << GPU_TYPES_PER_NODE) - 1);
    timeline->up_cpus += nodes * hardware->cores * hardware->threads_per_core;
    timeline->idle_cpus += idle_cpus;
}

struct timeline *timeline_new(const struct cluster *cluster)
{
    int32_t node_count = cluster->policy->node_count;
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->cluster = cluster;
    timeline->segments = g_new0(struct segment, node_count);
    timeline->firsts = bitset_new(node_count);
    timeline->leaf_count = node_count == 1 ? 1 : 1 << g_bit_storage(node_count - 1);
    timeline->changes = g_new0(int64_t, 2 * (size_t)timeline->leaf_count);
    timeline->supply = g_new0(struct supply, cluster->kind_count);
    for (int32_t first = 0, end = 1; first < node_count; first = end++) {
        int32_t kind = cluster->kind_of_node[first];
        while (end < node_count && cluster->kind_of_node[end] == kind)
            end++;
        timeline->segments[first] = (struct segment){
            first, end - first, kind, .profile = profile_new(cluster->kinds[kind].total)};
        bitset_put(timeline->firsts, first, true);
        tally(timeline, &timeline->segments[first], +1);
    }
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    bitset_foreach (first, timeline->firsts)
        profile_release(&timeline->segments[first].profile);
    g_free(timeline->segments);
    g_free(timeline->firsts);
    g_free(timeline->changes);
    g_free(timeline->supply);
    g_free(timeline);
}

const struct segment *timeline_segment_of(const struct timeline *timeline, int32_t node)
{
    return &timeline->segments[bitset_previous(timeline->firsts, node)];
}

static void split_at(struct timeline *timeline, int32_t node)
{
    if (node == timeline->firsts->size || bitset_has(timeline->firsts, node))
        return;
    struct segment *left = &timeline->segments[bitset_previous(timeline->firsts, node)];
    struct segment *right = &timeline->segments[node];
    *right = *left;
    right->first_node = node;
    right->profile = profile_copy(&left->profile);
    left->node_count = node - left->first_node;
    right->node_count -= left->node_count;
    bitset_put(timeline->firsts, node, true);
    note_change(timeline, node);
}

static void join_at(struct timeline *timeline, int32_t node)
{
    if (node == 0 || node == timeline->firsts->size)
        return;
    struct segment *left = &timeline->segments[bitset_previous(timeline->firsts, node - 1)];
    struct segment *right = &timeline->segments[node];
    if (left->kind != right->kind || left->bookings != right->bookings ||
        left->drained != right->drained || !profile_equal(&left->profile, &right->profile))
        return;
    left->node_count += right->node_count;
    profile_release(&right->profile);
    bitset_put(timeline->firsts, node, false);
    note_change(timeline, node);
}

static void add_to_segment(struct timeline *timeline, struct segment *segment,
                           struct resources each, int64_t from_s, int64_t until_s, int sign)
{
    if (timeline->cluster->kinds[segment->kind].total.memory_mib == 0)
        each.memory_mib = 0;
    note_change(timeline, segment->first_node);
    if (from_s != TIME_NONE) {
        segment->bookings -= sign;
        profile_add(&segment->profile, from_s, until_s, &each, sign);
        return;
    }
    tally(timeline, segment, -1);
    profile_add(&segment->profile, from_s, until_s, &each, sign);
    tally(timeline, segment, +1);
}

void timeline_add(struct timeline *timeline, const struct placement *placement, int64_t from_s,
                  int64_t until_s, int sign)
{
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        int32_t end = share->first_node + share->node_count;
        split_at(timeline, share->first_node);
        split_at(timeline, end);
        for (int32_t node = share->first_node; node < end;
             node += timeline->segments[node].node_count)
            add_to_segment(timeline, &timeline->segments[node], share->each, from_s, until_s, sign);
        /* Segments in between differed before, and have all changed alike. */
        join_at(timeline, end);
        join_at(timeline, share->first_node);
    }
}

void timeline_drain(struct timeline *timeline, int32_t node, bool drained)
{
    split_at(timeline, node);
    split_at(timeline, node + 1);
    tally(timeline, &timeline->segments[node], -1);
    timeline->segments[node].drained = drained;
    note_change(timeline, node);
    tally(timeline, &timeline->segments[node], +1);
    join_at(timeline, node + 1);
    join_at(timeline, node);
}

int64_t timeline_last_end_s(const struct timeline *timeline)
{
    int64_t last_s = TIME_NONE;
    bitset_foreach (first, timeline->firsts) {
        const struct profile *profile = &timeline->segments[first].profile;
        last_s = MAX(last_s, profile->steps[profile->count - 1].from_s);
    }
    return last_s;
}

#include "engine/planner/timeline/timeline.h"

#include <string.h>

/* Counts what a node group has idle into (+1) or out of (-1) the totals. */
static void tally_idle(struct timeline *timeline, const struct node_group *node_group, int sign)
{
    if (node_group->drained)
        return;
    const struct hardware *hardware = timeline->cluster->node_types[node_group->node_type].hardware;
    struct supply *supply = &timeline->supply[node_group->node_type];
    int64_t nodes = (int64_t)sign * node_group->node_count;
    int64_t idle_cpus =
        nodes * MAX(node_group_idle(node_group)->cores, 0) * hardware->threads_per_core;
    supply->idle_cpus += idle_cpus;
    supply->overfull_nodes += node_group_idle(node_group)->cores < 0 ? nodes : 0;
    timeline->idle_cpus += idle_cpus;
}

static void tally(struct timeline *timeline, const struct node_group *node_group, int sign)
{
    int64_t nodes = node_group->drained ? 0 : (int64_t)sign * node_group->node_count;
    timeline->supply[node_group->node_type].nodes += nodes;
    timeline->up_cpus +=
        nodes * hardware_cpus(timeline->cluster->node_types[node_group->node_type].hardware);
    tally_idle(timeline, node_group, sign);
}

struct timeline *timeline_new(const struct cluster *cluster)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){cluster, node_groups_new(cluster),
                                  g_new0(struct supply, cluster->node_type_count)};
    node_groups_foreach(node_group, &timeline->node_groups) tally(timeline, node_group, +1);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    node_groups_release(&timeline->node_groups);
    g_free(timeline->supply);
    g_free(timeline);
}

static void tally_grains(struct timeline *timeline, const struct node_group *node_group,
                         const struct resources *each, int sign)
{
    unsigned grains = grains_of_share(&timeline->cluster->node_types[node_group->node_type], each);
    struct supply *supply = &timeline->supply[node_group->node_type];
    supply->heavy_shares -= grains & GRAIN_CORE ? 0 : sign * node_group->node_count;
    supply->partial_shares -= grains & GRAIN_NODE ? 0 : sign * node_group->node_count;
}

static void add_to_node_group(struct timeline *timeline, struct node_group *node_group,
                              const struct resources *each, int64_t from_s, int64_t until_s,
                              int sign)
{
    if (from_s != TIME_NONE) {
        node_group->bookings -= sign;
        profile_add(&node_group->profile, from_s, until_s, each, sign);
        return;
    }
    tally_grains(timeline, node_group, each, sign);
    tally_idle(timeline, node_group, -1);
    profile_add(&node_group->profile, from_s, until_s, each, sign);
    tally_idle(timeline, node_group, +1);
}

void timeline_add(struct timeline *timeline, const struct placement *placement, int64_t from_s,
                  int64_t until_s, int sign)
{
    struct node_groups *node_groups = &timeline->node_groups;
    const struct node_share *shares = placement->shares;
    for (int32_t first = 0, end = 1; first < placement->count; first = end++) {
        const struct resources *each = &shares[first].each;
        while (end < placement->count && memcmp(&shares[end].each, each, sizeof *each) == 0)
            end++;
        node_groups_isolate(node_groups, &shares[first], end - first);
        for (int32_t i = 0; i < node_groups->isolated_count; i++)
            add_to_node_group(timeline, node_groups->isolated[i], each, from_s, until_s, sign);
        node_groups_settle(node_groups);
    }
}

void timeline_drain(struct timeline *timeline, int32_t node, bool drained)
{
    node_groups_isolate(&timeline->node_groups, &(struct node_share){node, 1}, 1);
    struct node_group *node_group = timeline->node_groups.isolated[0];
    tally(timeline, node_group, -1);
    node_group->drained = drained;
    tally(timeline, node_group, +1);
    node_groups_settle(&timeline->node_groups);
}

int64_t timeline_last_end_s(const struct timeline *timeline)
{
    int64_t last_s = TIME_NONE;
    node_groups_foreach(node_group, &timeline->node_groups) last_s =
        MAX(last_s, node_group->profile.steps[node_group->profile.count - 1].from_s);
    return last_s;
}

int64_t timeline_next_step_s(const struct timeline *timeline, int64_t after_s)
{
    int64_t next_s = TIME_NEVER;
    node_groups_foreach(node_group, &timeline->node_groups)
    {
        int64_t step_s = TIME_NEVER;
        profile_least(&node_group->profile, after_s, 1, &step_s);
        next_s = MIN(next_s, step_s);
    }
    return next_s;
}

/* What every node has free, now and as planned. */
#pragma once

#include "engine/planner/timeline/node_groups.h"

/* The units in which shares of nodes can stand in for each other. */
enum grain {
    GRAIN_CORE = 1 << 0, /* cores, each with no more than its part of the memory */
    GRAIN_NODE = 1 << 1, /* all the cores of a node */
};

/* One node type's nodes. */
struct supply {
    int64_t nodes; /* these three leave out those that are drained */
    int64_t idle_cpus;
    int64_t overfull_nodes;
    int64_t heavy_shares;   /* of running jobs, that lack GRAIN_CORE, */
    int64_t partial_shares; /* and that lack GRAIN_NODE */
};

static inline unsigned grains_of_share(const struct node_type *node_type,
                                       const struct resources *share)
{
    const struct resources *total = &node_type->total;
    bool is_light = total->memory_mib == 0 || (int64_t)share->memory_mib * total->cores <=
                                                  (int64_t)share->cores * total->memory_mib;
    bool is_whole = share->cores == total->cores || (share->cores == 0 && is_light);
    return (is_light ? GRAIN_CORE : 0) | (is_whole ? GRAIN_NODE : 0);
}

/* Those that all the running jobs have. */
static inline unsigned supply_grains(const struct supply *supply)
{
    if (supply->overfull_nodes > 0)
        return 0;
    return (supply->heavy_shares ? 0 : GRAIN_CORE) | (supply->partial_shares ? 0 : GRAIN_NODE);
}

struct timeline {
    const struct cluster *cluster;
    struct node_groups node_groups;
    struct supply *supply; /* by node type */
    int64_t up_cpus;
    int64_t idle_cpus;
};

struct timeline *timeline_new(const struct cluster *cluster);
void timeline_free(struct timeline *timeline);

/* Takes (sign -1) or gives back (+1) a placement over [from_s, until_s). A running job's span
 * begins at TIME_NONE; any other is a booking. */
void timeline_add(struct timeline *timeline, const struct placement *placement, int64_t from_s,
                  int64_t until_s, int sign);
void timeline_drain(struct timeline *timeline, int32_t node, bool drained);

/* The first time after this at which any node's plan changes. */
int64_t timeline_next_step_s(const struct timeline *timeline, int64_t after_s);
/* When the last running or booked job ends; TIME_NONE if there is none. */
int64_t timeline_last_end_s(const struct timeline *timeline);

/* What each of a node group's nodes has free of running jobs, whatever is booked. */
static inline const struct resources *node_group_idle(const struct node_group *node_group)
{
    return &node_group->profile.idle;
}

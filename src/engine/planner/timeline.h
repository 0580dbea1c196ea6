/* What every node has free, now and as planned. */
#pragma once

#include "engine/planner/node_groups.h"

/* One node type's nodes that are not drained. */
struct supply {
    int64_t nodes;
    int64_t idle_cpus;
};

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
    return &node_group->profile.steps[0].free;
}

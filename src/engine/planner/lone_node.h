/* Fits on a cluster of one node, such as a flat pool. There is nothing to choose, so for most jobs
 * a fit is one look at one profile. fit.c would give the same answers without this. */
#pragma once

#include "engine/planner/fit.h"

/* Whether the three that follow may be asked. Each then stands for its namesake in fit.h. */
static inline bool lone_node_suits(const struct timeline *timeline, const struct fit_query *query)
{
    const struct node_groups *node_groups = &timeline->node_groups;
    return node_groups->most_slots == 1 && !node_groups->slots->drained && !query->nodes &&
           bitset_has(query->node_types, 0) && shape_is_plain_block(query->shape);
}

bool lone_node_fits(const struct timeline *timeline, const struct fit_query *query);
int64_t lone_node_earliest_s(const struct timeline *timeline, const struct fit_query *query,
                             int64_t before_s);
struct placement lone_node_place(const struct timeline *timeline, const struct fit_query *query);

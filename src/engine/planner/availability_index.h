/* Finds the node groups that could take a chunk of a job without a look at the others.
 *
 * For each size and duration of chunk in recent use an index holds when each node group first has
 * room for one, in a tree of minima. Sizes are rounded down so that jobs share indexes, and an
 * index catches up only on the node groups that have changed since its last use. */
#pragma once

#include "base/min_heap.h"
#include "engine/planner/shape.h"
#include "engine/planner/timeline/timeline.h"

struct availability_index;

struct availability_index *availability_new(const struct timeline *timeline);
void availability_free(struct availability_index *availability);

/* These begin a search, during which the timeline must not change. It is for the node groups with
 * room beside the running jobs, or for those with room that lasts, at any time from `from_s`. */
void availability_open_idle(struct availability_index *availability, const struct shape *shape);
void availability_open(struct availability_index *availability, const struct shape *shape,
                       int64_t from_s, int64_t duration_s);

/* The next node group that may have room by `time_s`, or NULL. It may have no nodes. Those with
 * room beside the running jobs come by packing rank and then by first node. */
const struct node_group *availability_next(struct availability_index *availability, int64_t time_s);
bool availability_next_has_rank(const struct availability_index *availability, int64_t rank);
/* No node group that is still to come has room before this. */
int64_t availability_next_s(const struct availability_index *availability);

/* The lightest nodes go first, then those that nobody has booked, then the fullest now. Lower is
 * earlier. For a booking the last rule picks busy nodes, which leaves the idle ones to backfill. */
int64_t packing_rank(const struct timeline *timeline, const struct node_group *node_group);

/* What an allocation amounts to, and what it is billed. */
#pragma once

#include "engine/planner/shape.h"

struct bill {
    struct amounts amounts;
    struct rates parts; /* rate times amount */
};

struct bill billing_of_placement(const struct policy *policy, const struct partition *partition,
                                 const struct shape *shape, const struct placement *placement);

/* For a job that is not yet placed: its bill on the dearest nodes that it could get, with each
 * amount the most that it could come to, but the nodes the fewest. `rates` are the dearest node
 * type's.
 */
struct bill billing_before_placement(const struct cluster *cluster,
                                     const struct partition *partition, const struct shape *shape,
                                     struct rates *rates);

struct rates billing_rates(const struct partition *partition, const struct hardware *hardware);

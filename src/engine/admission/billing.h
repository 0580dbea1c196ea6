/* What an allocation amounts to, and what it is billed. */
#pragma once

#include "engine/admission/limits.h"
#include "engine/planner/planner.h"

struct bill {
    struct amounts amounts;
    struct rates parts; /* rate times amount */
    GArray *items;      /* struct bill_item, or NULL */
};

/* The bill has no items. */
struct bill billing_of_placement(const struct policy *policy, const struct partition *partition,
                                 const struct demand *demand, const struct placement *placement);

/* For a job that is not yet placed: its billing on the dearest nodes that it could get, with each
 * amount the most that it could come to, but the nodes the fewest. */
struct amounts billing_before_placement(const struct cluster *cluster,
                                        const struct partition *partition,
                                        const struct demand *demand);
/* The bill on those nodes, with items that the caller unrefs. `rates` are the dearest node type's.
 */
struct bill billing_itemized(const struct cluster *cluster, const struct partition *partition,
                             const struct demand *demand, struct rates *rates);

/* What it would hold of a type or family on empty nodes: of one node type, as many as it needs; or
 * of all that it can use, those where that is least. */
int64_t billing_count_on(const struct cluster *cluster, const struct partition *partition,
                         const struct demand *demand, int32_t resource, int32_t node_type);
int64_t billing_least_count(const struct cluster *cluster, const struct partition *partition,
                            const struct demand *demand, int32_t resource);

/* By how much a job's usage exceeds its billing because its GPUs count as CPUs; mostly 1. */
double billing_gpu_weight(const struct cluster *cluster, const struct partition *partition,
                          struct holding holding);

struct rates billing_rates(const struct partition *partition, const struct hardware *hardware);

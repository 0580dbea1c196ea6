/* A job that did run is not refused because the policy has changed since. What stands in its way is
 * taken out of its request, or its user is let back in. Time limits are for `time_cuts.h`. */
#pragma once

#include "formats/json.h"
#include "replay/workload.h"

/* What may have gone since a job ran, the least telling first. */
enum demand_part {
    PART_RESERVATION,
    PART_NODE_NAMES,
    PART_LICENSES,
    PART_GRES,
    PART_FEATURES,
    PART_GPU_TYPE,
    PART_QOS,
    PART_NODE_COUNT,
    PART_MEMORY,
    PART_PARTITION,
    PART_COUNT,
};

/* Counts of jobs. It may be all zero. */
struct adjustments {
    int64_t accounts;            /* whose user has left, or whose account is gone */
    int64_t requests;            /* that lost a part other than their reservation */
    int64_t dropped[PART_COUNT]; /* by the part that was taken out; a job may lose several */
    GPtrArray *members;          /* an account's name and then a user's, for each to be let in */
};

/* Changes the requests that `policy` would refuse. Its former users are let in. */
struct adjustments adjustments_make(struct workload *workload, struct policy *policy, bool is_flat);
void adjustments_release(struct adjustments *adjustments);

/* For a policy that no engine has yet. */
void adjustments_admit_users(const struct adjustments *adjustments, struct policy *policy);

/* A new reference. */
json_t *adjustments_to_json(const struct adjustments *adjustments);

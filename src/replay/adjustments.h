/* A job that did run is not refused because the policy has changed since. What stands in its way is
 * taken out of its request, or its user is let back in. Time limits are for `time_cuts.h`. */
#pragma once

#include "formats/json.h"
#include "replay/workload.h"

/* Counts of jobs. It may be all zero. */
struct adjustments {
    int64_t reservations; /* that asked for one that is gone */
    int64_t accounts;     /* whose user has left, or whose account is gone */
    int64_t requests;     /* that asked for something else that is gone */
    GPtrArray *members;   /* an account's name and then a user's, for each to be let in */
};

/* Changes the requests that `policy` would refuse. Its former users are let in. */
struct adjustments adjustments_make(struct workload *workload, struct policy *policy, bool is_flat);
void adjustments_release(struct adjustments *adjustments);

/* For a policy that no engine has yet. */
void adjustments_admit_users(const struct adjustments *adjustments, struct policy *policy);

/* A new reference. */
json_t *adjustments_to_json(const struct adjustments *adjustments);

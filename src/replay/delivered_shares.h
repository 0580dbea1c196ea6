/* What accounts got of the machine while they competed for it, beside what their shares promise.
 * Over a whole replay each gets all that it asked for, so only contested time says anything.
 * Each part of the cluster has a contest of its own, among those who wait for its nodes. */
#pragma once

#include "replay/groups.h"

/* Parts of all that the competitors got. Both are NaN if there was never a contest. */
struct delivered_share {
    double promised;
    double delivered;
};

/* The part of the contested usage that went to others than it was promised to within this
 * time. NaN if there was never a contest. */
double share_gap(const struct workload *workload, const struct outcomes *outcomes, struct span time,
                 const struct policy *promiser);

/* One for each group. The groups are accounts of `promiser`, or have equal shares if that has no
 * accounts. Free with g_free. */
struct delivered_share *delivered_shares(const struct run_log *log, struct span time,
                                         const struct groups *groups,
                                         const struct policy *promiser);

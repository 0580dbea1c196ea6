/* Nodes and partitions from where a history's jobs ran. */
#pragma once

#include "replay/calibration/site.h"

/* The CPUs that were in use together for at least this part of the busy time. */
int64_t machine_cpus_reached(const struct workload *workload, double share);
/* The most CPUs that were in use together, leaving out moments that may be errors of the record. */
int64_t machine_peak_cpus(const struct workload *workload);

/* Sets the site's `nodes`, their `pool_cpus`, and its `parts`. It leaves them empty unless nearly
 * all jobs name their nodes. Given a `policy` that has those nodes, it sets only the parts. */
void machine_find(struct site *site, const struct workload *workload, const struct policy *policy);

/* Making and removing a cgroup costs as much as a short job. So a shepherd may keep one that is as
 * good as new for the same user's next run. Only version 1 can give it that run's name. */
#pragma once

#include "daemon/drivers/direct/local/record.h"

/* Zeroed, it holds none. */
struct spare_cgroup {
    struct cgroup cgroup;
    uid_t uid;
    int64_t memory_mib;
    char *cpus;
};

/* Where a run's cgroup is if it has been kept. Release it. */
struct cgroup spare_cgroup_names(const struct cgroup *used);

/* Takes the cgroup of a run that has completed. False if it is not worth keeping. */
bool spare_cgroup_keep(struct spare_cgroup *spare, const struct run_plan *plan);
/* Makes the plan's cgroup: from the spare if that suits, which is removed if not. */
bool spare_cgroup_provide(struct spare_cgroup *spare, const struct run_plan *plan, GError **error);
void spare_cgroup_drop(struct spare_cgroup *spare);

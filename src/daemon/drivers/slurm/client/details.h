/* What only `scontrol show job` tells, at the cost of a command for each job. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"

/* Adds it to the jobs for which it matters. It blocks, and so leaves some to the next call; `cache`
 * remembers the answers until then. */
void slurm_details_read(GHashTable *cache, struct external_jobs *jobs, bool are_all);

/* Reading what has changed in a queue that is too long to read each time.
 *
 * The controller packs every job for any squeue but one about a single job, or about steps. So the
 * list of steps shows which runs have come and gone, the next numbers show new jobs, and each such
 * job is then read alone. Edits of waiting jobs are left to the next whole reading. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"
#include "daemon/external/polls/polls.h"

/* Blocks. Gives the jobs that it has read, and moves `next_number` on. NULL on error. */
struct external_jobs *slurm_changes_read(struct queue_changes *changes, int release,
                                         GError **error);

/* Reading what has changed in a queue that is too long to read each time.
 *
 * The controller packs every job for any squeue but one about a single job, or about steps. So the
 * list of steps shows which runs have come and gone, the next numbers show new jobs, and each such
 * job is then read alone. Edits of waiting jobs are left to the next whole reading. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"

struct slurm_question {
    int64_t job_id;
    struct job_id_text label;
    int64_t number;  /* of a run, by which it is found quickest; else 0 */
    int64_t read_us; /* when it was last read */
    bool is_batch;
    bool is_answered; /* the job is then among those found, or has left the queue */
};

struct slurm_changes {
    GArray *doubts;      /* struct slurm_question: jobs to be read in any case */
    GArray *runs;        /* likewise: all others that are thought to run */
    int64_t next_number; /* the first that no job was seen to have; 0: do not ask for new jobs */
    bool is_behind;      /* there was more to read than time allowed */
};

/* Blocks. Gives the jobs that it has read, and moves `next_number` on. NULL on error. */
struct slurm_jobs *slurm_changes_read(struct slurm_changes *changes, int release, GError **error);

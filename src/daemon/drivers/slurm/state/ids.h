/* mete's ids for Slurm's numbers, which come round again after MaxJobId, or when Slurm loses its
 * state. A job whose number is another's in the history begins a new lap; see store/slurm.h. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* Gives the jobs of a poll their ids. Each `seen` that the driver tracks must still be valid. */
void ids_assign(struct slurm_driver *driver, struct slurm_jobs *jobs);
void ids_assign_one(struct slurm_driver *driver, struct slurm_job *job);

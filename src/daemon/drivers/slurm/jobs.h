/* Bringing the engine's jobs into line with a look at Slurm. */
#pragma once

#include "daemon/drivers/slurm/state.h"

/* Takes in driver->look, and before it `sweep`, which is NULL or ended before the look began. */
void jobs_follow(struct slurm_driver *driver, const struct slurm_sweep *sweep);

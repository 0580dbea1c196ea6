/* Bringing the engine's jobs into line with a poll of Slurm. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* Takes in driver->queue_poll, and before it `accounting_poll`, which is NULL or ended before the
 * poll began. */
void jobs_follow(struct slurm_driver *driver, const struct slurm_accounting_poll *accounting_poll);

/* When each way of reading Slurm is used. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* One of each, in the foreground, as soon as Slurm answers. The poll is left in driver->news. */
bool readings_begin(struct slurm_driver *driver, GError **error);
/* Starts the next poll, with the driver's orders, unless one is under way. */
void readings_start_queue_poll(struct slurm_driver *driver);
/* Starts a config poll or an accounting poll, if one is wanted or due. */
void readings_start_others(struct slurm_driver *driver);
/* An accounting poll that may be taken in with driver->queue_poll, or NULL. The caller frees it. */
struct slurm_accounting_poll *readings_take_accounting_poll(struct slurm_driver *driver);

/* When each way of reading Slurm is used. */
#pragma once

#include "daemon/drivers/slurm/state.h"

/* One of each, in the foreground, as soon as Slurm answers. The look is left in driver->news. */
bool readings_begin(struct slurm_driver *driver, GError **error);
/* Starts the next look, with the driver's orders, unless one is under way. */
void readings_start_look(struct slurm_driver *driver);
/* Starts a survey or a sweep, if one is wanted or due. */
void readings_start_others(struct slurm_driver *driver);
/* A sweep that may be taken in with driver->look, or NULL. The caller frees it. */
struct slurm_sweep *readings_take_sweep(struct slurm_driver *driver);

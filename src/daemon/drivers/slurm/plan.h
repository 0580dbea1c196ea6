/* What Slurm must be told in control mode, so that it comes to agree with the engine. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* Adds to driver->orders, the most urgent first. */
void plan_orders(struct slurm_driver *driver);
/* Takes in how the orders before a poll went. */
void plan_take_outcomes(struct slurm_driver *driver, const GPtrArray *orders);

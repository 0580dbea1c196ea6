/* What Slurm must be told in control mode, so that it comes to agree with the engine. */
#pragma once

#include "daemon/drivers/slurm/state.h"

/* Every comment that mete writes begins so. */
#define ANNOTATION_PREFIX "mete: "
#define ANNOTATION_OF_START ANNOTATION_PREFIX "started"

/* Adds to driver->orders, the most urgent first. */
void plan_orders(struct slurm_driver *driver);
/* Takes in how the orders before a poll went. */
void plan_take_outcomes(struct slurm_driver *driver, const GPtrArray *orders);

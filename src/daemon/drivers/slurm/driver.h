/* The scheduler's side of a Slurm cluster: mete decides, and Slurm launches.
 *
 * About once a second a thread carries out the last orders and then polls Slurm. The round
 * that takes in that poll gives the engine what has changed, and works out new orders from the
 * difference between the engine and the poll. So an order that was lost is simply given again, and
 * a restart needs no path of its own. No call but `open` waits for Slurm. */
#pragma once

#include "daemon/core/driver.h"

extern const struct driver_ops slurm_driver_ops;

/* Moving Slurm's jobs through the gate, and back to it. These are members of struct manager. */
#pragma once

#include "daemon/external/state/state.h"

void starts_order_upkeep(struct external_driver *driver, GPtrArray *chores, int64_t now_us);
bool starts_order(struct external_driver *driver, GPtrArray *orders, struct tracked *job,
                  const struct job_view *view);

/* Changes to jobs and nodes where the scheduler is on Slurm. The caller's own scontrol makes them,
 * so Slurm decides who may, and mete learns of them as of any other. */
#pragma once

#include "cli/command.h"
#include "formats/submit_options.h"

/* Each returns at once unless the scheduler in `state` is on Slurm, and otherwise exits. */

/* For `hold` and `release`, which scontrol has by the same names. */
void scontrol_hold_if_on_slurm(const struct command *command, int argc, char **argv);
void scontrol_update_if_on_slurm(const struct submit_options *options, int64_t begin_s,
                                 const char *const *ids);
void scontrol_drain_if_on_slurm(const char *state, const char *nodes, bool drained,
                                const char *reason);

/* Runs as Slurm reports them: confirming starts, undoing those that did not happen, and ends. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* Of a job that Slurm shows as running. */
void running_follow(struct slurm_driver *driver, struct tracked *job);
/* Of a job that the engine has started and Slurm still shows as waiting. */
void running_await_start(struct slurm_driver *driver, struct tracked *job);
/* Takes back the engine's present run as if it had never been. */
void running_undo(struct slurm_driver *driver, struct tracked *job);

/* Whether the run that `told` ends with is one that is still to be charged. */
bool running_is_unaccounted(const struct slurm_driver *driver, const struct slurm_job *told);
/* Charges it, whether or not it was seen to begin. */
void running_account(struct slurm_driver *driver, struct tracked *job,
                     const struct slurm_job *told);
/* Ends the engine's confirmed run. */
void running_finish(struct slurm_driver *driver, struct tracked *job, const struct run_end *end);

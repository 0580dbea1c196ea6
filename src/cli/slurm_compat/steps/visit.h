/* `srun --jobid` from outside the job. Its shepherd starts a second srun, confined as the job is
 * and ended with it. That one calls back on a socket, and takes over the command and the streams.
 */
#pragma once

#include "cli/slurm_compat/command.h"

/* The outer half. Returns the step's exit status, unless it sets an error. */
int visit_job(const char *job, char **words, bool with_terminal, GError **error);
/* The inner half, which runs `srun` on the outer one's words. */
int visit_answer(const char *token, const struct slurm_command *srun);

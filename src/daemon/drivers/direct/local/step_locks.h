/* The empty files, one for each user, in which srun locks what a step has of its job. */
#pragma once

#include <sys/types.h>

/* Free with g_free. */
char *step_locks_path(const char *state_directory, uid_t uid);
/* A failure is left for srun to report, as most jobs have no steps. */
void step_locks_provide(const char *state_directory, uid_t uid);

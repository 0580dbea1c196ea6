/* A job's steps as rows of sacct. */
#pragma once

#include "cli/slurm_compat/jobs.h"

/* What the scheduler has of the steps of a job's run, where 0 is its latest. NULL on error. */
json_t *steps_fetch(const char *job, int64_t run, GError **error);
/* The rows of its batch script and its steps, for a row that has its details and has been
 * described. NULL on error. */
json_t *step_rows_of(const json_t *job, char memory_unit, GError **error);

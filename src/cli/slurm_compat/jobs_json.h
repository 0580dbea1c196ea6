/* --json of squeue and sacct, in the shape of Slurm's API v0.0.38. A job is printed as it comes, so
 * that a long list takes no memory. */
#pragma once

#include "cli/slurm_compat/jobs.h"

/* Both take a row that has its details and has been described. Free with g_string_free. */
GString *squeue_json_of(const json_t *job);
GString *sacct_json_of(const json_t *job, const json_t *step_rows);

/* Prints one of those. `count` starts at 0. */
void jobs_json_print(const char *plugin, const char *text, int64_t *count);
void jobs_json_finish(const char *plugin, int64_t count);

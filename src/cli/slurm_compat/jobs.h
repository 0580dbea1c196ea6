/* Jobs as rows for Slurm's commands: asking for them, and putting their facts in Slurm's terms. */
#pragma once

#include "cli/slurm_compat/layout.h"

/* How long squeue and scontrol go on listing a job that has ended. */
#define MIN_JOB_AGE_S 300
#define UNKNOWN_JOB_TEXT "slurm_load_jobs error: Invalid job id specified"

/* The arguments of `queue` and `ended`, from --user, --account, --partition, --name and --me. */
json_t *job_query_new(const struct slurm_line *line);
/* Adds the ids of a list such as `7,8_[1,3],9.batch` (or NULL) to the query's `jobs`. */
bool job_query_add_ids(json_t *query, const char *list, GError **error);
/* Asks for the details too, if a column of the layout shows any. */
void job_query_fit(json_t *query, const struct layout *layout);

bool is_unknown_job(const GError *error);

/* Replaces a list of states, by name or code, with their names; NULL stands for `all`. */
bool states_normalize(char **list, GError **error);
/* The same list of rows without those whose `key` is not in `list` (NULL keeps all). */
void rows_keep(json_t *rows, const char *key, const char *list);

/* Adds the keys that the commands' tables name beside the scheduler's own. */
void jobs_describe(json_t *jobs, char memory_unit);

/* Sends a change for a list of ids, and returns the problems and the notes. NULL on error. */
json_t *jobs_request_change(const char *request, const json_t *ids, json_t *arguments,
                            GError **error);
/* Slurm's words for one of those or, where it has none, the problem's own `message`. */
const char *problem_text(const json_t *problem);
/* The scheduler has these as RUNNING, and Slurm has a state for them. */
void jobs_name_suspended(json_t *jobs);

/* Jobs as clients and the notification hook see them. Each function returns a new reference. */
#pragma once

#include "daemon/core/scheduler.h"
#include "formats/json.h"
#include "store/jobs.h"

/* What anyone may know of a job, whatever its state. Without `shows_charge`, charges are null. */
json_t *job_json(struct scheduler *scheduler, const struct stored_job *job, bool shows_charge);
/* Adds the estimated start, the priority's terms and every run. */
json_t *job_json_in_full(struct scheduler *scheduler, const struct stored_job *job,
                         bool shows_charge);
void job_json_add_estimate(struct scheduler *scheduler, json_t *json);
/* Adds what only the owner and operators may know: the command, the files and what went wrong. */
void job_json_add_private(struct scheduler *scheduler, const struct stored_job *job, json_t *json);
/* Adds `asked`, the request as it stands, and perhaps the private facts other than the command. */
void job_json_add_request(struct scheduler *scheduler, const struct stored_job *job,
                          bool with_private, json_t *json);

/* The status that `mete wait` gives for a job that has ended. */
int job_exit_status(struct store *store, const struct stored_job *job);

/* {output, error, uid, detail}. The paths are escaped with g_strescape, as they need not be UTF-8.
 * NULL on error. */
json_t *job_files_json(struct store *store, const struct stored_job *job, GError **error);

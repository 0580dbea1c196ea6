/* Runs of a history from elsewhere, stored as jobs that have ended and were charged nothing. */
#pragma once

#include "formats/json.h"
#include "model/run.h"
#include "store/jobs.h"

/* `run` is a record (see record_to_json) with a submission, a start, an end and an account, and
 * beside it uid, billing and usage_factor.
 *
 * A job keeps its id if that is below `next_slurm_id`, and so cannot be given to another. Returns
 * false, and stores nothing, for a run that the store already has. Otherwise `usage` borrows from
 * `run`. */
bool import_store_run(struct store *store, const json_t *run, int64_t next_slurm_id,
                      struct usage_record *usage);

bool job_was_imported(const struct stored_job *job);

/* Runs of a history from elsewhere, stored as jobs that have ended and were charged nothing. */
#pragma once

#include "formats/json.h"
#include "model/record.h"
#include "model/run.h"
#include "store/jobs.h"

/* What the engine must be told of a run that was stored. */
struct imported_run {
    struct usage_record usage;
    struct run_sample run_sample; /* if it has a user */
};

/* `run` is a record (see record_to_json) with a submission, a start, an end and an account, and
 * beside it uid, policy_billing and usage_factor.
 *
 * A job keeps its id if that is below `next_slurm_id`, and so cannot be given to another. Returns
 * false, and stores nothing, for a run that the store already has. Otherwise `usage` borrows from
 * `run`. */
bool import_store_run(struct store *store, const json_t *run, int64_t next_slurm_id,
                      struct imported_run *imported);
/* Gives the record of an imported run what else its file said. Its text then lies in the result. */
json_t *import_store_recall(struct store *store, int64_t job_id, const struct run *run,
                            struct job_record *record);

bool job_was_imported(const struct stored_job *job);

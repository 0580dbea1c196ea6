/* Runs of a history from elsewhere, stored as jobs that have ended and were charged nothing. */
#pragma once

#include "formats/json.h"
#include "model/record.h"
#include "model/run.h"
#include "store/jobs.h"

/* `run` is a record (see record_to_json) with a submission, a start, an end and an account, and
 * beside it uid, policy_billing and usage_factor.
 *
 * A job keeps its id if that is below `next_slurm_id`, and so cannot be given to another. Returns
 * false, and stores nothing, for a run that the store already has. Otherwise `usage` borrows from
 * `run`. */
bool import_store_run(struct store *store, const json_t *run, int64_t next_slurm_id,
                      struct usage_record *usage);
/* Stores what such a run teaches the predictor, which takes each sample for its user's latest. So
 * this returns false, and stores nothing, if it has that one or a later one. */
bool import_store_run_sample(struct store *store, const json_t *run, struct run_sample *run_sample);
/* Gives the record of an imported run what else its file said. Its text then lies in the result. */
json_t *import_store_recall(struct store *store, int64_t job_id, const struct run *run,
                            struct job_record *record);

bool job_was_imported(const struct stored_job *job);

/* Stored jobs as job records: the scheduler's own history, in the form that job files give. */
#pragma once

#include "model/record.h"
#include "store/jobs.h"

/* The ids of at most `count` jobs in order of arrival, from this one on (0: from the first). */
GArray *record_store_arrivals(struct store *store, int64_t id, int64_t count);

/* The record and the cost are borrowed for the call. */
typedef void record_sink(void *context, const struct job_record *record,
                         const struct run_cost *cost);

/* Passes on a record for each of the job's runs, or one if it has had none. */
void record_store_each_run(struct store *store, const struct stored_job *job, int64_t now_s,
                           record_sink *sink, void *context);

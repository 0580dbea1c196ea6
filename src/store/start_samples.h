/* The track record of estimated starts, so that a restart forgets nothing. */
#pragma once

#include "analysis/track_record.h"
#include "store/store.h"

void start_sample_store_create_table(struct store *store);
/* Keeps these (struct start_sample) in place of the job's others. */
void start_sample_store_replace(struct store *store, int64_t job_id, const GArray *samples);
void start_sample_store_drop_started_before(struct store *store, int64_t start_s);
struct track_record *start_sample_store_load(struct store *store);

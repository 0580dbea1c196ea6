/* What run-time prediction has learnt, so that a restart forgets nothing. */
#pragma once

#include "store/cluster.h"

void run_sample_store_add(struct store *store, const struct run_sample *run_sample);
/* Whether its user has one that ended later. */
bool run_sample_store_has_later(struct store *store, const struct run_sample *run_sample);
/* Keeps these (struct run_sample) in place of all others. */
/* Drops all but the user's last. First store the longest waits, which those may have told of. */
void run_sample_store_trim(struct store *store, const char *user);
void run_sample_store_set_waits(struct store *store, const GArray *waits);
/* Gives EVENT_RUN_SAMPLE for each, in the order in which they were added. */
void run_sample_store_restore(struct store *store, event_sink *sink, void *context);
/* Those that ended after `now_s`. */
void run_sample_store_move_back(struct store *store, int64_t now_s, int64_t by_s);

/* The live scheduler's track record: which jobs it samples, and when that is stored. It causes no
 * commit of its own, so a restart may lose the last samples, and nothing else. */
#pragma once

#include "analysis/track_record.h"
#include "engine/view.h"
#include "store/store.h"

struct scheduler;
struct start_watch;

/* With the stored record. */
struct start_watch *start_watch_new(struct store *store);
/* Accepts NULL. */
void start_watch_free(struct start_watch *watch);

const struct track_record *start_watch_record(const struct start_watch *watch);

/* For each job that a round has changed. `view` is NULL if it has ended. */
void start_watch_note(struct start_watch *watch, int64_t job_id, const struct job_view *view);
/* The job now asks for something else, which its estimate is not to blame for. */
void start_watch_excuse(struct start_watch *watch, int64_t job_id);
/* In a transaction. */
void start_watch_store(struct start_watch *watch, struct store *store);
/* Between rounds: samples a new job, if one waits, the last sample's cost has been made up for, and
 * its estimate is ready. */
void start_watch_sample(struct start_watch *watch, struct scheduler *scheduler);

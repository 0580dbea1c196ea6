/* Whether the state directory is as the last scheduler left it, by the witness that each keeps. Its
 * aim is that no job runs twice and no id is given twice, whatever was done to the files. */
#pragma once

#include "daemon/core/scheduler.h"

struct custody;

/* Before the database is opened. It fails if another host may still be using the directory. */
struct custody *custody_new(const struct scheduler *scheduler,
                            const struct scheduler_options *options, GError **error);
void custody_free(struct custody *custody);
/* Compares the database with the witness, and takes the directory. */
bool custody_take(struct scheduler *scheduler, GError **error);
/* After the last round. */
void custody_leave(struct scheduler *scheduler);

/* True if a stored run that has left no record may have been launched all the same, and nothing
 * else keeps it from running again. */
bool custody_suspects_launch(const struct scheduler *scheduler, struct run_id run,
                             bool spool_was_emptied);
/* No new job may have this id or a lower one. */
int64_t custody_last_job_id(const struct custody *custody);

/* Holds the waiting jobs of a database that was put back, as they may have run since. */
void custody_hold_doubtful_jobs(struct scheduler *scheduler);
/* Before a round's commit, after one that worked, and after its effects. */
void custody_flush(struct scheduler *scheduler);
void custody_committed(struct scheduler *scheduler);
void custody_acted(struct scheduler *scheduler);

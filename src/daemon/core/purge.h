/* When the scripts and environments of ended jobs are dropped, and how much a user may store. */
#pragma once

#include "daemon/core/scheduler.h"

/* These four need a transaction. */
void purge_note_end(struct scheduler *scheduler, int64_t job_id);
/* Fails if the user's jobs store too much for so many more bytes. */
bool purge_check_room(struct scheduler *scheduler, uid_t uid, int64_t bytes, GError **error);
/* Its answer, without dropping anything. */
bool purge_could_make_room(const struct scheduler *scheduler, uid_t uid, int64_t bytes,
                           GError **error);
/* Drops all that it may, without waiting for their time. */
void purge_hurry(struct scheduler *scheduler);
/* Does a little of what is due. True once that is all done. */
bool purge_step(struct scheduler *scheduler);

/* Whether a submission's script can still be run. One whose time is up cannot, however soon the
 * next purge comes. */
bool purge_spares(const struct scheduler *scheduler, int64_t submission_id);

/* Counts bytes that are on their way to the store; a negative number takes them back. */
void purge_count_incoming(struct scheduler *scheduler, uid_t uid, int64_t bytes);

/* After the commit of the step that was the last. */
void purge_finish(struct scheduler *scheduler);

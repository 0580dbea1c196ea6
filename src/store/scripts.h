/* Scripts and environments, which may be large and hold secrets, and are dropped once their jobs
 * have ended. Until then all that a submission stores is counted against its user. */
#pragma once

#include "store/store.h"

#include <sys/types.h>

#define ANY_UID ((uid_t)-1)

/* It also drops those of jobs that have already ended. */
void script_store_create_tables(struct store *store);

/* For a submission that has just been added, with its jobs. */
void script_store_count(struct store *store, int64_t submission_id, uid_t uid);
/* Of a job's own row, which an update changes, and the counting of that change. */
int64_t script_store_job_bytes(struct store *store, int64_t job_id);
void script_store_add_bytes(struct store *store, int64_t submission_id, uid_t uid, int64_t bytes);
int64_t script_store_user_bytes(struct store *store, uid_t uid);
/* The part of that which a purge could free. */
int64_t script_store_ended_bytes(struct store *store, uid_t uid);

/* False if they have been dropped, or would be by a purge with this `ended_by_s`. */
bool script_store_keeps(struct store *store, int64_t submission_id, int64_t ended_by_s);

void script_store_note_end(struct store *store, int64_t job_id, int64_t now_s);
/* The earliest end that no purge has dealt with, or TIME_NEVER. */
int64_t script_store_first_end_s(struct store *store);
/* Drops those of the submissions whose jobs had all ended by then, until about so many bytes have
 * gone. False if it has left some. */
bool script_store_purge(struct store *store, uid_t uid, int64_t ended_by_s, int64_t most_bytes);

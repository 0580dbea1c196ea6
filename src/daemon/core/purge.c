#include "daemon/core/purge.h"

#include "model/error_code.h"
#include "store/scripts.h"

/* As long as Slurm keeps an ended job. */
#define KEPT_S (5 * MINUTE_S)
/* So that many are dropped in one purge. */
#define GATHERING_S MINUTE_S
/* So that a step keeps nobody waiting. */
#define STEP_BYTES (2 << 20)
#define USER_MAX_MIB 256

static void plan_for(struct scheduler *scheduler, int64_t end_s)
{
    if (end_s != TIME_NEVER)
        scheduler->purge_s = MIN(scheduler->purge_s, end_s + KEPT_S + GATHERING_S);
}

void purge_note_end(struct scheduler *scheduler, int64_t job_id)
{
    if (scheduler->driver->ops->is_external)
        return;
    script_store_note_end(scheduler->store, job_id, scheduler->now_s);
    plan_for(scheduler, scheduler->now_s);
}

bool purge_spares(const struct scheduler *scheduler, int64_t submission_id)
{
    return script_store_keeps(scheduler->store, submission_id, scheduler->now_s - KEPT_S);
}

static int64_t incoming_bytes(const struct scheduler *scheduler, uid_t uid)
{
    return (int64_t)GPOINTER_TO_SIZE(
        g_hash_table_lookup(scheduler->incoming_bytes, GUINT_TO_POINTER(uid)));
}

void purge_count_incoming(struct scheduler *scheduler, uid_t uid, int64_t bytes)
{
    g_hash_table_insert(scheduler->incoming_bytes, GUINT_TO_POINTER(uid),
                        GSIZE_TO_POINTER(incoming_bytes(scheduler, uid) + bytes));
}

static int64_t room_bytes(const struct scheduler *scheduler, uid_t uid)
{
    return (USER_MAX_MIB << 20) - script_store_user_bytes(scheduler->store, uid) -
           incoming_bytes(scheduler, uid);
}

/* The state's disk is everybody's, and nothing starts once it is full. */
static bool refuse_for_room(GError **error)
{
    return failure_as(error, CODE_TOO_LARGE, NULL,
                      "the unfinished jobs of one user may store %d MiB, with their scripts and "
                      "environments; let some end, or use an array, whose tasks share one of each",
                      USER_MAX_MIB);
}

bool purge_check_room(struct scheduler *scheduler, uid_t uid, int64_t bytes, GError **error)
{
    while (room_bytes(scheduler, uid) < bytes)
        if (script_store_purge(scheduler->store, uid, TIME_NEVER, 1))
            return refuse_for_room(error);
    return true;
}

bool purge_could_make_room(const struct scheduler *scheduler, uid_t uid, int64_t bytes,
                           GError **error)
{
    int64_t lacking_bytes = bytes - room_bytes(scheduler, uid);
    return lacking_bytes <= 0 || lacking_bytes <= script_store_ended_bytes(scheduler->store, uid) ||
           refuse_for_room(error);
}

void purge_hurry(struct scheduler *scheduler)
{
    script_store_purge(scheduler->store, ANY_UID, TIME_NEVER, INT64_MAX);
    store_shrink(scheduler->store, INT64_MAX);
    scheduler->purge_s = 0;
}

bool purge_step(struct scheduler *scheduler)
{
    return scheduler->purge_s <= scheduler->now_s &&
           script_store_purge(scheduler->store, ANY_UID, scheduler->now_s - KEPT_S, STEP_BYTES) &&
           store_shrink(scheduler->store, STEP_BYTES);
}

void purge_finish(struct scheduler *scheduler)
{
    /* A reader, such as a backup, keeps the log from being emptied. */
    bool is_emptied = store_empty_log(scheduler->store);
    scheduler->purge_s = is_emptied ? TIME_NEVER : scheduler->now_s + GATHERING_S;
    plan_for(scheduler, script_store_first_end_s(scheduler->store));
    if (!store_check(scheduler->store, NULL))
        scheduler->purge_s = scheduler->now_s + GATHERING_S;
}

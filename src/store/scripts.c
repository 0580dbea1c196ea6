#include "store/scripts.h"

#include "base/duration.h"

/* What a submission costs a purge beyond its bytes. */
#define OVERHEAD_BYTES 16384

#define CONTENTS_BYTES "length(CAST(contents AS BLOB))"
#define SUBMISSION_BYTES CONTENTS_BYTES " + length(CAST(outline AS BLOB))"
/* The number stands for the short columns and the indexes. */
#define JOB_BYTES                                                                                  \
    "200 + length(CAST(request || ifnull(updates, '') || ifnull(name, '') || ifnull(tag, '')"      \
    "  AS BLOB))"
/* The arguments stay, as `mete show` gives the command, unless they are too long for anybody to
 * read. Setting the id makes SQLite delete the row first, and only then does it merge pages. */
#define DROP_SCRIPTS                                                                               \
    "UPDATE submissions SET id = id, contents = json_remove("                                      \
    "  CASE WHEN length(json_extract(contents, '$.arguments')) > 65536"                            \
    "  THEN json_set(contents, '$.arguments', json_array('...')) ELSE contents END,"               \
    "  '$.script', '$.environment', '$.ulimits') WHERE json_valid(contents) AND "

/* `ended_s` is when the latest of its jobs ended, until a purge finds that others have not. */
void script_store_create_tables(struct store *store)
{
    store_script(store,
                 "CREATE TABLE unpurged (submission_id INTEGER PRIMARY KEY, uid INTEGER NOT NULL,"
                 "  bytes INTEGER NOT NULL, ended_s INTEGER);"
                 "CREATE INDEX unpurged_ends ON unpurged (ended_s) WHERE ended_s IS NOT NULL;"
                 "CREATE TABLE user_bytes (uid INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);"
                 "INSERT INTO unpurged SELECT id, uid, bytes + " SUBMISSION_BYTES ", NULL"
                 "  FROM (SELECT submission_id, uid, sum(" JOB_BYTES ") AS bytes FROM jobs"
                 "    WHERE end_s IS NULL GROUP BY 1) JOIN submissions ON id = submission_id;"
                 "INSERT INTO user_bytes SELECT uid, sum(bytes) FROM unpurged GROUP BY uid");
    store_script(store, DROP_SCRIPTS "id NOT IN (SELECT submission_id FROM unpurged)");
}

static void add_user_bytes(struct store *store, int64_t uid, int64_t bytes)
{
    store_run(store,
              "INSERT INTO user_bytes VALUES (?1, ?2)"
              " ON CONFLICT (uid) DO UPDATE SET bytes = bytes + ?2",
              SQL_INTEGER(uid), SQL_INTEGER(bytes));
}

void script_store_add_bytes(struct store *store, int64_t submission_id, uid_t uid, int64_t bytes)
{
    store_run(store,
              "INSERT INTO unpurged VALUES (?1, ?2, ?3, NULL)"
              " ON CONFLICT (submission_id) DO UPDATE SET bytes = bytes + ?3",
              SQL_INTEGER(submission_id), SQL_INTEGER(uid), SQL_INTEGER(bytes));
    add_user_bytes(store, uid, bytes);
}

int64_t script_store_job_bytes(struct store *store, int64_t job_id)
{
    return rows_take_integer(
        store_query(store, "SELECT " JOB_BYTES " FROM jobs WHERE id = ?", SQL_INTEGER(job_id)));
}

/* An array's tasks take the ids that follow its own, and are alike. */
void script_store_count(struct store *store, int64_t submission_id, uid_t uid)
{
    int64_t bytes = rows_take_integer(store_query(
        store,
        "SELECT " SUBMISSION_BYTES " + max(task_count, 1) * ifnull((SELECT " JOB_BYTES
        "  FROM jobs WHERE jobs.id = ?1 + (task_count > 0)), 0) FROM submissions WHERE id = ?1",
        SQL_INTEGER(submission_id)));
    script_store_add_bytes(store, submission_id, uid, bytes);
}

int64_t script_store_user_bytes(struct store *store, uid_t uid)
{
    return rows_take_integer(
        store_query(store, "SELECT bytes FROM user_bytes WHERE uid = ?", SQL_INTEGER(uid)));
}

void script_store_note_end(struct store *store, int64_t job_id, int64_t now_s)
{
    store_run(store,
              "INSERT INTO unpurged SELECT submission_id, uid, 0, ?2 FROM jobs WHERE id = ?1"
              " ON CONFLICT (submission_id) DO UPDATE SET ended_s = ?2 WHERE ended_s IS NOT ?2",
              SQL_INTEGER(job_id), SQL_INTEGER(now_s));
}

int64_t script_store_first_end_s(struct store *store)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT ended_s FROM unpurged WHERE ended_s IS NOT NULL ORDER BY ended_s LIMIT 1");
    return rows_next(rows) ? rows_integer(rows, 0) : TIME_NEVER;
}

static bool has_unfinished_jobs(struct store *store, int64_t submission_id)
{
    return rows_take_integer(store_query(
        store,
        "SELECT id FROM jobs INDEXED BY unfinished_jobs WHERE end_s IS NULL"
        " AND id BETWEEN ?1 AND ?1 + (SELECT task_count FROM submissions WHERE id = ?1) LIMIT 1",
        SQL_INTEGER(submission_id)));
}

int64_t script_store_ended_bytes(struct store *store, uid_t uid)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT submission_id, bytes FROM unpurged WHERE ended_s IS NOT NULL AND uid = ?",
        SQL_INTEGER(uid));
    int64_t bytes = 0;
    while (rows_next(rows))
        if (!has_unfinished_jobs(store, rows_integer(rows, 0)))
            bytes += rows_integer(rows, 1);
    return bytes;
}

bool script_store_keeps(struct store *store, int64_t submission_id, int64_t ended_by_s)
{
    g_autoptr(Rows) rows =
        store_query(store, "SELECT ifnull(ended_s > ?, 1) FROM unpurged WHERE submission_id = ?",
                    SQL_INTEGER(ended_by_s), SQL_INTEGER(submission_id));
    return rows_next(rows) && (rows_integer(rows, 0) || has_unfinished_jobs(store, submission_id));
}

/* Returns the bytes that it had to read. */
static int64_t drop(struct store *store, int64_t id)
{
    int64_t bytes = rows_take_integer(store_query(
        store, "SELECT " CONTENTS_BYTES " FROM submissions WHERE id = ?", SQL_INTEGER(id)));
    store_run(store, DROP_SCRIPTS "id = ?", SQL_INTEGER(id));
    store_run(store,
              "UPDATE user_bytes"
              " SET bytes = bytes - (SELECT bytes FROM unpurged WHERE submission_id = ?1)"
              " WHERE uid = (SELECT uid FROM unpurged WHERE submission_id = ?1)",
              SQL_INTEGER(id));
    store_run(store, "DELETE FROM unpurged WHERE submission_id = ?", SQL_INTEGER(id));
    return bytes;
}

bool script_store_purge(struct store *store, uid_t uid, int64_t ended_by_s, int64_t most_bytes)
{
    for (; most_bytes > 0; most_bytes -= OVERHEAD_BYTES) {
        int64_t id = rows_take_integer(
            store_query(store,
                        "SELECT submission_id FROM unpurged INDEXED BY unpurged_ends"
                        " WHERE ended_s <= ? AND (? OR uid = ?) LIMIT 1",
                        SQL_INTEGER(ended_by_s), SQL_INTEGER(uid == ANY_UID), SQL_INTEGER(uid)));
        if (!id)
            return true;
        if (has_unfinished_jobs(store, id))
            store_run(store, "UPDATE unpurged SET ended_s = NULL WHERE submission_id = ?",
                      SQL_INTEGER(id));
        else
            most_bytes -= drop(store, id);
    }
    return false;
}

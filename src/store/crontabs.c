#include "store/crontabs.h"

#include "base/duration.h"

#define LINES                                                                                      \
    "SELECT uid, gid, number, times, submission, job_id, due_s, is_disabled, problem FROM "        \
    "cron_lines"
#define NEEDS_JOB " WHERE job_id = 0 AND NOT is_disabled"

void crontab_store_create_tables(struct store *store)
{
    store_script(store, "CREATE TABLE crontabs (uid INTEGER PRIMARY KEY, text TEXT NOT NULL);"
                        "CREATE TABLE cron_lines (uid INTEGER, gid INTEGER, number INTEGER,"
                        "  times TEXT NOT NULL, submission TEXT NOT NULL, job_id INTEGER,"
                        "  due_s INTEGER, is_disabled INTEGER, problem TEXT,"
                        "  PRIMARY KEY (uid, number));"
                        "CREATE INDEX cron_jobs ON cron_lines (job_id, due_s)");
}

void crontab_store_replace(struct store *store, uid_t uid, const char *text)
{
    store_run(store, "DELETE FROM cron_lines WHERE uid = ?", SQL_INTEGER(uid));
    store_run(store, "DELETE FROM crontabs WHERE uid = ?", SQL_INTEGER(uid));
    if (text)
        store_run(store, "INSERT INTO crontabs VALUES (?, ?)", SQL_INTEGER(uid), SQL_TEXT(text));
}

void crontab_store_add_line(struct store *store, const struct cron_line *line)
{
    store_run(store, "INSERT OR REPLACE INTO cron_lines VALUES (?, ?, ?, ?, ?, ?, 0, 0, NULL)",
              SQL_INTEGER(line->uid), SQL_INTEGER(line->gid), SQL_INTEGER(line->number),
              SQL_TEXT(line->times), SQL_TEXT(line->submission), SQL_INTEGER(line->job_id));
}

void crontab_store_update_line(struct store *store, const struct cron_line *line)
{
    store_run(
        store,
        "UPDATE cron_lines SET job_id = ?, due_s = ?, problem = ? WHERE uid = ? AND number = ?",
        SQL_INTEGER(line->job_id), SQL_INTEGER(line->due_s), SQL_TEXT(line->problem),
        SQL_INTEGER(line->uid), SQL_INTEGER(line->number));
}

bool crontab_store_note_end(struct store *store, int64_t job_id, bool disables)
{
    if (!rows_take_integer(
            store_query(store, "SELECT 1 FROM cron_lines WHERE job_id = ?", SQL_INTEGER(job_id))))
        return false;
    store_run(store,
              "UPDATE cron_lines SET job_id = 0, due_s = 0, is_disabled = ? WHERE job_id = ?",
              SQL_INTEGER(disables), SQL_INTEGER(job_id));
    return true;
}

char *crontab_store_text(struct store *store, uid_t uid)
{
    g_autoptr(Rows) rows =
        store_query(store, "SELECT text FROM crontabs WHERE uid = ?", SQL_INTEGER(uid));
    return rows_next(rows) ? g_strdup(rows_text(rows, 0)) : NULL;
}

static void line_free(void *data)
{
    struct cron_line *line = data;
    g_free(line->times);
    g_free(line->submission);
    g_free(line->problem);
    g_free(line);
}

static GPtrArray *lines_in(struct rows *rows)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(line_free);
    while (rows_next(rows)) {
        struct cron_line line = {(uid_t)rows_integer(rows, 0), (gid_t)rows_integer(rows, 1),
                                 rows_integer(rows, 2),        g_strdup(rows_text(rows, 3)),
                                 g_strdup(rows_text(rows, 4)), rows_integer(rows, 5),
                                 rows_integer(rows, 6),        rows_integer(rows, 7),
                                 g_strdup(rows_text(rows, 8))};
        g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
    }
    return lines;
}

GPtrArray *crontab_store_lines(struct store *store, uid_t uid)
{
    g_autoptr(Rows) rows =
        store_query(store, LINES " WHERE uid = ? ORDER BY number", SQL_INTEGER(uid));
    return lines_in(rows);
}

GPtrArray *crontab_store_due_lines(struct store *store, int64_t now_s, int64_t most)
{
    g_autoptr(Rows) rows =
        store_query(store, LINES NEEDS_JOB " AND due_s <= ? ORDER BY due_s LIMIT ?",
                    SQL_INTEGER(now_s), SQL_INTEGER(most));
    return lines_in(rows);
}

int64_t crontab_store_next_due_s(struct store *store)
{
    g_autoptr(Rows) rows =
        store_query(store, "SELECT due_s FROM cron_lines" NEEDS_JOB " ORDER BY due_s LIMIT 1");
    return rows_next(rows) ? rows_integer(rows, 0) : TIME_NEVER;
}

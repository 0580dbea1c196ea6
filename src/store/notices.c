#include "store/notices.h"

void notice_free(struct notice *notice)
{
    if (!notice)
        return;
    g_free(notice->id);
    g_free(notice->queue);
    g_free(notice->event);
    g_free(notice->facts);
    g_free(notice);
}

void notice_store_create_table(struct store *store)
{
    store_script(store, "CREATE TABLE notices (number INTEGER PRIMARY KEY AUTOINCREMENT,"
                        "  id TEXT NOT NULL, queue TEXT NOT NULL, event TEXT NOT NULL,"
                        "  job_id INTEGER, run_number INTEGER, facts TEXT,"
                        "  failures INTEGER, due_s INTEGER);"
                        "CREATE INDEX notices_by_queue ON notices (queue);"
                        "CREATE INDEX notices_by_job ON notices (job_id)");
}

void notice_store_add(struct store *store, const struct notice *notice)
{
    store_run(store, "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_TEXT(notice->id), SQL_TEXT(notice->queue), SQL_TEXT(notice->event),
              SQL_INTEGER(notice->run.job_id), SQL_INTEGER(notice->run.number),
              SQL_TEXT(notice->facts), SQL_INTEGER(notice->failures), SQL_INTEGER(notice->due_s));
}

struct notice *notice_store_next(struct store *store, const char *queue, int64_t after)
{
    g_autoptr(Rows) rows =
        store_query(store,
                    "SELECT number, id, event, job_id, run_number, facts, failures, due_s"
                    " FROM notices WHERE queue = ? AND number > ? ORDER BY number LIMIT 1",
                    SQL_TEXT(queue), SQL_INTEGER(after));
    if (!rows_next(rows))
        return NULL;
    struct notice notice = {
        .number = rows_integer(rows, 0),
        .id = g_strdup(rows_text(rows, 1)),
        .queue = g_strdup(queue),
        .event = g_strdup(rows_text(rows, 2)),
        .run = {rows_integer(rows, 3), (int32_t)rows_integer(rows, 4)},
        .facts = g_strdup(rows_text(rows, 5)),
        .failures = (int32_t)rows_integer(rows, 6),
        .due_s = rows_integer(rows, 7),
    };
    return g_memdup2(&notice, sizeof notice);
}

void notice_store_fill_end(struct store *store, int64_t job_id, const char *facts)
{
    store_run(store, "UPDATE notices SET facts = ? WHERE job_id = ? AND facts IS NULL",
              SQL_TEXT(facts), SQL_INTEGER(job_id));
}

void notice_store_remove_through(struct store *store, const char *queue, int64_t number)
{
    store_run(store, "DELETE FROM notices WHERE queue = ? AND number <= ?", SQL_TEXT(queue),
              SQL_INTEGER(number));
}

void notice_store_remove_start(struct store *store, struct run_id run)
{
    store_run(store, "DELETE FROM notices WHERE event = 'start' AND job_id = ? AND run_number = ?",
              SQL_INTEGER(run.job_id), SQL_INTEGER(run.number));
}

void notice_store_clear(struct store *store)
{
    store_run(store, "DELETE FROM notices WHERE number > 0");
}

struct rows *notice_store_queues(struct store *store)
{
    return store_query(store, "SELECT DISTINCT queue FROM notices");
}

int64_t notice_store_count(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT count(*) FROM notices"));
}

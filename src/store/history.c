#include "store/history.h"

/* They hold only jobs that have ended, so a job that waits or runs pays for none. */
void history_create_indexes(struct store *store)
{
    store_script(store,
                 "DROP INDEX ended_jobs;"
                 "CREATE INDEX history ON jobs (end_s) WHERE end_s IS NOT NULL;"
                 "CREATE INDEX history_by_user ON jobs (user, end_s) WHERE end_s IS NOT NULL;"
                 "CREATE INDEX history_by_account ON jobs (account, end_s) WHERE end_s IS NOT NULL;"
                 "CREATE INDEX history_by_name ON jobs (name, end_s) WHERE end_s IS NOT NULL;"
                 "CREATE INDEX history_by_tag ON jobs (tag, end_s)"
                 "  WHERE end_s IS NOT NULL AND tag IS NOT NULL");
}

/* SQLite cannot seek to a pair that ends in the row's id, so the ties have a query of their own. */
#define SEARCH(index, test)                                                                        \
    {                                                                                              \
        FOUND " INDEXED BY " index " WHERE " test                                                  \
              " ?3 >= ?2 AND end_s = ?3 AND id < ?4 ORDER BY id DESC LIMIT ?5",                    \
            FOUND " INDEXED BY " index " WHERE " test                                              \
                  " end_s >= ?2 AND end_s < ?3 ORDER BY end_s DESC, id DESC LIMIT ?5"              \
    }
#define FOUND                                                                                      \
    "SELECT id, submission_id, submit_s, end_s, state, user, account, partition, name, tag FROM "  \
    "jobs"

static const char *const searches[][2] = {
    [HISTORY_BY_NAME] = SEARCH("history_by_name", "name = ?1 AND"),
    [HISTORY_BY_TAG] = SEARCH("history_by_tag", "tag = ?1 AND"),
    [HISTORY_BY_USER] = SEARCH("history_by_user", "user = ?1 AND"),
    [HISTORY_BY_ACCOUNT] = SEARCH("history_by_account", "account = ?1 AND"),
    [HISTORY_OF_ALL] = SEARCH("history", ""),
};

static struct stored_job job_in(const struct rows *row)
{
    return (struct stored_job){
        .id = rows_integer(row, 0),
        .submission_id = rows_integer(row, 1),
        .progress.submit_s = rows_integer(row, 2),
        .end_s = rows_integer(row, 3),
        .state = job_state_in(row, 4, JOB_COMPLETED),
        .user = (char *)rows_text(row, 5),
        .account = (char *)rows_text(row, 6),
        .partition = (char *)rows_text(row, 7),
        .name = (char *)rows_text(row, 8),
        .tag = (char *)rows_text(row, 9),
    };
}

bool history_find(struct store *store, struct history_search *search, history_visitor *visit,
                  void *context)
{
    int64_t left = search->most;
    for (size_t i = 0; i < G_N_ELEMENTS(*searches) && left > 0; i++) {
        const struct sql_value values[] = {SQL_TEXT(search->value),    SQL_INTEGER(search->from_s),
                                           SQL_INTEGER(search->end_s), SQL_INTEGER(search->id),
                                           SQL_INTEGER(left),          {SQL_END}};
        g_autoptr(Rows) rows = store_query_with(store, searches[search->index][i], values);
        for (; rows_next(rows); left--) {
            struct stored_job job = job_in(rows);
            visit(context, &job);
            search->end_s = job.end_s;
            search->id = job.id;
        }
    }
    return left == 0;
}

#include "store/lessons.h"

#include "store/jobs.h"

void lesson_store_add(struct store *store, const struct lesson *lesson)
{
    store_run(store, "INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_TEXT(lesson->user), SQL_INTEGER(lesson->name_family), SQL_INTEGER(lesson->cpus),
              SQL_INTEGER(lesson->gpus), SQL_TEXT(job_state_name(lesson->state)),
              SQL_INTEGER(lesson->limit_s), SQL_INTEGER(lesson->wait_s), SQL_INTEGER(lesson->run_s),
              SQL_INTEGER(lesson->end_s));
}

void lesson_store_replace(struct store *store, const GArray *lessons)
{
    store_run(store, "DELETE FROM lessons");
    for (unsigned i = 0; i < lessons->len; i++)
        lesson_store_add(store, &g_array_index(lessons, struct lesson, i));
}

void lesson_store_restore(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT user, name_family, cpus, gpus, state, limit_s, wait_s, run_s, end_s"
               " FROM lessons ORDER BY rowid");
    while (rows_next(rows)) {
        struct lesson lesson = {.user = rows_text(rows, 0),
                                .name_family = (int32_t)rows_integer(rows, 1),
                                .cpus = (int32_t)rows_integer(rows, 2),
                                .gpus = (int32_t)rows_integer(rows, 3),
                                .state = job_state_in(rows, 4, JOB_COMPLETED),
                                .limit_s = rows_integer(rows, 5),
                                .wait_s = rows_integer(rows, 6),
                                .run_s = rows_integer(rows, 7),
                                .end_s = rows_integer(rows, 8)};
        sink(context, (struct event){EVENT_LESSON, .lesson = &lesson});
    }
}

#include "store/run_samples.h"

#include "model/run_sample.h"
#include "store/jobs.h"

void run_sample_store_add(struct store *store, const struct run_sample *run_sample)
{
    store_run(store, "INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_TEXT(run_sample->user), SQL_INTEGER(run_sample->name_family),
              SQL_INTEGER(run_sample->cpus), SQL_INTEGER(run_sample->gpus),
              SQL_TEXT(job_state_name(run_sample->state)), SQL_INTEGER(run_sample->limit_s),
              SQL_INTEGER(run_sample->wait_s), SQL_INTEGER(run_sample->run_s),
              SQL_INTEGER(run_sample->end_s), SQL_REAL(run_sample->work_cpu_s),
              SQL_REAL(run_sample->surprise), SQL_INTEGER(run_sample->was_scout));
}

bool run_sample_store_has_later(struct store *store, const struct run_sample *run_sample)
{
    return rows_take_integer(
        store_query(store, "SELECT EXISTS (SELECT 1 FROM lessons WHERE user = ? AND end_s > ?)",
                    SQL_TEXT(run_sample->user), SQL_INTEGER(run_sample->end_s)));
}

void run_sample_store_set_waits(struct store *store, const GArray *waits)
{
    store_run(store, "DELETE FROM lessons WHERE limit_s = 0");
    for (unsigned i = 0; i < waits->len; i++)
        run_sample_store_add(store, &g_array_index(waits, struct run_sample, i));
}

void run_sample_store_trim(struct store *store, const char *user)
{
    store_run(store,
              "DELETE FROM lessons WHERE rowid IN"
              " (SELECT rowid FROM lessons WHERE user = ? AND limit_s != 0"
              "  ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
              SQL_TEXT(user), SQL_INTEGER(RUN_SAMPLES_PER_USER));
}

void run_sample_store_restore(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT user, name_family, cpus, gpus, state, limit_s, wait_s, run_s, end_s,"
               "  work_cpu_s, surprise, was_scout FROM lessons ORDER BY rowid");
    while (rows_next(rows)) {
        struct run_sample run_sample = {.user = rows_text(rows, 0),
                                        .name_family = (int32_t)rows_integer(rows, 1),
                                        .cpus = (int32_t)rows_integer(rows, 2),
                                        .gpus = (int32_t)rows_integer(rows, 3),
                                        .state = job_state_in(rows, 4, JOB_COMPLETED),
                                        .limit_s = rows_integer(rows, 5),
                                        .wait_s = rows_integer(rows, 6),
                                        .run_s = rows_integer(rows, 7),
                                        .end_s = rows_integer(rows, 8),
                                        .work_cpu_s = rows_real(rows, 9),
                                        .surprise = rows_real(rows, 10),
                                        .was_scout = rows_integer(rows, 11)};
        sink(context, (struct event){EVENT_RUN_SAMPLE, .run_sample = &run_sample});
    }
}

void run_sample_store_move_back(struct store *store, int64_t now_s, int64_t by_s)
{
    store_run(store, "UPDATE lessons SET end_s = end_s - ? WHERE end_s > ?", SQL_INTEGER(by_s),
              SQL_INTEGER(now_s));
}

#include "store/steps.h"

#include "formats/json_wire.h"

#include <string.h>

#define THE_RUN " WHERE job_id = ? AND number = ?"

void step_store_create_table(struct store *store)
{
    store_script(store, "CREATE TABLE steps (job_id INTEGER, number INTEGER, step INTEGER,"
                        "  start_s INTEGER, end_s INTEGER, facts TEXT, outcome TEXT,"
                        "  PRIMARY KEY (job_id, number, step)) WITHOUT ROWID;"
                        "ALTER TABLE runs ADD COLUMN system_cpu_s REAL");
}

int64_t step_store_add(struct store *store, struct run_id run, int64_t start_s, const json_t *facts)
{
    int64_t step = rows_take_integer(store_query(store, "SELECT step_count FROM runs" THE_RUN,
                                                 SQL_INTEGER(run.job_id), SQL_INTEGER(run.number)));
    store_run(store, "UPDATE runs SET step_count = step_count + 1" THE_RUN, SQL_INTEGER(run.job_id),
              SQL_INTEGER(run.number));
    g_autofree char *text = json_to_text(facts);
    if (step < STEPS_RECORDED_MAX)
        store_run(store, "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, NULL, ?, '{}')",
                  SQL_INTEGER(run.job_id), SQL_INTEGER(run.number), SQL_INTEGER(step),
                  SQL_INTEGER(start_s), SQL_TEXT(text));
    return step;
}

void step_store_end(struct store *store, struct run_id run, int64_t number, int64_t end_s,
                    const json_t *facts)
{
    g_autofree char *text = json_to_text(facts);
    store_run(store,
              "UPDATE steps SET end_s = ?, outcome = ?" THE_RUN " AND step = ? AND end_s IS NULL",
              SQL_INTEGER(end_s), SQL_TEXT(text), SQL_INTEGER(run.job_id), SQL_INTEGER(run.number),
              SQL_INTEGER(number));
}

json_t *step_store_list(struct store *store, struct run_id run, int64_t first, int64_t most)
{
    json_t *steps = json_array();
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT facts, outcome, step, start_s, end_s FROM steps" THE_RUN
        " AND step >= ? ORDER BY step LIMIT ?",
        SQL_INTEGER(run.job_id), SQL_INTEGER(run.number), SQL_INTEGER(first), SQL_INTEGER(most));
    while (rows_next(rows)) {
        json_t *step =
            json_pack("{sI sI so}", "step", (json_int_t)rows_integer(rows, 2), "start",
                      (json_int_t)rows_integer(rows, 3), "end", json_seconds(rows_time(rows, 4)));
        for (int column = 0; column < 2 && rows_text(rows, column); column++)
            json_object_update_new(
                step, json_parse(rows_text(rows, column), strlen(rows_text(rows, column))));
        json_array_append_new(steps, step);
    }
    return steps;
}

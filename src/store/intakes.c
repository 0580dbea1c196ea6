#include "store/intakes.h"

void intake_store_create_table(struct store *store)
{
    store_script(
        store, "CREATE TABLE intakes (array_id INTEGER PRIMARY KEY, stays_held INTEGER NOT NULL)");
}

void intake_store_begin(struct store *store, int64_t array_id, bool stays_held)
{
    store_run(store, "INSERT INTO intakes VALUES (?, ?)", SQL_INTEGER(array_id),
              SQL_INTEGER(stays_held));
}

void intake_store_end(struct store *store, int64_t array_id)
{
    store_run(store, "DELETE FROM intakes WHERE array_id = ?", SQL_INTEGER(array_id));
}

bool intake_store_has(struct store *store, int64_t array_id)
{
    return rows_take_integer(
        store_query(store, "SELECT 1 FROM intakes WHERE array_id = ?", SQL_INTEGER(array_id)));
}

void intake_store_settle(struct store *store)
{
    if (!rows_take_integer(store_query(store, "SELECT 1 FROM intakes")))
        return;
    store_script(store,
                 "CREATE TEMP VIEW untaken AS SELECT id FROM jobs WHERE task >= 0 AND submission_id"
                 "  IN (SELECT array_id FROM intakes EXCEPT SELECT id FROM submissions"
                 "      WHERE id IN (SELECT array_id FROM intakes));"
                 "DELETE FROM job_memories WHERE job_id IN untaken;"
                 "DELETE FROM jobs WHERE id IN untaken;"
                 "DROP VIEW untaken;"
                 "UPDATE jobs SET hold = 0 WHERE task >= 0 AND submission_id"
                 "  IN (SELECT array_id FROM intakes WHERE NOT stays_held);"
                 "DELETE FROM intakes");
}

#include "store/external.h"

#include "store/backend.h"
#include "store/cluster.h"

void external_note_release(struct external_note *note)
{
    g_free(note->pinned_nodes);
    g_free(note->asked_nodes);
    g_free(note->refusal);
    g_free(note->asked_settings);
}

/* Ids of the manager's tasks and of imported jobs say nothing of their age, hence the index. */
void external_store_create_tables(struct store *store)
{
    store_script(
        store, "CREATE TABLE slurm_notes (job_id INTEGER PRIMARY KEY, is_confirmed INTEGER,"
               "  restarts INTEGER, pinned_nodes TEXT, asked_nodes TEXT, refusal_reason TEXT,"
               "  refusal TEXT);"
               "CREATE TABLE slurm_numbers (number INTEGER PRIMARY KEY, job_id INTEGER NOT NULL);"
               "CREATE TABLE imported_runs (run TEXT PRIMARY KEY) WITHOUT ROWID;"
               "CREATE INDEX ended_jobs ON jobs (submit_s, submission_id) WHERE end_s IS NOT NULL");
}

void external_store_put_note(struct store *store, const struct external_note *note)
{
    store_run(store, "REPLACE INTO slurm_notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_INTEGER(note->job_id), SQL_INTEGER(note->is_confirmed),
              SQL_INTEGER(note->restarts), SQL_TEXT(note->pinned_nodes),
              SQL_TEXT(note->asked_nodes), SQL_TEXT(reason_name(note->refusal_reason)),
              SQL_TEXT(note->refusal), SQL_TEXT(note->asked_settings));
}

void external_store_remove_note(struct store *store, int64_t job_id)
{
    store_run(store, "DELETE FROM slurm_notes WHERE job_id = ?", SQL_INTEGER(job_id));
}

GArray *external_store_notes(struct store *store)
{
    GArray *notes = g_array_new(false, false, sizeof(struct external_note));
    g_autoptr(Rows) rows = store_query(store, "SELECT * FROM slurm_notes");
    while (rows_next(rows)) {
        struct external_note note = {
            rows_integer(rows, 0),          rows_integer(rows, 1) != 0,
            (int32_t)rows_integer(rows, 2), g_strdup(rows_text(rows, 3)),
            g_strdup(rows_text(rows, 4)),   reason_named(rows_text(rows, 5)),
            g_strdup(rows_text(rows, 6)),   g_strdup(rows_text(rows, 7))};
        g_array_append_val(notes, note);
    }
    return notes;
}

int64_t external_store_lap(struct store *store)
{
    return settings_number(store, "slurm_lap", 0);
}

void external_store_set_lap(struct store *store, int64_t lap)
{
    settings_set_number(store, "slurm_lap", lap);
}

bool external_store_holder(struct store *store, int64_t id, struct external_holder *holder)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT count(*), count(end_s), max(uid), min(submit_s), max(submit_s), max(end_s)"
        " FROM jobs WHERE id = ? OR (submission_id = ? AND task >= 0)",
        SQL_INTEGER(id), SQL_INTEGER(id));
    if (!rows_next(rows) || rows_integer(rows, 0) == 0)
        return false;
    bool has_ended = rows_integer(rows, 0) == rows_integer(rows, 1);
    *holder = (struct external_holder){(uid_t)rows_integer(rows, 2), rows_integer(rows, 3),
                                       rows_integer(rows, 4),
                                       has_ended ? rows_integer(rows, 5) : TIME_NONE};
    holder->is_local = id <= backend_store_switched_id(store) && has_ended &&
                       holder->end_s <= backend_store_switched_s(store);
    return true;
}

void external_store_put_number(struct store *store, int64_t number, int64_t job_id)
{
    store_run(store, "REPLACE INTO slurm_numbers VALUES (?, ?)", SQL_INTEGER(number),
              SQL_INTEGER(job_id));
}

int64_t external_store_find_number(struct store *store, int64_t number)
{
    return rows_take_integer(store_query(store, "SELECT job_id FROM slurm_numbers WHERE number = ?",
                                         SQL_INTEGER(number)));
}

bool external_store_has_run(struct store *store, int64_t job_id, int64_t start_s, int64_t end_s)
{
    return rows_take_integer(store_query(store,
                                         "SELECT count(*) FROM runs WHERE job_id = ?"
                                         " AND end_s IS NOT NULL AND (start_s = ? OR end_s = ?)",
                                         SQL_INTEGER(job_id), SQL_TIME(start_s), SQL_TIME(end_s)));
}

int64_t external_store_run_time_s(struct store *store, int64_t job_id, int64_t from_s)
{
    return rows_take_integer(store_query(
        store, "SELECT sum(end_s - start_s) FROM runs WHERE job_id = ? AND start_s >= ?",
        SQL_INTEGER(job_id), SQL_TIME(from_s)));
}

void external_store_set_usage(struct store *store, int64_t job_id, int64_t end_s, double cpu_s,
                              int64_t peak_memory_kib)
{
    store_run(store,
              "UPDATE runs SET cpu_time_s = ?, peak_memory_kib = ? WHERE job_id = ? AND end_s = ?"
              " AND (cpu_time_s < ? OR peak_memory_kib < ?)",
              SQL_REAL(cpu_s), SQL_INTEGER(peak_memory_kib), SQL_INTEGER(job_id),
              SQL_INTEGER(end_s), SQL_REAL(cpu_s), SQL_INTEGER(peak_memory_kib));
}

void external_store_set_ending(struct store *store, int64_t job_id, const char *state,
                               int64_t end_s)
{
    store_run(store, "UPDATE jobs SET state = ?, end_s = ? WHERE id = ?", SQL_TEXT(state),
              SQL_INTEGER(end_s), SQL_INTEGER(job_id));
}

void external_store_set_cause(struct store *store, int64_t job_id, enum reason reason,
                              const char *detail)
{
    store_run(store, "UPDATE jobs SET reason = ?, detail = ? WHERE id = ?",
              SQL_TEXT(reason_name(reason)), SQL_TEXT(detail), SQL_INTEGER(job_id));
}

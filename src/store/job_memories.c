#include "store/job_memories.h"

void job_memory_store_create_table(struct store *store)
{
    store_script(store, "CREATE TABLE job_memories (job_id INTEGER PRIMARY KEY, promised_s INTEGER,"
                        "  booked_s INTEGER, booked_cpus INTEGER, last_start_s INTEGER,"
                        "  stopped_s INTEGER, stop_by_s INTEGER, evicted_for_run INTEGER,"
                        "  is_evictor INTEGER, was_evicted INTEGER, dependencies_met INTEGER,"
                        "  passed_delays INTEGER, first_in_line_s INTEGER, arrival INTEGER,"
                        "  booking TEXT)");
}

static bool is_blank(const struct job_memory *memory)
{
    return !(memory->promised_s || memory->booked_s || memory->last_start_s || memory->stop_by_s ||
             memory->evicted_for_run || memory->was_evicted || memory->dependencies_met ||
             memory->passed_delays || memory->first_in_line_s || memory->arrival);
}

void job_memory_store_set(struct store *store, int64_t job_id, const struct job_memory *memory,
                          const char *booking)
{
    if (is_blank(memory)) {
        store_run(store, "DELETE FROM job_memories WHERE job_id = ?", SQL_INTEGER(job_id));
        return;
    }
    store_run(store,
              "REPLACE INTO job_memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_INTEGER(job_id), SQL_INTEGER(memory->promised_s), SQL_INTEGER(memory->booked_s),
              SQL_INTEGER(memory->booked_cpus), SQL_INTEGER(memory->last_start_s),
              SQL_INTEGER(memory->stopped_s), SQL_INTEGER(memory->stop_by_s),
              SQL_INTEGER(memory->evicted_for_run), SQL_INTEGER(memory->is_evictor),
              SQL_INTEGER(memory->was_evicted), SQL_INTEGER(memory->dependencies_met),
              SQL_INTEGER(memory->passed_delays), SQL_INTEGER(memory->first_in_line_s),
              SQL_INTEGER(memory->arrival), SQL_TEXT(booking));
}

char *job_memory_store_get(struct store *store, int64_t job_id, struct job_memory *memory)
{
    g_autoptr(Rows) rows =
        store_query(store,
                    "SELECT promised_s, booked_s, booked_cpus, last_start_s, stopped_s, stop_by_s,"
                    "  evicted_for_run, is_evictor, was_evicted, dependencies_met, passed_delays,"
                    "  first_in_line_s, arrival, booking"
                    " FROM job_memories WHERE job_id = ?",
                    SQL_INTEGER(job_id));
    *memory = (struct job_memory){0};
    if (!rows_next(rows))
        return NULL;
    *memory = (struct job_memory){.promised_s = rows_integer(rows, 0),
                                  .booked_s = rows_integer(rows, 1),
                                  .booked_cpus = rows_integer(rows, 2),
                                  .last_start_s = rows_integer(rows, 3),
                                  .stopped_s = rows_integer(rows, 4),
                                  .stop_by_s = rows_integer(rows, 5),
                                  .evicted_for_run = (int32_t)rows_integer(rows, 6),
                                  .is_evictor = rows_integer(rows, 7),
                                  .was_evicted = rows_integer(rows, 8),
                                  .dependencies_met = rows_integer(rows, 9),
                                  .passed_delays = (uint32_t)rows_integer(rows, 10),
                                  .first_in_line_s = rows_integer(rows, 11),
                                  .arrival = rows_integer(rows, 12)};
    return g_strdup(rows_text(rows, 13));
}

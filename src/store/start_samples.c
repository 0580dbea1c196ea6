#include "store/start_samples.h"

void start_sample_store_create_table(struct store *store)
{
    store_script(store, "CREATE TABLE start_samples (job_id INTEGER, from_s INTEGER,"
                        "  estimated_s INTEGER, waited_s INTEGER, cpus INTEGER, limit_s INTEGER,"
                        "  earliest_s INTEGER, likely_s INTEGER, latest_s INTEGER,"
                        "  is_learnt INTEGER, start_s INTEGER)");
}

/* The table has two thousand rows at most, which is cheaper to scan than an index is to write. */
void start_sample_store_replace(struct store *store, int64_t job_id, const GArray *samples)
{
    store_run(store, "DELETE FROM start_samples WHERE job_id = ?", SQL_INTEGER(job_id));
    for (unsigned i = 0; i < samples->len; i++) {
        const struct start_sample *sample = &g_array_index(samples, struct start_sample, i);
        const struct estimated_start *estimate = &sample->estimate;
        const struct start_range *range = &sample->range;
        store_run(store, "INSERT INTO start_samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  SQL_INTEGER(job_id), SQL_INTEGER(estimate->from_s),
                  SQL_INTEGER(estimate->start_s), SQL_INTEGER(estimate->waited_s),
                  SQL_INTEGER(estimate->cpus), SQL_INTEGER(estimate->limit_s),
                  SQL_INTEGER(range->earliest_s), SQL_INTEGER(range->likely_s),
                  SQL_INTEGER(range->latest_s), SQL_INTEGER(range->is_learnt),
                  SQL_TIME(sample->start_s));
    }
}

void start_sample_store_drop_started_before(struct store *store, int64_t start_s)
{
    store_run(store, "DELETE FROM start_samples WHERE start_s < ?", SQL_INTEGER(start_s));
}

struct track_record *start_sample_store_load(struct store *store)
{
    struct track_record *record = track_record_new();
    g_autoptr(Rows) rows = store_query(
        store, "SELECT job_id, from_s, estimated_s, waited_s, cpus, limit_s, earliest_s, likely_s,"
               " latest_s, is_learnt, start_s FROM start_samples ORDER BY start_s, rowid");
    while (rows_next(rows)) {
        struct start_sample sample = {
            rows_integer(rows, 0),
            {rows_integer(rows, 1), rows_integer(rows, 2), rows_integer(rows, 3),
             rows_integer(rows, 4), rows_integer(rows, 5)},
            {rows_integer(rows, 6), rows_integer(rows, 7), rows_integer(rows, 8),
             rows_integer(rows, 9) != 0},
            rows_time(rows, 10),
        };
        track_record_restore(record, &sample);
    }
    return record;
}

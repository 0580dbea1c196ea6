#include "replay/batches.h"

int64_t recorded_end_s(const struct job_record *record)
{
    int64_t start_s = MAX(record->submit_s, record->start_s);
    if (record->request.begin_s)
        start_s = MAX(start_s, record->request.begin_s);
    return start_s + record->runtime_s;
}

static bool joins(const struct batch *batch, int64_t submit_s)
{
    int64_t gap_s = submit_s - batch->jobs[batch->count - 1]->submit_s;
    return gap_s == 0 || (gap_s <= SESSION_GAP_S && submit_s < batch->end_s);
}

GArray *batches_find(const GPtrArray *jobs)
{
    GArray *batches = g_array_new(false, false, sizeof(struct batch));
    const struct job_record *const *records = (const struct job_record *const *)jobs->pdata;
    for (guint i = 0; i < jobs->len;) {
        struct batch batch = {.jobs = &records[i], .end_s = TIME_NONE};
        do {
            int64_t end_s = recorded_end_s(records[i]);
            batch.end_s = MAX(batch.end_s, end_s);
            batch.count++;
        } while (++i < jobs->len && joins(&batch, records[i]->submit_s));
        g_array_append_val(batches, batch);
    }
    return batches;
}

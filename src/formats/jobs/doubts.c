#include "formats/jobs/doubts.h"

#include <inttypes.h>
#include <math.h>

/* With no column of states, a few jobs that outlast their limits may be meant to time out. */
#define ROWS_TO_JUDGE_WITHOUT_STATES 50

static void count(struct doubt *doubt, bool is_against)
{
    doubt->rows++;
    doubt->against += is_against;
}

void doubts_note(struct doubts *doubts, const struct draft *draft)
{
    const struct job_record *record = &draft->record;
    bool has_span = record->start_s != TIME_NONE && record->end_s != TIME_NONE;
    int64_t span_s = has_span ? record->end_s - record->start_s : TIME_NONE;
    int64_t runtime_s = record->runtime_s != TIME_NONE ? record->runtime_s : span_s;
    int64_t limit_s = record->request.time_limit_s;
    doubts->knows_states |= draft->has_state;
    if (draft->limit_is_bare && limit_s > 0 && record->state == JOB_COMPLETED && runtime_s > 0)
        count(&doubts->limit, runtime_s / 2 > limit_s);
    if (draft->is_slurms)
        return;
    if (span_s > 0 && record->runtime_s != TIME_NONE)
        count(&doubts->runtime,
              ABS(span_s - runtime_s - draft->suspended_s) > 2 + MAX(span_s, runtime_s) / 4);
    int64_t wait_s = record->start_s - record->submit_s;
    const char *queue = record->request.partition;
    if (queue && g_ascii_isdigit(*queue) && record->submit_s != TIME_NONE && wait_s > 0)
        count(&doubts->queue, fabs(g_ascii_strtod(queue, NULL) - (double)wait_s) < 1);
}

/* The column's heading, if at least one in so many rows is against it. */
static const char *heading_in_doubt(const struct layout *layout, const char *name,
                                    const struct doubt *doubt, int one_in)
{
    const struct place *place = layout_place(layout, name);
    return place && place->rank != MAPPED_RANK && doubt->against * one_in > doubt->rows
               ? place->heading
               : NULL;
}

bool doubts_check(const struct doubts *doubts, const struct layout *layout, GError **error)
{
    /* Many jobs are so short that they outlast no limit, whatever its unit. */
    const char *limit = heading_in_doubt(layout, "time_limit", &doubts->limit, 4);
    if (limit && (doubts->knows_states || doubts->limit.rows >= ROWS_TO_JUDGE_WITHOUT_STATES))
        return failure(error,
                       "if `%s` is in seconds, %" PRId64 " of %" PRId64
                       " completed jobs ran for over twice their limit; "
                       "give --column time_limit_minutes=%s or time_limit_hours=%s, or "
                       "time_limit=%s if it is in seconds",
                       limit, doubts->limit.against, doubts->limit.rows, limit, limit, limit);
    const char *runtime = heading_in_doubt(layout, "runtime", &doubts->runtime, 2);
    if (runtime)
        return failure(error,
                       "`%s` is far from the seconds between start and end in %" PRId64
                       " of %" PRId64 " rows; "
                       "give --column runtime= to go by those, runtime_minutes=%s or "
                       "runtime_hours=%s, or runtime=%s if it is right",
                       runtime, doubts->runtime.against, doubts->runtime.rows, runtime, runtime,
                       runtime);
    const char *queue = heading_in_doubt(layout, "partition", &doubts->queue, 2);
    if (queue && value_is_one_of("queue", queue))
        return failure(error,
                       "`%s` holds the seconds between submission and start; give --column "
                       "wait=%s, or partition=%s if these are names",
                       queue, queue, queue);
    return true;
}

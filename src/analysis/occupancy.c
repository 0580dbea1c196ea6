/* What ran at each instant: the most that was ever in use, and which jobs arrived as new work. */
#include "analysis/parts.h"
#include "analysis/ranks.h"
#include "base/min_heap.h"

#include <math.h>

struct sweep {
    const struct job_frame *job_frame;
    struct row_order starts;
    size_t next_start;
    struct min_heap ends; /* of the rows that run */
    int64_t *running;     /* jobs, by owner_of() */
    double in_use[HELD_COUNT];
    double peaks[HELD_COUNT];
};

/* A job without an account runs under its user's own. */
static size_t owner_of(const struct job_frame *job_frame, const struct row *row)
{
    return row->names[BY_ACCOUNT] != NO_NAME
               ? row->names[BY_ACCOUNT]
               : names_count(&job_frame->names[BY_ACCOUNT]) + row->names[BY_USER];
}

/* Runs that all touch the period and overlap each other do so within it, so the rest can be left
 * out of the peaks. */
static void count_run(struct sweep *sweep, const struct row *row, int change)
{
    sweep->running[owner_of(sweep->job_frame, row)] += change;
    struct span period = job_frame_period(sweep->job_frame);
    if (!row->matches || row_last_s(row) <= period.from_s || row->start_s >= period.until_s)
        return;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        sweep->in_use[held] += change * row_amount(row, held);
        sweep->peaks[held] = MAX(sweep->peaks[held], sweep->in_use[held]);
    }
}

static void end_runs(struct sweep *sweep, int64_t now_s)
{
    for (struct min_heap_entry end; min_heap_take(&sweep->ends, now_s, &end);)
        count_run(sweep, end.item, -1);
}

/* Applies the starts before this instant, and the ends up to and at it. */
static void sweep_to(struct sweep *sweep, int64_t now_s)
{
    for (; sweep->next_start < sweep->starts.count; sweep->next_start++) {
        struct row *row = &sweep->job_frame->rows[sweep->starts.indices[sweep->next_start]];
        if (row->start_s >= now_s)
            break;
        if (row->runtime_s == 0)
            continue;
        end_runs(sweep, row->start_s);
        min_heap_add(&sweep->ends, row_last_s(row), 0, row);
        count_run(sweep, row, 1);
    }
    end_runs(sweep, now_s);
}

static void put_new_work(const struct job_frame *job_frame, const double *waits_s, json_t *out)
{
    struct spread spread = spread_of(waits_s, job_frame->count);
    json_put_count(out, "new_work_jobs", spread.count);
    json_put_figure(out, "new_work_mean_wait_s", spread.mean);
    json_put_figure(out, "new_work_median_wait_s", spread.median);
    json_put_figure(out, "new_work_p95_wait_s", spread.p95);

    const struct names *months = &job_frame->names[BY_MONTH];
    g_autofree uint32_t *groups = job_frame_names(job_frame, BY_MONTH);
    g_autofree struct spread *monthly =
        spreads_by_group(waits_s, groups, job_frame->count, names_count(months));
    const json_t *entries = json_object_get(json_object_get(out, "by"), "month");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        uint32_t month = names_find(months, json_text_at(entry, "name"));
        json_put_figure(entry, "new_work_mean_wait_s", monthly[month].mean);
    }
}

void add_occupancy(const struct job_frame *job_frame, const struct row_order *arrivals, json_t *out)
{
    size_t owner_count =
        names_count(&job_frame->names[BY_ACCOUNT]) + names_count(&job_frame->names[BY_USER]);
    g_autofree int64_t *running = g_new0(int64_t, owner_count);
    struct sweep sweep = {job_frame, job_frame_order(job_frame, row_start_s), .running = running};
    g_autofree double *waits_s = job_frame_measure(job_frame, row_wait_s);
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct row *row = &job_frame->rows[arrivals->indices[i]];
        sweep_to(&sweep, row->submit_s);
        if (!is_new_work(running[owner_of(job_frame, row)]))
            waits_s[arrivals->indices[i]] = NAN;
    }
    sweep_to(&sweep, TIME_NEVER);
    for (enum held held = 0; held < HELD_COUNT; held++)
        json_put_figure(out, held_keys[held].peak,
                        sweep.peaks[held] > 0 ? sweep.peaks[held] / held_keys[held].unit : NAN);
    row_order_clear(&sweep.starts);
    min_heap_release(&sweep.ends);
    put_new_work(job_frame, waits_s, out);
}

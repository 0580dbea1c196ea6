/* What ran at each instant: the most that was ever in use, and which jobs arrived as new work. */
#include "analysis/parts.h"
#include "analysis/ranks.h"

#include <math.h>

#define MONTHLY_MEANS "new_work_by_month"

struct sweep {
    const struct job_frame *job_frame;
    struct row_order starts;
    size_t next_start;
    struct row_order ends;
    size_t next_end;
    int64_t *running;   /* jobs, by owner_of() */
    int64_t *evicted_s; /* the last instant at which one of them was */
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
static inline void count_run(struct sweep *sweep, const struct row *row, int change)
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

static int64_t start_of_run(const struct row *row)
{
    return row->runtime_s > 0 ? row_start_s(row) : TIME_NONE;
}

static int64_t end_of_run(const struct row *row)
{
    return start_of_run(row) == TIME_NONE ? TIME_NONE : row_last_s(row);
}

/* All that start before this instant must have been counted, and so have all that end by it. */
static void end_runs(struct sweep *sweep, int64_t now_s)
{
    for (; sweep->next_end < sweep->ends.count; sweep->next_end++) {
        const struct row *row = row_order_at(sweep->job_frame, &sweep->ends, sweep->next_end);
        if (row_last_s(row) > now_s)
            break;
        count_run(sweep, row, -1);
        if (row->was_evicted)
            sweep->evicted_s[owner_of(sweep->job_frame, row)] = row_last_s(row);
    }
}

/* Applies the starts before this instant, and the ends up to and at it. */
static void sweep_to(struct sweep *sweep, int64_t now_s)
{
    for (; sweep->next_start < sweep->starts.count; sweep->next_start++) {
        struct row *row = row_order_at(sweep->job_frame, &sweep->starts, sweep->next_start);
        if (row->start_s >= now_s)
            break;
        end_runs(sweep, row->start_s);
        count_run(sweep, row, 1);
    }
    end_runs(sweep, now_s);
}

/* The waits of the jobs that arrived as new work. */
struct new_work {
    GArray *waits_s;
    struct month_sum {
        double wait_s;
        double jobs;
    } * months;
};

static void add_new_work(struct new_work *work, const struct row *row)
{
    double wait_s = row_wait_s(row);
    if (!row->selected || isnan(wait_s))
        return;
    g_array_append_val(work->waits_s, wait_s);
    work->months[row->names[BY_MONTH]].wait_s += wait_s;
    work->months[row->names[BY_MONTH]].jobs++;
}

static void put_new_work(const struct job_frame *job_frame, const struct new_work *work,
                         json_t *out)
{
    struct spread spread = spread_of((void *)work->waits_s->data, work->waits_s->len);
    json_put_count(out, "new_work_jobs", spread.count);
    json_put_figure(out, "new_work_mean_wait_s", spread.mean);
    json_put_figure(out, "new_work_median_wait_s", spread.median);
    json_put_figure(out, "new_work_p95_wait_s", spread.p95);

    const struct names *months = &job_frame->names[BY_MONTH];
    json_t *means = json_object();
    for (uint32_t month = 0; month < names_count(months); month++)
        json_put_figure(means, month ? names_text(months, month) : "",
                        ratio(work->months[month].wait_s, work->months[month].jobs));
    json_object_set_new(out, MONTHLY_MEANS, means);
}

void move_new_work_to_months(json_t *out)
{
    const json_t *means = json_object_get(out, MONTHLY_MEANS);
    const json_t *entries = json_object_get(json_object_get(out, "by"), "month");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        const char *month = json_text_at(entry, "name");
        json_object_set(entry, "new_work_mean_wait_s", json_object_get(means, month ? month : ""));
    }
    json_object_del(out, MONTHLY_MEANS);
}

void add_occupancy(const struct job_frame *job_frame, const struct row_order *arrivals, json_t *out)
{
    size_t owner_count =
        names_count(&job_frame->names[BY_ACCOUNT]) + names_count(&job_frame->names[BY_USER]);
    g_autofree int64_t *running = g_new0(int64_t, owner_count);
    g_autofree int64_t *evicted_s = g_new(int64_t, owner_count);
    for (size_t owner = 0; owner < owner_count; owner++)
        evicted_s[owner] = TIME_NONE;
    g_auto(RowOrder) starts = job_frame_order(job_frame, start_of_run);
    g_auto(RowOrder) ends = job_frame_order(job_frame, end_of_run);
    struct sweep sweep = {job_frame, .starts = starts, .ends = ends, .running = running,
                          .evicted_s = evicted_s};
    g_autoptr(GArray) waits_s = g_array_new(false, false, sizeof(double));
    g_autofree struct month_sum *months =
        g_new0(struct month_sum, names_count(&job_frame->names[BY_MONTH]));
    struct new_work work = {waits_s, months};
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct row *row = row_order_at(job_frame, arrivals, i);
        sweep_to(&sweep, row->submit_s);
        size_t owner = owner_of(job_frame, row);
        if (is_new_work(running[owner] + (evicted_s[owner] == row->submit_s)))
            add_new_work(&work, row);
    }
    sweep_to(&sweep, TIME_NEVER);
    for (enum held held = 0; held < HELD_COUNT; held++)
        json_put_figure(out, held_keys[held].peak,
                        sweep.peaks[held] > 0 ? sweep.peaks[held] / held_keys[held].unit : NAN);
    put_new_work(job_frame, &work, out);
}

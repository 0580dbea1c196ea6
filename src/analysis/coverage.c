#include "analysis/coverage.h"

#include "analysis/ranks.h"

#include <math.h>

/* A stretch at an edge is doubted only if it is longer than this, and if so many jobs would have
 * come and gone in it at the usual rate. */
#define DOUBTED_ABOVE_S HOUR_S
#define JOBS_MISSED_MIN 10
/* The last jobs of a brief history may well have come in one burst. */
#define TAIL_NEEDS_S DAY_S
#define TAIL_NEEDS_JOBS 100

struct span coverage_extent(const struct job_frame *job_frame)
{
    struct span extent = {TIME_NEVER, TIME_NONE};
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        if (row->submit_s != TIME_NONE)
            extent.from_s = MIN(extent.from_s, row->submit_s);
        if (row->start_s != TIME_NONE)
            extent.from_s = MIN(extent.from_s, row->start_s);
        extent.until_s = MAX(extent.until_s, row_last_s(row));
    }
    return extent;
}

static double mean_cpus(const struct job_frame *job_frame, struct span span)
{
    double cpu_s = 0;
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        struct span run = {row->start_s, row_last_s(row)};
        if (row_start_s(row) != TIME_NONE)
            cpu_s += (double)span_length_s(span_overlap(run, span)) * row->cpus;
    }
    return cpu_s / (double)MAX(1, span_length_s(span));
}

static bool lacks_jobs(const struct job_frame *job_frame, struct span edge, struct span rest)
{
    double missed = (double)job_frame->count * (double)span_length_s(edge) /
                    (double)MAX(1, span_length_s(rest));
    return span_length_s(edge) > DOUBTED_ABOVE_S && span_length_s(rest) > 0 &&
           missed >= JOBS_MISSED_MIN;
}

static int64_t first_end_s(const struct job_frame *job_frame, int64_t last_s)
{
    for (size_t i = 0; i < job_frame->count; i++)
        if (row_last_s(&job_frame->rows[i]) != TIME_NONE)
            last_s = MIN(last_s, row_last_s(&job_frame->rows[i]));
    return last_s;
}

/* The span's end, if nothing started in it. */
static int64_t first_start_s(const struct job_frame *job_frame, struct span span)
{
    for (size_t i = 0; i < job_frame->count; i++) {
        int64_t start_s = row_start_s(&job_frame->rows[i]);
        if (start_s != TIME_NONE && start_s >= span.from_s)
            span.until_s = MIN(span.until_s, start_s);
    }
    return span.until_s;
}

/* The lower of the two middle ones; 0 if nothing ran. */
static int64_t usual_runtime_s(const struct job_frame *job_frame)
{
    g_autofree double *runtimes_s = g_new(double, job_frame->count);
    for (size_t i = 0; i < job_frame->count; i++)
        runtimes_s[i] = job_frame->rows[i].ran ? (double)job_frame->rows[i].runtime_s : NAN;
    return (int64_t)fmax(0, spread_of(runtimes_s, job_frame->count).median);
}

/* Had the dump begun much before its first end, jobs of the usual length would have ended sooner.
 * And where jobs waited long with nothing running, whatever kept them is missing. */
static int64_t first_covered_s(const struct job_frame *job_frame, struct span extent)
{
    int64_t end_s = first_end_s(job_frame, extent.until_s);
    if (end_s - extent.from_s <= DOUBTED_ABOVE_S)
        return extent.from_s;
    int64_t from_s =
        first_start_s(job_frame, (struct span){end_s - usual_runtime_s(job_frame), end_s});
    struct span lead_in = {extent.from_s, from_s};
    struct span rest = {from_s, extent.until_s};
    if (lacks_jobs(job_frame, lead_in, rest) &&
        mean_cpus(job_frame, lead_in) < mean_cpus(job_frame, rest))
        return from_s;
    from_s = first_start_s(job_frame, (struct span){extent.from_s, end_s});
    bool is_long = from_s - extent.from_s > DOUBTED_ABOVE_S && from_s < extent.until_s;
    return is_long ? from_s : extent.from_s;
}

/* After the period of `sacct -E` nothing more is submitted, and the machine seems to drain. */
static int64_t last_covered_s(const struct job_frame *job_frame, struct span span)
{
    struct span rest = {span.from_s, span.from_s};
    for (size_t i = 0; i < job_frame->count; i++) {
        if (job_frame->rows[i].unfinished)
            return span.until_s;
        rest.until_s = MAX(rest.until_s, job_frame->rows[i].submit_s);
    }
    struct span tail = {rest.until_s, span.until_s};
    bool is_cut = job_frame->count >= TAIL_NEEDS_JOBS && span_length_s(rest) >= TAIL_NEEDS_S &&
                  lacks_jobs(job_frame, tail, rest) &&
                  mean_cpus(job_frame, tail) < mean_cpus(job_frame, rest) / 2;
    return is_cut ? rest.until_s : span.until_s;
}

struct span coverage_of(const struct job_frame *job_frame, struct span extent)
{
    if (job_frame->is_complete || span_length_s(extent) == 0)
        return extent;
    struct span covered = {first_covered_s(job_frame, extent), extent.until_s};
    if (covered.from_s > extent.from_s)
        covered.until_s = last_covered_s(job_frame, covered);
    return covered;
}

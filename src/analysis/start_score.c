#include "analysis/start_score.h"

#include "analysis/ranks.h"

#include <math.h>

typedef int64_t measure_of_sample(const struct start_sample *sample);

static int64_t wait_s(const struct start_sample *sample)
{
    return sample->start_s - sample->estimate.from_s;
}

static int64_t error_s(const struct start_sample *sample)
{
    return ABS(sample->start_s - sample->estimate.start_s);
}

static int64_t likely_error_s(const struct start_sample *sample)
{
    return ABS(sample->start_s - sample->range.likely_s);
}

static int64_t range_s(const struct start_sample *sample)
{
    return sample->range.latest_s - sample->range.earliest_s;
}

static int64_t is_late(const struct start_sample *sample)
{
    return sample->start_s > sample->estimate.start_s;
}

static int64_t is_covered(const struct start_sample *sample)
{
    return start_sample_is_covered(sample);
}

static struct spread spread_by(const GArray *samples, measure_of_sample *measure)
{
    g_autofree double *values = g_new(double, samples->len);
    for (guint i = 0; i < samples->len; i++) {
        const struct start_sample *sample = &g_array_index(samples, struct start_sample, i);
        values[i] = sample->start_s == TIME_NONE ? NAN : (double)measure(sample);
    }
    return spread_of(values, samples->len);
}

json_t *start_score_to_json(const GArray *samples)
{
    struct spread errors = spread_by(samples, error_s);
    json_t *json = json_object();
    json_put_count(json, "jobs", errors.count);
    json_put_figure(json, "median_wait_s", spread_by(samples, wait_s).median);
    json_put_figure(json, "median_error_s", errors.median);
    json_put_figure(json, "mean_error_s", errors.mean);
    json_put_figure(json, "p95_error_s", errors.p95);
    json_put_figure(json, "late_fraction", spread_by(samples, is_late).mean);
    json_put_figure(json, "median_likely_error_s", spread_by(samples, likely_error_s).median);
    json_put_figure(json, "range_coverage", spread_by(samples, is_covered).mean);
    json_put_figure(json, "median_range_s", spread_by(samples, range_s).median);
    return json;
}

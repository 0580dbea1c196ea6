/* Histograms, overall and year by year. A bin holds the values above the last edge, up to its own.
 */
#include "analysis/parts.h"
#include "analysis/ranks.h"

#include <math.h>

#define BINS_MAX 24

/* Each list of edges ends in infinity. */
static const double duration_edges_s[] = {0,     10,     30,     60,     300,     900,
                                          1800,  3600,   7200,   14400,  28800,   43200,
                                          86400, 172800, 345600, 604800, INFINITY};
static const double cpu_edges[] = {1,   2,    4,    8,    16,   32,    64,    128,   256,
                                   512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, INFINITY};
static const double cpu_hour_edges[] = {0.01, 0.03, 0.1, 0.3, 1,   3,   10,  30,
                                        100,  300,  1e3, 3e3, 1e4, 3e4, 1e5, INFINITY};
static const double slowdown_edges[] = {1, 1.1, 1.5, 2, 3, 5, 10, 30, 100, 300, 1e3, 1e4, INFINITY};
static const double accuracy_edges[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, INFINITY};

static bool is_whole_run(const struct row *row)
{
    return row->ran && !row->unfinished && !row->ran_again;
}

static double duration_s(const struct row *row)
{
    return is_whole_run(row) ? (double)row->runtime_s : NAN;
}

static double cpus(const struct row *row)
{
    return row->ran && !row->ran_again && row->cpus ? (double)row->cpus : NAN;
}

static double cpu_hours(const struct row *row)
{
    return is_whole_run(row) && row->cpus ? row_hours(row, row->cpus) : NAN;
}

static double slowdown_within(const struct row *row, int64_t bound_s)
{
    double wait_s = row_wait_s(row);
    return isnan(wait_s) || row->unfinished ? NAN
                                            : slowdown((int64_t)wait_s, row->runtime_s, bound_s);
}

static double plain_slowdown(const struct row *row)
{
    return row->runtime_s > 0 ? slowdown_within(row, 1) : NAN;
}

static double bounded_slowdown(const struct row *row)
{
    return slowdown_within(row, SLOWDOWN_BOUND_S);
}

static double accuracy(const struct row *row)
{
    return row->accuracy == ACCURACY_UNKNOWN ? NAN : (double)row->runtime_s / row->limit_s;
}

static double *interarrivals_s(const struct job_frame *job_frame, const struct row_order *arrivals)
{
    double *gaps_s = g_new(double, job_frame->count);
    for (size_t i = 0; i < job_frame->count; i++)
        gaps_s[i] = NAN;
    int64_t last_s = TIME_NONE;
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct row *row = &job_frame->rows[arrivals->indices[i]];
        if (!row->selected)
            continue;
        if (last_s != TIME_NONE)
            gaps_s[arrivals->indices[i]] = (double)(row->submit_s - last_s);
        last_s = row->submit_s;
    }
    return gaps_s;
}

struct histogram {
    int64_t counts[BINS_MAX];
};

static json_t *describe(const struct spread *spread, const struct histogram *histogram,
                        size_t bin_count)
{
    json_t *counts = json_array();
    json_t *cdf = json_array();
    int64_t so_far = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        so_far += histogram->counts[bin];
        json_array_append_new(counts, json_integer(histogram->counts[bin]));
        json_array_append_new(cdf, json_figure(ratio((double)so_far, (double)spread->count)));
    }
    return json_pack("{sI sf sf sf sf sf so so}", "jobs", (json_int_t)spread->count, "min",
                     spread->min, "mean", spread->mean, "median", spread->median, "p95",
                     spread->p95, "max", spread->max, "counts", counts, "cdf", cdf);
}

static json_t *describe_years(const struct job_frame *job_frame, const double *values,
                              const uint32_t *years, const struct histogram *histograms,
                              size_t bin_count)
{
    const struct names *names = &job_frame->names[BY_YEAR];
    g_autofree struct spread *spreads =
        spreads_by_group(values, years, job_frame->count, names_count(names));
    json_t *list = json_array();
    for (uint32_t year = NO_NAME + 1; year < names_count(names); year++) {
        if (spreads[year].count == 0)
            continue;
        json_t *entry = describe(&spreads[year], &histograms[year], bin_count);
        json_put_text(entry, "name", names_text(names, year));
        json_array_append_new(list, entry);
    }
    json_sort(list, json_compare_texts, "name");
    return list;
}

/* The first whose edge is not below the value. It halves the range with no branch to mispredict. */
static size_t bin_of(double value, const double *edges, size_t bin_count)
{
    size_t bin = 0;
    for (size_t left = bin_count; left > 1; left -= left / 2)
        bin += (value > edges[bin + left / 2 - 1]) * (left / 2);
    return bin;
}

/* Null if no job has a value. */
static json_t *distribution(const struct job_frame *job_frame, const double *values,
                            const uint32_t *years, const double *edges)
{
    struct spread spread = spread_of(values, job_frame->count);
    if (spread.count == 0)
        return json_null();
    json_t *upper_edges = json_array();
    size_t bin_count = 0;
    do
        json_array_append_new(upper_edges, json_figure(edges[bin_count]));
    while (edges[bin_count++] < spread.max);

    struct histogram overall = {0};
    g_autofree struct histogram *yearly =
        g_new0(struct histogram, names_count(&job_frame->names[BY_YEAR]));
    for (size_t i = 0; i < job_frame->count; i++) {
        if (isnan(values[i]))
            continue;
        size_t bin = bin_of(values[i], edges, bin_count);
        overall.counts[bin]++;
        yearly[years[i]].counts[bin]++;
    }
    json_t *out = describe(&spread, &overall, bin_count);
    json_object_set_new(out, "edges", upper_edges);
    json_object_set_new(out, "years", describe_years(job_frame, values, years, yearly, bin_count));
    return out;
}

void add_distributions(const struct job_frame *job_frame, const struct row_order *arrivals,
                       json_t *out)
{
    static const struct {
        const char *key;
        double (*measure)(const struct row *row); /* NULL: the gap since the last arrival */
        const double *edges;
    } kinds[] = {
        {"duration_s", duration_s, duration_edges_s},
        {"cpus", cpus, cpu_edges},
        {"cpu_hours", cpu_hours, cpu_hour_edges},
        {"interarrival_s", NULL, duration_edges_s},
        {"wait_s", row_wait_s, duration_edges_s},
        {"slowdown", plain_slowdown, slowdown_edges},
        {"bounded_slowdown", bounded_slowdown, slowdown_edges},
        {"accuracy", accuracy, accuracy_edges},
    };
    g_autofree uint32_t *years = job_frame_names(job_frame, BY_YEAR);
    json_t *all = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree double *values = kinds[i].measure
                                        ? job_frame_measure(job_frame, kinds[i].measure)
                                        : interarrivals_s(job_frame, arrivals);
        json_object_set_new(all, kinds[i].key,
                            distribution(job_frame, values, years, kinds[i].edges));
    }
    json_object_set_new(out, "distributions", all);
}

/* Histograms, overall and year by year. A bin holds the values above the last edge, up to its own.
 */
#include "analysis/parts.h"
#include "analysis/spread_finder.h"

#include <math.h>

#define BINS_MAX 24
/* A value's key is cut to eighths of a doubling, which tell its bin to within one or two. */
#define KEY_SHIFT 49
#define KEY_RANGES (1 << (BUCKETS_RANGE_LOG2 - KEY_SHIFT))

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

/* Of one measure. Its groups are the years by their numbers, and then all of them together. */
struct distribution {
    const double *edges;
    size_t edge_count;
    uint32_t overall;
    struct spread_finder spreads;
    struct histogram *histograms;
    uint8_t first_bins[KEY_RANGES]; /* no value in that range of keys lies in an earlier bin */
};

static struct distribution distribution_new(const struct job_frame *job_frame, const double *edges)
{
    uint32_t year_count = names_count(&job_frame->names[BY_YEAR]);
    size_t edge_count = 1;
    while (edges[edge_count - 1] < INFINITY)
        edge_count++;
    struct distribution distribution = {edges, edge_count, year_count,
                                        spread_finder_new(job_frame->count, year_count),
                                        g_new0(struct histogram, year_count + 1)};
    for (size_t bin = 0; bin + 1 < edge_count; bin++)
        for (uint64_t range = (keyed_value(edges[bin]).key >> KEY_SHIFT) + 1; range < KEY_RANGES;
             range++)
            distribution.first_bins[range]++;
    return distribution;
}

typedef void value_visitor(struct distribution *distribution, uint32_t year, double value);

static inline void count_value(struct distribution *distribution, uint32_t year, double value)
{
    if (isnan(value))
        return;
    struct keyed_value keyed = keyed_value(value);
    spread_finder_count(&distribution->spreads, year, keyed);
    size_t bin = distribution->first_bins[keyed.key >> KEY_SHIFT];
    bin += value > distribution->edges[bin]; /* with no branch, as it is often so */
    while (value > distribution->edges[bin])
        bin++;
    distribution->histograms[year].counts[bin]++;
}

static void finish_counting(struct distribution *distribution)
{
    for (uint32_t year = 0; year < distribution->overall; year++) {
        spread_finder_count_group(&distribution->spreads, distribution->overall, year);
        for (size_t bin = 0; bin < distribution->edge_count; bin++)
            distribution->histograms[distribution->overall].counts[bin] +=
                distribution->histograms[year].counts[bin];
    }
    spread_finder_narrow(&distribution->spreads);
}

static inline void keep_value(struct distribution *distribution, uint32_t year, double value)
{
    struct keyed_value keyed = keyed_value(value);
    spread_finder_keep(&distribution->spreads, year, keyed);
    spread_finder_keep(&distribution->spreads, distribution->overall, keyed);
}

static json_t *describe_years(const struct job_frame *job_frame, struct distribution *distribution,
                              size_t bin_count)
{
    const struct names *names = &job_frame->names[BY_YEAR];
    json_t *list = json_array();
    for (uint32_t year = NO_NAME + 1; year < names_count(names); year++) {
        struct spread spread = spread_finder_result(&distribution->spreads, year);
        if (spread.count == 0)
            continue;
        json_t *entry = describe(&spread, &distribution->histograms[year], bin_count);
        json_put_text(entry, "name", names_text(names, year));
        json_array_append_new(list, entry);
    }
    json_sort(list, json_compare_texts, "name");
    return list;
}

/* Null if no job has a value. */
static json_t *describe_whole(const struct job_frame *job_frame, struct distribution *distribution)
{
    struct spread spread = spread_finder_result(&distribution->spreads, distribution->overall);
    if (spread.count == 0)
        return json_null();
    json_t *upper_edges = json_array();
    size_t bin_count = 0;
    do
        json_array_append_new(upper_edges, json_figure(distribution->edges[bin_count]));
    while (distribution->edges[bin_count++] < spread.max);
    json_t *out = describe(&spread, &distribution->histograms[distribution->overall], bin_count);
    json_object_set_new(out, "edges", upper_edges);
    json_object_set_new(out, "years", describe_years(job_frame, distribution, bin_count));
    return out;
}

/* Puts it under `distributions`, and clears it. */
static void hand_in(json_t *out, const char *key, const struct job_frame *job_frame,
                    struct distribution *distribution)
{
    if (!json_object_get(out, "distributions"))
        json_object_set_new(out, "distributions", json_object());
    json_object_set_new(json_object_get(out, "distributions"), key,
                        describe_whole(job_frame, distribution));
    spread_finder_clear(&distribution->spreads);
    g_free(distribution->histograms);
}

static inline void each_gap(const struct job_frame *job_frame, const struct row_order *arrivals,
                            struct distribution *gaps, value_visitor *visit)
{
    int64_t last_s = TIME_NONE;
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct row *row = row_order_at(job_frame, arrivals, i);
        if (!row->selected)
            continue;
        if (last_s != TIME_NONE)
            visit(gaps, row->names[BY_YEAR], (double)(row->submit_s - last_s));
        last_s = row->submit_s;
    }
}

void add_interarrivals(const struct job_frame *job_frame, const struct row_order *arrivals,
                       json_t *out)
{
    struct distribution gaps = distribution_new(job_frame, duration_edges_s);
    each_gap(job_frame, arrivals, &gaps, count_value);
    finish_counting(&gaps);
    each_gap(job_frame, arrivals, &gaps, keep_value);
    hand_in(out, "interarrival_s", job_frame, &gaps);
}

static const struct {
    const char *key;
    double (*measure)(const struct row *row);
    const double *edges;
} kinds[] = {
    {"duration_s", duration_s, duration_edges_s},
    {"cpus", cpus, cpu_edges},
    {"cpu_hours", cpu_hours, cpu_hour_edges},
    {"wait_s", row_wait_s, duration_edges_s},
    {"slowdown", plain_slowdown, slowdown_edges},
    {"bounded_slowdown", bounded_slowdown, slowdown_edges},
    {"accuracy", accuracy, accuracy_edges},
};

static inline void each_value(const struct job_frame *job_frame, struct distribution *all,
                              value_visitor *visit)
{
    for (const struct row *row = job_frame->rows; row < job_frame->rows + job_frame->count; row++)
        for (size_t i = 0; row->selected && i < G_N_ELEMENTS(kinds); i++)
            visit(&all[i], row->names[BY_YEAR], kinds[i].measure(row));
}

void add_distributions(const struct job_frame *job_frame, json_t *out)
{
    struct distribution all[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        all[i] = distribution_new(job_frame, kinds[i].edges);
    each_value(job_frame, all, count_value);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        finish_counting(&all[i]);
    each_value(job_frame, all, keep_value);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        hand_in(out, kinds[i].key, job_frame, &all[i]);
}

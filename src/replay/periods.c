#include "replay/periods.h"

#include <math.h>
#include <string.h>

#define PERIODS_WANTED 8
#define PERIODS_MAX 1000
#define PERIODS_FOR_INTERVAL 3

/* Long periods are the more independent of each other. */
static int64_t suitable_length_s(int64_t span_s)
{
    static const int64_t lengths_s[] = {28 * DAY_S, 14 * DAY_S, 7 * DAY_S, DAY_S};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths_s); i++)
        if (span_s >= PERIODS_WANTED * lengths_s[i])
            return lengths_s[i];
    return MAX(HOUR_S, span_s / PERIODS_WANTED + 1);
}

struct periods periods_of(const struct workload *workload, struct job_range range, int64_t length_s)
{
    struct periods periods = {.first_s = workload_at(workload, range.first)->submit_s};
    int64_t span_s = workload_at(workload, range.end - 1)->submit_s - periods.first_s;
    periods.length_s = length_s ? length_s : suitable_length_s(span_s);
    periods.length_s = MAX(periods.length_s, span_s / PERIODS_MAX + 1);
    periods.count = (uint32_t)(span_s / periods.length_s + 1);
    periods.jobs = g_new(struct job_range, periods.count);
    size_t next = range.first;
    for (uint32_t i = 0; i < periods.count; i++) {
        int64_t until_s = periods.first_s + (i + 1) * periods.length_s;
        periods.jobs[i].first = next;
        while (next < range.end && workload_at(workload, next)->submit_s < until_s)
            next++;
        periods.jobs[i].end = next;
    }
    return periods;
}

void periods_clear(struct periods *periods)
{
    g_clear_pointer(&periods->jobs, g_free);
}

/* One group's means on both sides. */
struct sides {
    struct mean before[JOB_MEAN_COUNT];
    struct mean after[JOB_MEAN_COUNT];
};

/* Of what each period adds to one difference, and of how far each repeat's is from it. */
struct scatter {
    double squares;
    double periods;
    double repeat_sum;
    double repeat_squares;
    double repeats;
};

static void add_jobs(struct sides *sides, struct job_range range, const struct outcomes *before,
                     const struct outcomes *after, struct grouping groups)
{
    for (size_t i = range.first; i < range.end; i++) {
        struct sides *group = &sides[groups.of_job ? groups.of_job[i] : 0];
        means_add(group->before, &before->jobs[i]);
        means_add(group->after, &after->jobs[i]);
    }
}

/* How far a part pulls the mean of the whole. The pulls of all parts add up to 0. */
static double pull(struct mean part, struct mean whole)
{
    return (part.sum - part.count * mean_value(whole)) / whole.count;
}

static void add_period(struct scatter *scatters, const struct sides *part,
                       const struct sides *whole)
{
    for (enum job_mean mean = 0; mean < JOB_MEAN_COUNT; mean++) {
        if (part->before[mean].count + part->after[mean].count == 0)
            continue;
        double net = pull(part->after[mean], whole->after[mean]) -
                     pull(part->before[mean], whole->before[mean]);
        scatters[mean].squares += net * net;
        scatters[mean].periods++;
    }
}

static double difference_of(const struct sides *sides, enum job_mean mean)
{
    return mean_value(sides->after[mean]) - mean_value(sides->before[mean]);
}

static void add_repeat(struct scatter *scatters, const struct sides *repeat,
                       const struct sides *whole)
{
    for (enum job_mean mean = 0; mean < JOB_MEAN_COUNT; mean++) {
        double gap = difference_of(repeat, mean) - difference_of(whole, mean);
        if (isnan(gap))
            continue;
        scatters[mean].repeat_sum += gap;
        scatters[mean].repeat_squares += gap * gap;
        scatters[mean].repeats++;
    }
}

/* The 97.5th percentile of Student's t, to within 0.01, for at least two degrees of freedom. */
static double student_t(double freedom)
{
    return 1.96 + 2.372 / freedom + 2.5 / pow(freedom, 2) + 4.25 / pow(freedom, 3);
}

static const char *verdict(double difference, double margin)
{
    if (difference == 0 && !(margin > 0))
        return "same";
    if (fabs(difference) > margin)
        return difference < 0 ? "better" : "worse";
    return "unclear";
}

/* The two variances add up, with Welch's degrees of freedom. The replay itself is one more repeat,
 * with a gap of 0. */
static double margin_of(struct scatter scatter)
{
    if (scatter.periods < PERIODS_FOR_INTERVAL)
        return NAN;
    double freedom = scatter.periods - 1;
    double variance = scatter.squares * scatter.periods / freedom;
    double spread = scatter.repeat_squares - pow(scatter.repeat_sum, 2) / (scatter.repeats + 1);
    if (spread > 0) {
        double chance = spread / scatter.repeats;
        freedom = pow(variance + chance, 2) /
                  (pow(variance, 2) / freedom + pow(chance, 2) / scatter.repeats);
        variance += chance;
    }
    return student_t(MAX(freedom, 2)) * sqrt(variance);
}

static json_t *describe_change(struct mean before, struct mean after, struct scatter scatter)
{
    double difference = mean_value(after) - mean_value(before);
    double margin = margin_of(scatter);
    /* No mean can fall by more than it is. */
    double low = isnan(margin) ? NAN : MAX(-mean_value(before), difference - margin);
    return json_pack("{so so so ss}", "difference", json_figure(difference), "low",
                     json_figure(low), "high", json_figure(difference + margin), "verdict",
                     verdict(difference, margin));
}

json_t *periods_compare(const struct periods *periods, const struct trial *before,
                        const struct trial *after, struct grouping groups)
{
    g_autofree struct sides *wholes = g_new0(struct sides, groups.count);
    g_autofree struct sides *parts = g_new(struct sides, groups.count);
    g_autofree struct scatter *scatters =
        g_new0(struct scatter, (size_t)groups.count * JOB_MEAN_COUNT);
    for (uint32_t i = 0; i < periods->count; i++)
        add_jobs(wholes, periods->jobs[i], before->outcomes, after->outcomes, groups);
    for (uint32_t i = 0; i < periods->count; i++) {
        memset(parts, 0, groups.count * sizeof *parts);
        add_jobs(parts, periods->jobs[i], before->outcomes, after->outcomes, groups);
        for (size_t group = 0; group < groups.count; group++)
            add_period(&scatters[group * JOB_MEAN_COUNT], &parts[group], &wholes[group]);
    }
    struct job_range all = {periods->jobs[0].first, periods->jobs[periods->count - 1].end};
    for (size_t i = 0; before->repeats[i]; i++) {
        memset(parts, 0, groups.count * sizeof *parts);
        add_jobs(parts, all, before->repeats[i], after->repeats[i], groups);
        for (size_t group = 0; group < groups.count; group++)
            add_repeat(&scatters[group * JOB_MEAN_COUNT], &parts[group], &wholes[group]);
    }
    json_t *rows = json_array();
    for (size_t group = 0; group < groups.count; group++) {
        json_t *row = json_object();
        for (enum job_mean mean = 0; mean < JOB_MEAN_COUNT; mean++) {
            struct scatter scatter = scatters[group * JOB_MEAN_COUNT + mean];
            json_object_set_new(
                row, job_mean_key(mean),
                describe_change(wholes[group].before[mean], wholes[group].after[mean], scatter));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *periods_compare_whole(const struct periods *periods, const struct trial *before,
                              const struct trial *after)
{
    g_autoptr(Json) rows = periods_compare(periods, before, after, (struct grouping){NULL, 1});
    return json_incref(json_array_get(rows, 0));
}

void withhold_verdicts(json_t *result)
{
    const char *given = json_text_at(result, "verdict");
    if (g_strcmp0(given, "better") == 0 || g_strcmp0(given, "worse") == 0)
        json_put_text(result, "verdict", "unclear");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (result, key, value)
        withhold_verdicts(value);
    for (size_t i = 0; i < json_array_size(result); i++)
        withhold_verdicts(json_array_get(result, i));
}

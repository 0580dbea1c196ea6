#include "report/findings.h"

#include "report/figures.h"

#include <math.h>
#include <string.h>

#define say(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))
#define NUMBER(object, key) figure_at(object, key, FIGURE_NUMBER).text
#define DURATION(object, key) figure_at(object, key, FIGURE_DURATION).text
#define PERCENT(part, whole) figure_format((part) / (whole), FIGURE_FRACTION).text

static bool has(const json_t *statistics, const char *key)
{
    return json_number_at(statistics, key) > 0;
}

static const json_t *groups_by(const json_t *statistics, const char *dimension)
{
    return json_object_get(json_object_get(statistics, "by"), dimension);
}

static void say_load(GPtrArray *out, const json_t *stats)
{
    if (has(stats, "utilization"))
        say(out, "These jobs kept %s of the cluster's %s CPUs busy on average.",
            figure_at(stats, "utilization", FIGURE_FRACTION).text, NUMBER(stats, "cpus"));
    else if (has(stats, "mean_cpus_in_use"))
        say(out, "These jobs kept %s CPUs busy on average; the most ever in use was %s.",
            NUMBER(stats, "mean_cpus_in_use"), NUMBER(stats, "peak_cpus"));
}

static void say_waits(GPtrArray *out, const json_t *stats)
{
    if (isnan(json_figure_at(stats, "max_wait_s")))
        return;
    if (!has(stats, "p95_wait_s"))
        say(out, "%s job started at once.", has(stats, "max_wait_s") ? "Nearly every" : "Every");
    else if (!has(stats, "median_wait_s"))
        say(out, "At least half of the jobs started at once, and 95%% within %s.",
            DURATION(stats, "p95_wait_s"));
    else
        say(out, "Half of the jobs started within %s, and 95%% within %s.",
            DURATION(stats, "median_wait_s"), DURATION(stats, "p95_wait_s"));
    if (has(stats, "new_work_jobs") && has(stats, "p95_wait_s"))
        say(out,
            "New work, from an account with nothing running, waited %s on average, against %s for "
            "all jobs.",
            DURATION(stats, "new_work_mean_wait_s"), DURATION(stats, "mean_wait_s"));
}

static void say_concentration(GPtrArray *out, const json_t *stats)
{
    const json_t *users = groups_by(stats, "user");
    double total = json_number_at(stats, "cpu_hours");
    if (json_array_size(users) < 2 || total <= 0)
        return;
    size_t count = 0;
    double used = 0;
    while (used < total / 2 && count < json_array_size(users))
        used += json_number_at(json_array_get(users, count++), "cpu_hours");
    if (count == 1)
        say(out, "One user, %s, took %s of the CPU-hours.", row_name(json_array_get(users, 0)),
            PERCENT(used, total));
    else
        say(out, "%zu of the %s users took %s of the CPU-hours.", count, NUMBER(stats, "users"),
            PERCENT(used, total));
}

static void say_accuracy(GPtrArray *out, const json_t *stats)
{
    double judged = json_number_at(stats, "judged_jobs");
    if (judged == 0)
        return;
    const json_t *classes = json_object_get(stats, "accuracy");
    const json_t *over = json_object_get(classes, "overstayer");
    double early = json_number_at(json_object_get(classes, "no_stayer"), "jobs") +
                   json_number_at(json_object_get(classes, "understayer"), "jobs");
    say(out,
        "%s of jobs had a time limit that fitted; %s ended well short of it, and %s ran into it.",
        figure_at(stats, "normal_fraction", FIGURE_FRACTION).text, PERCENT(early, judged),
        PERCENT(json_number_at(over, "jobs"), judged));
    if (has(stats, "lost_cpu_hours"))
        say(out,
            "Jobs that ran into their limit lost about %s CPU-hours (%s of all), if each had "
            "last saved its work %s before.",
            NUMBER(stats, "lost_cpu_hours"),
            PERCENT(json_number_at(stats, "lost_cpu_hours"), json_number_at(stats, "cpu_hours")),
            DURATION(json_object_get(stats, "options"), "checkpoint_s"));
}

static void say_cost(GPtrArray *out, const json_t *stats)
{
    if (has(stats, "money"))
        say(out, "The work cost %s service units, or %s %s.", NUMBER(stats, "charge"),
            figure_at(stats, "money", FIGURE_MONEY).text, json_text_at(stats, "currency"));
    else if (has(stats, "charge"))
        say(out, "The work cost %s service units.", NUMBER(stats, "charge"));
}

GPtrArray *findings_of(const json_t *statistics)
{
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    say_load(out, statistics);
    say_waits(out, statistics);
    say_concentration(out, statistics);
    say_accuracy(out, statistics);
    say_cost(out, statistics);
    if (!has(statistics, "jobs"))
        say(out, "No job fits this period and these filters.");
    return out;
}

static const char *left_out_without(const char *column)
{
    static const char *const losses[][2] = {
        {"submit", "submission times, so waits, slowdowns, arrivals and the queue are"},
        {"start", "start times, so waits and use over time are"},
        {"runtime", "run times, so durations and CPU-hours are"},
        {"cpus", "CPU counts, so job sizes and CPU-hours are"},
        {"time_limit", "time limits, so accuracy and lost work are"},
        {"eligible", "eligibility times, so waits from eligibility are"},
        {"tag", "software tags (see --tag-pattern), so use by software is"},
        {"gpus", "GPU counts, so GPU-hours are"},
        {"user", "users, so figures by user are"},
        {"account", "accounts, so figures by account are"},
        {"partition", "partitions, so figures by partition are"},
        {"qos", "QOS, so figures by QOS are"},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(losses) && strcmp(losses[i][0], column) != 0)
        i++;
    return losses[i][1];
}

GPtrArray *caveats_of(const json_t *statistics)
{
    static const char *const counts[][2] = {
        {"malformed", "Rows that could not be read, and are left out"},
        {"duplicates", "Rows that repeated a run, which counts once"},
        {"never_ran", "Jobs that never ran, and count only as jobs and in the queue"},
        {"unfinished", "Unfinished jobs, whose hours so far count, but not their accuracy"},
    };
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (has(statistics, counts[i][0]))
            say(out, "%s: %s.", counts[i][1], NUMBER(statistics, counts[i][0]));
    const json_t *missing = json_object_get(statistics, "missing");
    for (size_t i = 0; has(statistics, "jobs") && i < json_array_size(missing); i++)
        say(out, "The input has no %s left out.",
            left_out_without(json_string_value(json_array_get(missing, i))));
    if (!has(statistics, "cpus") && has(statistics, "mean_cpus_in_use"))
        say(out, "The cluster's size is unknown, so utilization is left out; give --cpus.");
    return out;
}

char *scope_of(const json_t *statistics, GTimeZone *zone)
{
    g_autofree char *first =
        column_cell(&(struct column){"first", .kind = FIGURE_DATE}, statistics, zone);
    g_autofree char *last =
        column_cell(&(struct column){"last", .kind = FIGURE_DATE}, statistics, zone);
    GString *scope = g_string_new(isnan(json_figure_at(statistics, "first")) ? "No dates" : first);
    if (strcmp(first, last) != 0)
        g_string_append_printf(scope, " to %s", last);
    json_t *filters = json_object_get(json_object_get(statistics, "options"), "filters");
    for (void *at = json_object_iter(filters); at; at = json_object_iter_next(filters, at))
        g_string_append_printf(scope, " · %s %s", json_object_iter_key(at),
                               json_string_value(json_object_iter_value(at)));
    return g_string_free(scope, false);
}

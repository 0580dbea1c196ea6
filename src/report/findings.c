#include "report/findings.h"

#include "analysis/held.h"
#include "report/waits.h"

#include <math.h>
#include <string.h>

#define NUMBER(object, key) figure_at(object, key, FIGURE_NUMBER).text
#define DURATION(object, key) figure_at(object, key, FIGURE_DURATION).text
#define FRACTION(object, key) figure_at(object, key, FIGURE_FRACTION).text
/* Any less is shown as 100%. */
#define OVERFULL 1.0005
#define PERCENT(part, whole) figure_format((part) / (whole), FIGURE_FRACTION).text

static bool has(const json_t *statistics, const char *key)
{
    return json_number_at(statistics, key) > 0;
}

static const json_t *groups_by(const json_t *statistics, const char *dimension)
{
    return json_object_get(json_object_get(statistics, "by"), dimension);
}

static bool is_filtered(const json_t *statistics)
{
    return json_object_size(json_object_get(json_object_get(statistics, "options"), "filters")) > 0;
}

/* Returns `a`, `a and b`, or `a, b and c`, and frees the parts. */
static char *listed(GPtrArray *parts)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        if (i > 0)
            g_string_append(list, i + 1 < parts->len ? ", " : " and ");
        g_string_append(list, parts->pdata[i]);
    }
    g_ptr_array_unref(parts);
    return g_string_free(list, false);
}

static const char *const held_nouns[] = {"CPUs", "memory", "GPUs"};

const char *held_noun(const char *name)
{
    enum held held = 0;
    while (held + 1 < HELD_COUNT && strcmp(name, held_keys[held].name) != 0)
        held++;
    return held_nouns[held];
}

static void say_utilization(GPtrArray *out, const json_t *stats)
{
    static const char *const units[] = {"CPUs", "GiB of memory", "GPUs"};
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (!isnan(json_figure_at(stats, held_keys[held].utilization)))
            say(parts, "%s of %s %s %s", FRACTION(stats, held_keys[held].utilization),
                parts->len ? "its" : "the cluster's", NUMBER(stats, held_keys[held].capacity),
                units[held]);
    g_autofree char *list = listed(parts);
    say(out, "On average these jobs held %s.", list);
    for (enum held held = 0; held < HELD_COUNT; held++) {
        if (json_number_at(stats, held_keys[held].utilization) > OVERFULL)
            say(out,
                "That is more %s than the cluster is said to have. It was larger then, or jobs "
                "shared what they held, or the input is of several clusters.",
                held_nouns[held]);
    }
}

static void say_load(GPtrArray *out, const json_t *stats)
{
    if (has(stats, "utilization"))
        say_utilization(out, stats);
    else if (has(stats, "mean_cpus_in_use"))
        say(out, "These jobs held %s CPUs on average, and at most %s at once.",
            NUMBER(stats, "mean_cpus_in_use"), NUMBER(stats, "peak_cpus"));
}

static void say_bottleneck(GPtrArray *out, const json_t *stats)
{
    const char *name = json_text_at(stats, "bottleneck");
    g_autoptr(Json) causes = cause_rows(json_object_get(stats, "causes"));
    const json_t *largest = json_array_get(causes, 0);
    if (json_text_at(stats, "bottleneck_node_type"))
        say(out,
            "The bottleneck is a type of node, above all “%s”: for %s of the waiting, only others "
            "had room.",
            json_text_at(stats, "bottleneck_node_type"), FRACTION(stats, "bottleneck_share"));
    else if (has(stats, "bottleneck_share"))
        say(out, "The bottleneck is the %s, with %s of the waiting.",
            g_str_equal(name, wait_cause_name(WAIT_NODE_TYPE)) ? "type of node" : held_noun(name),
            FRACTION(stats, "bottleneck_share"));
    else if (name)
        say(out, "The likely bottleneck is the %s, of which they held the largest share.",
            held_noun(name));
    else if (largest)
        say(out, "No resource is the bottleneck.");
    if (json_number_at(largest, "share") > json_number_at(stats, "bottleneck_share"))
        say(out, "The largest cause of waiting, at %s: %s.", FRACTION(largest, "share"),
            json_text_at(largest, "meaning"));
}

static void say_waits(GPtrArray *out, const json_t *stats)
{
    if (isnan(json_figure_at(stats, "max_wait_s")))
        return;
    const char *jobs = has(stats, "waiting") ? "jobs that have started" : "jobs";
    if (!has(stats, "p95_wait_s"))
        say(out, "%s the %s had no wait.", has(stats, "max_wait_s") ? "Nearly all" : "All", jobs);
    else if (!has(stats, "median_wait_s"))
        say(out, "At least half of the %s had no wait, and 95%% waited at most %s.", jobs,
            DURATION(stats, "p95_wait_s"));
    else
        say(out, "Half of the %s waited at most %s, and 95%% at most %s.", jobs,
            DURATION(stats, "median_wait_s"), DURATION(stats, "p95_wait_s"));
    if (has(stats, "new_work_jobs") && has(stats, "p95_wait_s"))
        say(out,
            "New work, from an account with nothing running, waited %s on average, against %s for "
            "%s.",
            DURATION(stats, "new_work_mean_wait_s"), DURATION(stats, "mean_wait_s"),
            is_filtered(stats) ? "these jobs together" : "all jobs");
}

static void say_queue(GPtrArray *out, const json_t *stats)
{
    if (json_integer_at(stats, "waiting") == 1)
        say(out, "One job is still waiting, for %s so far.", DURATION(stats, "longest_waiting_s"));
    else if (has(stats, "waiting"))
        say(out, "%s jobs are still waiting, the oldest for %s so far.", NUMBER(stats, "waiting"),
            DURATION(stats, "longest_waiting_s"));
}

/* `12.50 EUR`, else `625 service units`. Free with g_free. */
static char *cost_text(const json_t *stats, const char *charge_key, const char *money_key)
{
    const char *currency = json_text_at(stats, "currency");
    return currency ? g_strdup_printf(
                          "%s %s", figure_at(stats, money_key, money_kind(currency)).text, currency)
                    : g_strdup_printf("%s service units", NUMBER(stats, charge_key));
}

static void say_efficiency(GPtrArray *out, const json_t *stats)
{
    static const char *const hours[] = {"CPU-hours", "GiB-hours", "GPU-hours"};
    const json_t *fractions = json_object_get(stats, "efficiency");
    GPtrArray *used = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *idle = g_ptr_array_new_with_free_func(g_free);
    for (enum held held = 0; held < HELD_COUNT; held++) {
        if (isnan(json_figure_at(fractions, held_keys[held].name)))
            continue;
        say(used, "%s of the %s", FRACTION(fractions, held_keys[held].name), held_nouns[held]);
        say(idle, "%s %s", NUMBER(stats, held_keys[held].idle_hours), hours[held]);
    }
    g_autofree char *used_list = listed(used);
    g_autofree char *idle_list = listed(idle);
    if (*used_list)
        say(out, "Jobs used %s that they held, which left %s idle.", used_list, idle_list);
    if (!has(stats, "idle_charge"))
        return;
    g_autofree char *idle_cost = cost_text(stats, "idle_charge", "idle_money");
    g_autofree char *saving = cost_text(stats, "saved_charge", "saved_money");
    say(out, "What was idle cost %s. Requests that fitted would have saved %s.", idle_cost, saving);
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
    g_autofree char *cost = cost_text(stats, "charge", "money");
    if (has(stats, "money"))
        say(out, "The work cost %s service units, or %s.", NUMBER(stats, "charge"), cost);
    else if (has(stats, "charge"))
        say(out, "The work cost %s.", cost);
    if (has(stats, "energy_kwh"))
        say(out, "The jobs whose energy was measured took %s kWh.", NUMBER(stats, "energy_kwh"));
}

GPtrArray *findings_of(const json_t *statistics)
{
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    say_load(out, statistics);
    say_waits(out, statistics);
    say_queue(out, statistics);
    say_bottleneck(out, statistics);
    say_cost(out, statistics);
    say_efficiency(out, statistics);
    say_concentration(out, statistics);
    say_accuracy(out, statistics);
    if (!has(statistics, "jobs") && !has(statistics, "cpu_hours"))
        say(out, "No job fits this period and these filters.");
    if (out->len == 0)
        say(out, "Jobs: %s. The input tells too little of them for more to be said.",
            NUMBER(statistics, "jobs"));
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
        {"memory", "memory sizes, so use of memory is"},
        {"use", "CPU time or peak memory (sacct has them without -X), so efficiency is"},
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

static char *time_at(const json_t *figures, const char *key, enum figure_kind kind, GTimeZone *zone)
{
    return column_cell(&(struct column){key, .kind = kind}, figures, zone);
}

static void say_coverage(GPtrArray *out, const json_t *stats, GTimeZone *zone)
{
    g_autofree char *first = time_at(stats, "first", FIGURE_TIME, zone);
    g_autofree char *last = time_at(stats, "last", FIGURE_TIME, zone);
    if (json_integer_at(stats, "earliest") < json_integer_at(stats, "first"))
        say(out,
            "The input seems to begin at %s: of the time before, it has only jobs that lasted "
            "until then. Their hours count, but use over time is measured from then. --from "
            "chooses another start.",
            first);
    if (json_integer_at(stats, "latest") > json_integer_at(stats, "last"))
        say(out,
            "No job was submitted after %s, so use over time is measured until then. --until "
            "chooses another end.",
            last);
}

void add_input_caveats(GPtrArray *sentences, const json_t *figures)
{
    static const char *const counts[][2] = {
        {"malformed", "Rows that could not be read, and are left out"},
        {"duplicates", "Rows that repeated a run, which counts once"},
        {"unbilled_runs", "Runs with no recorded billing, which are taken to be free"},
        {"unpriced_runs",
         "Runs that ended while there was no price, and cost no money without --price"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (has(figures, counts[i][0]))
            say(sentences, "%s: %s.", counts[i][1], NUMBER(figures, counts[i][0]));
    const char *costs = json_text_at(figures, "costs");
    if (g_strcmp0(costs, "recorded") == 0)
        say(sentences, "Costs are by the billing that the input records.");
    if (g_strcmp0(costs, "cpus") == 0)
        say(sentences, "The input records no billing, so a CPU-hour costs one service unit.");
}

GPtrArray *caveats_of(const json_t *statistics, GTimeZone *zone)
{
    static const char *const counts[][2] = {
        {"never_ran", "Jobs that never ran, and count only as jobs and in the queue"},
        {"unfinished", "Unfinished jobs, whose hours so far count, but not their accuracy"},
    };
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    say_coverage(out, statistics, zone);
    add_input_caveats(out, statistics);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (has(statistics, counts[i][0]))
            say(out, "%s: %s.", counts[i][1], NUMBER(statistics, counts[i][0]));
    if (has(statistics, "measured_runs") &&
        json_number_at(statistics, "measured_runs") < json_number_at(statistics, "runs"))
        say(out, "Efficiency is of the runs whose use was measured: %s of %s.",
            NUMBER(statistics, "measured_runs"), NUMBER(statistics, "runs"));
    if (json_flag_at(statistics, "causes_left_out"))
        say(out, "For so many jobs it takes longer to tell why they waited; ask with --causes.");
    const json_t *missing = json_object_get(statistics, "missing");
    for (size_t i = 0; has(statistics, "jobs") && i < json_array_size(missing); i++)
        say(out, "The input has no %s left out.",
            left_out_without(json_string_value(json_array_get(missing, i))));
    if (!has(statistics, "cpus") && has(statistics, "mean_cpus_in_use"))
        say(out,
            "The cluster's size is unknown, so utilization is left out; give --cpus or --policy.");
    return out;
}

char *input_of(const json_t *figures)
{
    const json_t *paths = json_object_get(figures, "input");
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        say(names, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    }
    if (names->len == 0)
        say(names, "the scheduler's history");
    return listed(names);
}

/* `Europe/Oslo`. The system's zone may be known only by its file. */
static const char *zone_name(GTimeZone *zone)
{
    const char *name = g_time_zone_get_identifier(zone);
    const char *inner = strstr(name, "zoneinfo/");
    return inner ? inner + strlen("zoneinfo/") : name;
}

char *source_of(const json_t *figures, GTimeZone *zone)
{
    GString *source = g_string_new(NULL);
    json_t *filters = json_object_get(json_object_get(figures, "options"), "filters");
    for (void *at = json_object_iter(filters); at; at = json_object_iter_next(filters, at))
        g_string_append_printf(source, "%s %s · ", json_object_iter_key(at),
                               json_string_value(json_object_iter_value(at)));
    g_autofree char *input = input_of(figures);
    g_string_append_printf(source, "from %s", input);
    if (json_text_at(figures, "policy"))
        g_string_append_printf(source, " under %s", json_text_at(figures, "policy"));
    g_string_append_printf(source, " · times in %s", zone_name(zone));
    return g_string_free(source, false);
}

char *scope_of(const json_t *statistics, GTimeZone *zone)
{
    g_autofree char *source = source_of(statistics, zone);
    if (isnan(json_figure_at(statistics, "first")))
        return g_strconcat("No dates · ", source, NULL);
    /* A period that ends at midnight has nothing of the day that begins then. */
    json_int_t first_s = json_integer_at(statistics, "first");
    g_autoptr(Json) days =
        json_pack("{sI sI}", "first", first_s, "last",
                  MAX(first_s, (json_int_t)json_integer_at(statistics, "last") - 1));
    g_autofree char *first = time_at(days, "first", FIGURE_DATE, zone);
    g_autofree char *last = time_at(days, "last", FIGURE_DATE, zone);
    return strcmp(first, last) == 0 ? g_strdup_printf("%s · %s", first, source)
                                    : g_strdup_printf("%s to %s · %s", first, last, source);
}

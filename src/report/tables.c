#include "report/tables.h"

/* `User`, `QOS`. */
static const char *dimension_heading(enum dimension by)
{
    static const char *const headings[] = {"User",     "Account", "Partition", "QOS",
                                           "Software", "Month",   "Year"};
    return headings[by];
}

const char *accuracy_heading(enum accuracy_class class)
{
    static const char *const headings[] = {"No-stayer", "Understayer", "Normal", "Overstayer"};
    return headings[class];
}

struct group_columns usage_columns(enum dimension by)
{
    return (struct group_columns){{
        {"name", dimension_heading(by), FIGURE_TEXT},
        {"jobs", "Jobs"},
        {"cpu_hours", "CPU-hours"},
        {"gpu_hours", "GPU-hours", .is_optional = true},
        {"normal_fraction", "Normal jobs", FIGURE_FRACTION},
        {"lost_cpu_hours", "Lost CPU-hours", .is_optional = true},
        {"charge", "Units"},
        {"money", "Money", FIGURE_MONEY},
    }};
}

struct group_columns wait_columns(enum dimension by)
{
    return (struct group_columns){{
        {"name", dimension_heading(by), FIGURE_TEXT},
        {"min_wait_s", "Min wait", FIGURE_DURATION},
        {"mean_wait_s", "Mean", FIGURE_DURATION},
        {"p95_wait_s", "P95", FIGURE_DURATION},
        {"max_wait_s", "Max", FIGURE_DURATION},
        {"min_eligible_wait_s", "Min once eligible", FIGURE_DURATION},
        {"mean_eligible_wait_s", "Mean", FIGURE_DURATION},
        {"p95_eligible_wait_s", "P95", FIGURE_DURATION},
        {"max_eligible_wait_s", "Max", FIGURE_DURATION},
    }};
}

const struct column class_columns[] = {
    {"name", "Class", FIGURE_TEXT},         {"jobs", "Jobs"},
    {"fraction", "Share", FIGURE_FRACTION}, {"cpu_hours", "CPU-hours"},
    {"meaning", "Meaning", FIGURE_TEXT},    {0},
};

const struct column leader_columns[] = {
    {"name", "User", FIGURE_TEXT},
    {"jobs", "Jobs"},
    {"normal_fraction", "Normal jobs", FIGURE_FRACTION},
    {0},
};

const struct column chain_columns[] = {
    {"user", "User", FIGURE_TEXT},
    {"name", "Job name", FIGURE_TEXT},
    {"jobs", "Jobs"},
    {"cpus", "CPUs"},
    {"first", "From", FIGURE_DATE},
    {"last", "Until", FIGURE_DATE},
    {"lost_cpu_hours", "Lost CPU-hours"},
    {0},
};

const struct column advice_columns[] = {
    {"name", "Job name", FIGURE_TEXT},
    {"jobs", "Jobs"},
    {"overstayers", "Hit the limit"},
    {"median_runtime_s", "Median run", FIGURE_DURATION},
    {"p95_runtime_s", "P95 run", FIGURE_DURATION},
    {"time_limit_s", "Asked for", FIGURE_DURATION},
    {"suggested_limit_s", "Better limit", FIGURE_DURATION},
    {0},
};

const struct distribution_kind distribution_kinds[] = {
    {"duration_s", "Duration", "Run time", FIGURE_DURATION},
    {"cpus", "CPUs", "CPUs of a job", FIGURE_NUMBER},
    {"cpu_hours", "CPU-hours", "CPU-hours of a job", FIGURE_NUMBER},
    {"interarrival_s", "Inter-arrival time", "Time since the last submission", FIGURE_DURATION},
    {"wait_s", "Wait", "Wait from submission", FIGURE_DURATION},
    {"slowdown", "Slowdown", "(Wait + run time) / run time", FIGURE_NUMBER},
    {"bounded_slowdown", "Bounded slowdown", "Slowdown, with runs of at least 10s", FIGURE_NUMBER},
    {"accuracy", "Accuracy", "Run time / time limit", FIGURE_FRACTION},
    {0},
};

static json_t *class_meaning(const json_t *options, enum accuracy_class class)
{
    struct number_text share = figure_at(options, "understay_below", FIGURE_FRACTION);
    switch (class) {
    case ACCURACY_NO_STAYER:
        return json_sprintf("over within %s, of %s or more",
                            figure_at(options, "no_stay_runtime_s", FIGURE_DURATION).text,
                            figure_at(options, "no_stay_limit_s", FIGURE_DURATION).text);
    case ACCURACY_UNDERSTAYER:
        return json_sprintf("used under %s of its limit", share.text);
    case ACCURACY_NORMAL:
        return json_sprintf("used %s or more, and ended in time", share.text);
    default:
        return json_string("ran into its limit");
    }
}

json_t *class_rows(const json_t *statistics)
{
    json_t *rows = json_array();
    double judged = json_number_at(statistics, "judged_jobs");
    json_t *classes = json_object_get(statistics, "accuracy");
    for (enum accuracy_class class = 0; judged > 0 && class < ACCURACY_CLASS_COUNT; class ++) {
        json_t *row = json_copy(json_object_get(classes, accuracy_class_name(class)));
        json_put_text(row, "name", accuracy_heading(class));
        json_put_figure(row, "fraction", json_number_at(row, "jobs") / judged);
        json_object_set_new(row, "meaning",
                            class_meaning(json_object_get(statistics, "options"), class));
        json_array_append_new(rows, row);
    }
    return rows;
}

const json_t *group_rows(const json_t *statistics, enum dimension by)
{
    return json_object_get(json_object_get(statistics, "by"), dimension_name(by));
}

struct group_columns all_columns(enum dimension by)
{
    struct group_columns columns = usage_columns(by);
    struct group_columns waits = wait_columns(by);
    struct column *next = columns.list;
    while (next->key)
        next++;
    for (const struct column *wait = waits.list + 1; wait->key; wait++)
        *next++ = *wait;
    return columns;
}

bool is_worth_showing(const json_t *statistics, enum dimension by)
{
    const json_t *rows = group_rows(statistics, by);
    if (by == BY_ACCOUNT)
        return !json_equal(rows, group_rows(statistics, BY_USER));
    return by < FILTER_COUNT || (by == BY_YEAR && json_array_size(rows) > 1);
}

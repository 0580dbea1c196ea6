#include "report/tables.h"

#include "analysis/statistics.h"
#include "report/waits.h"

const char *dimension_heading(enum dimension by)
{
    static const char *const headings[] = {"User",     "Account",   "Partition", "QOS",
                                           "Software", "Node type", "GPU type",  "CPUs",
                                           "Month",    "Year",      "Job"};
    return headings[by];
}

const char *accuracy_heading(enum accuracy_class class)
{
    static const char *const headings[] = {"No-stayer", "Understayer", "Normal", "Overstayer"};
    return headings[class];
}

/* Adds a list that ends in a zeroed one. */
static void append_columns(struct group_columns *columns, const struct column *more)
{
    struct column *next = columns->list;
    while (next->key)
        next++;
    for (; more->key; more++) {
        g_assert(next + 1 < columns->list + GROUP_COLUMNS_MAX);
        *next++ = *more;
    }
}

#define APPEND(columns, ...) append_columns(columns, (const struct column[]){__VA_ARGS__, {0}})

static struct group_columns name_columns(struct grouping_view view)
{
    if (view.across == DIMENSION_COUNT)
        return (struct group_columns){{{"name", dimension_heading(view.by), FIGURE_TEXT}}};
    return (struct group_columns){{
        {dimension_name(view.by), dimension_heading(view.by), FIGURE_TEXT},
        {dimension_name(view.across), dimension_heading(view.across), FIGURE_TEXT},
    }};
}

/* In money if there is a price, else in units. */
static struct column cost_column(const json_t *statistics, const char *charge_key,
                                 const char *money_key, const char *heading)
{
    const char *currency = json_text_at(statistics, "currency");
    return currency ? (struct column){money_key, heading, money_kind(currency)}
                    : (struct column){charge_key, heading};
}

static struct column saving_column(const json_t *statistics)
{
    return cost_column(statistics, "saved_charge", "saved_money", "Could save");
}

struct group_columns usage_columns(struct grouping_view view)
{
    struct group_columns columns = name_columns(view);
    const char *currency = json_text_at(view.statistics, "currency");
    APPEND(&columns, {"cpu_hours", "CPU-hours"}, {"gpu_hours", "GPU-hours", .is_optional = true},
           {"memory_gib_hours", "GiB-hours", .is_optional = true}, {"jobs", "Jobs"},
           {"charge", "Units"}, {"money", currency, money_kind(currency)});
    if (dimension_is_time(view.by) && view.across == DIMENSION_COUNT)
        APPEND(&columns, {"utilization", "CPUs held", FIGURE_FRACTION},
               {"memory_utilization", "Memory held", FIGURE_FRACTION},
               {"gpu_utilization", "GPUs held", FIGURE_FRACTION});
    APPEND(&columns, {"parent", "Part of", FIGURE_TEXT, true});
    return columns;
}

struct group_columns wait_columns(struct grouping_view view)
{
    struct group_columns columns = name_columns(view);
    APPEND(&columns, {"mean_wait_s", "Mean wait", FIGURE_DURATION},
           {"median_wait_s", "Median", FIGURE_DURATION}, {"p95_wait_s", "P95", FIGURE_DURATION},
           {"max_wait_s", "Longest", FIGURE_DURATION},
           {"mean_eligible_wait_s", "Mean once eligible", FIGURE_DURATION},
           {"waiting", "Still waiting", .is_optional = true},
           {"normal_fraction", "Limit fitted", FIGURE_FRACTION},
           {"lost_cpu_hours", "Lost CPU-hours", .is_optional = true});
    return columns;
}

struct group_columns cause_columns_for(struct grouping_view view)
{
    struct group_columns columns = name_columns(view);
    APPEND(&columns, {"mean_wait_s", "Mean wait", FIGURE_DURATION});
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        APPEND(&columns, {wait_cause_name(cause), cause_heading(cause), FIGURE_FRACTION, true});
    return columns;
}

struct group_columns all_columns(struct grouping_view view)
{
    struct group_columns columns = usage_columns(view);
    struct group_columns waits = wait_columns(view);
    append_columns(&columns, waits.list + (view.across == DIMENSION_COUNT ? 1 : 2));
    return columns;
}

static void append_fractions(struct group_columns *columns)
{
    APPEND(columns, {"efficiency.cpu", "CPU used", FIGURE_FRACTION},
           {"efficiency.memory", "Memory used", FIGURE_FRACTION},
           {"efficiency.gpu", "GPU used", FIGURE_FRACTION});
}

static void append_requests(struct group_columns *columns)
{
    APPEND(columns, {"cpus", "CPUs"}, {"sufficient_cpus", "CPUs needed"},
           {"memory_mib", "Memory", FIGURE_SIZE, true},
           {"sufficient_memory_mib", "Memory needed", FIGURE_SIZE},
           {"gpus", "GPUs", .is_optional = true}, {"sufficient_gpus", "GPUs needed"});
}

struct group_columns efficiency_columns(struct grouping_view view)
{
    struct group_columns columns = name_columns(view);
    APPEND(&columns, saving_column(view.statistics));
    append_fractions(&columns);
    if (view.by == BY_JOB || view.across == BY_JOB)
        append_requests(&columns);
    APPEND(&columns, {"idle_cpu_hours", "Idle CPU-hours"}, {"idle_gpu_hours", "Idle GPU-hours"},
           {"idle_memory_gib_hours", "Idle GiB-hours"},
           cost_column(view.statistics, "idle_charge", "idle_money", "Idle cost"),
           {"energy_kwh", "kWh"}, {"parent", "Part of", FIGURE_TEXT, true});
    return columns;
}

struct group_columns wasteful_job_columns(const json_t *statistics)
{
    struct group_columns columns = name_columns(view_by(statistics, BY_JOB));
    APPEND(&columns, saving_column(statistics), {"user", "User", FIGURE_TEXT});
    append_fractions(&columns);
    append_requests(&columns);
    return columns;
}

struct group_columns request_advice_columns(const json_t *statistics)
{
    struct group_columns columns = {{{"name", "Job name", FIGURE_TEXT}}};
    APPEND(&columns, saving_column(statistics), {"user", "User", FIGURE_TEXT}, {"jobs", "Jobs"});
    append_requests(&columns);
    return columns;
}

static int compare_savings(const void *a, const void *b, void *statistics)
{
    return saving_ranks_compare(saving_rank_of(*(json_t *const *)a, statistics),
                                saving_rank_of(*(json_t *const *)b, statistics));
}

json_t *efficiency_rows(struct grouping_view view)
{
    const json_t *all = view_rows(view);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *row = json_array_get(all, i);
        bool is_measured = json_object_get(row, "energy_kwh");
        for (enum held held = 0; held < HELD_COUNT; held++)
            is_measured |= json_object_get(row, held_keys[held].idle_hours) != NULL;
        if (is_measured)
            json_array_append(rows, row);
    }
    if (view.across == DIMENSION_COUNT && !dimension_has_order(view.by))
        json_sort_with_data(rows, compare_savings, (void *)view.statistics);
    return rows;
}

const struct column class_columns[] = {
    {"name", "Class", FIGURE_TEXT},         {"jobs", "Jobs"},
    {"fraction", "Share", FIGURE_FRACTION}, {"cpu_hours", "CPU-hours"},
    {"meaning", "Meaning", FIGURE_TEXT},    {0},
};

const struct column leader_columns[] = {
    {"name", "User", FIGURE_TEXT},
    {"jobs", "Jobs"},
    {"normal_fraction", "Limit fitted", FIGURE_FRACTION},
    {0},
};

const struct column chain_columns[] = {
    {"user", "User", FIGURE_TEXT},
    {"lost_cpu_hours", "Lost CPU-hours"},
    {"name", "Job name", FIGURE_TEXT},
    {"jobs", "Jobs"},
    {"cpus", "CPUs"},
    {"first", "From", FIGURE_DATE},
    {"last", "Until", FIGURE_DATE},
    {0},
};

const struct column advice_columns[] = {
    {"name", "Job name", FIGURE_TEXT},
    {"suggested_limit_s", "Better limit", FIGURE_DURATION},
    {"time_limit_s", "Asked for", FIGURE_DURATION},
    {"jobs", "Jobs"},
    {"overstayers", "Hit the limit"},
    {"median_runtime_s", "Median run", FIGURE_DURATION},
    {"p95_runtime_s", "P95 run", FIGURE_DURATION},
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

const json_t *view_rows(struct grouping_view view)
{
    if (view.across == DIMENSION_COUNT)
        return group_rows(view.statistics, view.by);
    return json_object_get(json_object_get(view.statistics, "by"),
                           crossed_name((enum dimension[]){view.by, view.across}).text);
}

bool is_worth_showing(const json_t *statistics, enum dimension by)
{
    const json_t *rows = group_rows(statistics, by);
    if (by == BY_ACCOUNT && json_equal(rows, group_rows(statistics, BY_USER)))
        return false;
    if (by == BY_YEAR || by == BY_MONTH || by == BY_SIZE || by == BY_NODE_TYPE)
        return json_array_size(rows) > 1;
    return json_array_size(rows) > 1 || json_text_at(json_array_get(rows, 0), "name");
}

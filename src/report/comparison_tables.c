#include "report/comparison.h"

#include "report/calibration.h"

#include <math.h>
#include <string.h>

size_t policy_count(const json_t *comparison)
{
    return json_array_size(json_object_get(comparison, "policies"));
}

const json_t *policy_at(const json_t *holder, size_t policy)
{
    return json_array_get(json_object_get(holder, "policies"), policy);
}

const char *policy_name(const json_t *comparison, size_t policy)
{
    return row_name(policy_at(comparison, policy));
}

const struct column policy_wait_columns[] = {
    {"name", "Policy", FIGURE_TEXT},
    {"mean_wait_s", "Mean wait", FIGURE_DURATION},
    {"median_wait_s", "Median", FIGURE_DURATION},
    {"p95_wait_s", "P95", FIGURE_DURATION},
    {"max_wait_s", "Longest", FIGURE_DURATION},
    {"max_first_in_line_wait_s", "First in line", FIGURE_DURATION},
    {"new_work_mean_wait_s", "New work's wait", FIGURE_DURATION},
    {"mean_bounded_slowdown", "Slowdown"},
    {0},
};

const struct column policy_service_columns[] = {
    {"name", "Policy", FIGURE_TEXT},
    {"cpus", "CPUs"},
    {"unfinished", "Jobs not run", .is_optional = true},
    {"utilization", "Utilization", FIGURE_FRACTION},
    {"near_misses", "Near misses"},
    {"preemptions", "Preemptions", .is_optional = true},
    {"fairness", "Fairness"},
    {"charge", "Cost in units"},
    {"price", "In money", FIGURE_TEXT, true},
    {0},
};

/* A summary has zeros where no job ran, which would pass for the best result. */
static void forget_waits(json_t *row)
{
    for (const struct column *column = policy_wait_columns + 1; column->key; column++)
        json_object_del(row, column->key);
}

json_t *policy_rows(const json_t *comparison)
{
    json_t *rows = json_array();
    json_t *recorded = json_object_get(comparison, "recorded");
    if (json_is_object(recorded)) {
        json_t *row = json_copy(recorded);
        json_put_text(row, "name", "(recorded)");
        json_object_del(row, "unfinished");
        json_array_append_new(rows, row);
    }
    for (size_t policy = 0; policy < policy_count(comparison); policy++) {
        json_t *row = json_copy((json_t *)policy_at(comparison, policy));
        const char *currency = json_text_at(row, "currency");
        if (currency)
            json_object_set_new(
                row, "price",
                json_sprintf("%s %s", currency, figure_at(row, "money", FIGURE_MONEY).text));
        if (json_integer_at(row, "finished") == 0)
            forget_waits(row);
        json_array_append_new(rows, row);
    }
    return rows;
}

const struct column change_columns[] = {
    {"name", "Policy", FIGURE_TEXT},     {"measure", "Mean", FIGURE_TEXT},
    {"change", "Change", FIGURE_CHANGE}, {"range", "95% interval", FIGURE_TEXT, true},
    {"verdict", "Verdict", FIGURE_TEXT}, {0},
};

void put_relative_change(json_t *row, const json_t *change, double base)
{
    json_put_figure(row, "change", json_figure_at(change, "difference") / base);
    double low = json_figure_at(change, "low") / base;
    double high = json_figure_at(change, "high") / base;
    if (isfinite(low) && isfinite(high))
        json_object_set_new(row, "range",
                            json_sprintf("%s to %s", figure_format(low, FIGURE_CHANGE).text,
                                         figure_format(high, FIGURE_CHANGE).text));
    json_put_text(row, "verdict", json_text_at(change, "verdict"));
}

void add_change_rows(json_t *rows, const char *name, const json_t *before, const json_t *change)
{
    static const char *const measures[] = {"wait", "slowdown", "new work's wait"};
    for (enum job_mean mean = 0; mean < JOB_MEAN_COUNT; mean++) {
        const char *key = job_mean_key(mean);
        json_t *row = json_pack("{so ss}", "name", json_text(name), "measure", measures[mean]);
        put_relative_change(row, json_object_get(change, key), json_figure_at(before, key));
        json_array_append_new(rows, row);
    }
}

json_t *change_rows(const json_t *comparison)
{
    json_t *rows = json_array();
    for (size_t challenger = 1; challenger < policy_count(comparison); challenger++)
        add_change_rows(rows, policy_name(comparison, challenger), policy_at(comparison, 0),
                        json_object_get(policy_at(comparison, challenger), "change"));
    return rows;
}

char *interval_note(const json_t *holder)
{
    int64_t repeats = json_integer_at(holder, "repeats");
    g_autofree char *repeated = repeats
                                    ? g_strdup_printf(" and %d more replay%s with moved arrivals",
                                                      (int)repeats, repeats == 1 ? "" : "s")
                                    : g_strdup("");
    return g_strdup_printf(
        "Intervals are at 95%%, across periods of %s%s. A change is unclear if its "
        "interval holds 0, or its jobs fall in fewer than three periods.",
        figure_at(holder, "period_s", FIGURE_DURATION).text, repeated);
}

const json_t *groups_in(const json_t *comparison, enum group_kind kind)
{
    return json_object_get(json_object_get(comparison, "by"), group_kind_name(kind));
}

bool groups_are_telling(const json_t *comparison, enum group_kind kind)
{
    const json_t *groups = groups_in(comparison, kind);
    return json_array_size(groups) > 1 &&
           (kind != GROUP_ACCOUNT || !json_equal(groups, groups_in(comparison, GROUP_USER)));
}

struct group_columns winner_columns(enum group_kind kind)
{
    static const char *const headings[] = {"User", "Account", "QOS", "Partition", "CPUs"};
    return (struct group_columns){{
        {"name", headings[kind], FIGURE_TEXT},
        {"change", "Change", FIGURE_CHANGE},
        {"range", "95% interval", FIGURE_TEXT, true},
        {"verdict", "Verdict", FIGURE_TEXT},
        {"jobs", "Jobs"},
        {"more_unfinished", "More not run", .is_optional = true},
        {"recorded_s", "Recorded", FIGURE_DURATION},
        {"before_s", "Wait before", FIGURE_DURATION},
        {"after_s", "After", FIGURE_DURATION},
        {"share_before", "Cost share", FIGURE_FRACTION},
        {"share_after", "Share after", FIGURE_FRACTION},
    }};
}

static const json_t *wait_change(const json_t *group, size_t challenger)
{
    return json_object_get(json_object_get(policy_at(group, challenger), "change"), "mean_wait_s");
}

/* Policies may count in different units, so costs are compared as shares of the whole. */
static double cost_share(const json_t *comparison, const json_t *group, size_t policy)
{
    return json_number_at(policy_at(group, policy), "charge") /
           json_number_at(policy_at(comparison, policy), "charge");
}

static bool costs_move(const json_t *comparison, const json_t *groups, size_t challenger)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        if (fabs(cost_share(comparison, group, challenger) - cost_share(comparison, group, 0)) >
            5e-4)
            return true;
    }
    return false;
}

static json_t *winner_row(const json_t *group, size_t challenger)
{
    const json_t *before = policy_at(group, 0);
    const json_t *after = policy_at(group, challenger);
    const json_t *change = wait_change(group, challenger);
    json_t *row = json_pack("{sO sO}", "name", json_object_get(group, "name"), "jobs",
                            json_object_get(group, "jobs"));
    json_put_count(row, "more_unfinished",
                   json_integer_at(after, "unfinished") - json_integer_at(before, "unfinished"));
    json_put_figure(row, "recorded_s",
                    json_figure_at(json_object_get(group, "recorded"), "mean_wait_s"));
    json_put_figure(row, "before_s", json_figure_at(before, "mean_wait_s"));
    json_put_figure(row, "after_s", json_figure_at(after, "mean_wait_s"));
    put_relative_change(row, change, json_figure_at(before, "mean_wait_s"));
    json_put_figure(row, "total_s",
                    json_number_at(change, "difference") * json_number_at(group, "jobs"));
    return row;
}

json_t *winner_rows(const json_t *comparison, enum group_kind kind, size_t challenger, size_t most)
{
    const json_t *groups = groups_in(comparison, kind);
    size_t count = json_array_size(groups);
    bool with_costs = costs_move(comparison, groups, challenger);
    g_autoptr(Json) rows = json_array();
    for (size_t i = 0; i < count; i++) {
        const json_t *group = json_array_get(groups, i);
        json_t *row = winner_row(group, challenger);
        if (with_costs) {
            json_put_figure(row, "share_before", cost_share(comparison, group, 0));
            json_put_figure(row, "share_after", cost_share(comparison, group, challenger));
        }
        json_array_append_new(rows, row);
    }
    if (kind == GROUP_SIZE)
        return g_steal_pointer(&rows);
    /* To have jobs turned away is worse than any wait. */
    json_sort(rows, json_compare_rising, "total_s");
    json_sort(rows, json_compare_rising, "more_unfinished");
    json_t *ends = json_array();
    for (size_t i = 0; i < count; i++)
        if (i < most / 2 || count - i <= most / 2)
            json_array_append(ends, json_array_get(rows, i));
    return ends;
}

size_t groups_with_verdict(const json_t *comparison, enum group_kind kind, size_t challenger,
                           const char *verdict)
{
    const json_t *groups = groups_in(comparison, kind);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *change = wait_change(json_array_get(groups, i), challenger);
        count += strcmp(json_text_at(change, "verdict"), verdict) == 0;
    }
    return count;
}

char *winner_caption(const json_t *comparison, enum group_kind kind, size_t challenger)
{
    static const char *const verdicts[] = {"better", "worse", "same", "unclear"};
    static const char *const kinds[] = {"user", "account", "QOS", "partition", "job size"};
    GString *caption = g_string_new(NULL);
    g_string_printf(caption, "%s against %s, by %s", policy_name(comparison, challenger),
                    policy_name(comparison, 0), kinds[kind]);
    const char *separator = ":";
    for (size_t k = 0; k < G_N_ELEMENTS(verdicts); k++) {
        size_t count = groups_with_verdict(comparison, kind, challenger, verdicts[k]);
        if (count > 0) {
            g_string_append_printf(caption, "%s %zu %s", separator, count, verdicts[k]);
            separator = ",";
        }
    }
    return g_string_free(caption, false);
}

static void append_period(GString *scope, const json_t *comparison)
{
    static const char *const edges[][2] = {{"from", "from"}, {"until", "before"}};
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(json_text_at(comparison, "timezone"));
    const char *lead = ", submitted";
    for (size_t i = 0; zone && i < G_N_ELEMENTS(edges); i++) {
        if (!json_is_integer(json_object_get(comparison, edges[i][0])))
            continue;
        g_autofree char *time =
            column_cell(&(struct column){edges[i][0], .kind = FIGURE_TIME}, comparison, zone);
        g_string_append_printf(scope, "%s %s %s", lead, edges[i][1], time);
        lead = " and";
    }
}

char *comparison_scope(const json_t *comparison)
{
    const json_t *variation = json_object_get(comparison, "variation");
    GString *scope = g_string_new(NULL);
    g_string_printf(scope, "%s job%s under %zu polic%s",
                    figure_at(comparison, "jobs", FIGURE_NUMBER).text,
                    json_integer_at(comparison, "jobs") == 1 ? "" : "s", policy_count(comparison),
                    policy_count(comparison) == 1 ? "y" : "ies");
    append_period(scope, comparison);
    if (json_text_at(variation, "machine"))
        g_string_append_printf(scope, ", on the nodes of %s", json_text_at(variation, "machine"));
    if (json_number_at(variation, "load") > 0)
        g_string_append_printf(scope, ", at %g times the load", json_number_at(variation, "load"));
    if (json_number_at(variation, "accuracy") > 0)
        g_string_append_printf(scope, ", each using %s of its time limit",
                               figure_at(variation, "accuracy", FIGURE_FRACTION).text);
    if (json_flag_at(variation, "feedback"))
        g_string_append(scope, ", with users who wait for their jobs");
    if (json_integer_at(comparison, "skipped"))
        g_string_append_printf(scope, "; %s more skipped",
                               figure_at(comparison, "skipped", FIGURE_NUMBER).text);
    return g_string_free(g_string_append_c(scope, '.'), false);
}

static char *fidelity_sentence(const json_t *comparison)
{
    const json_t *fidelity = json_object_get(comparison, "fidelity");
    const json_t *variation = json_object_get(comparison, "variation");
    if (json_integer_at(fidelity, "jobs") == 0)
        return g_strdup("There are no recorded waits to check the replay against.");
    bool is_varied = json_text_at(variation, "machine") || json_number_at(variation, "load") > 0 ||
                     json_number_at(variation, "accuracy") > 0 ||
                     json_flag_at(variation, "feedback");
    return g_strdup_printf(
        "Replayed under %s, jobs wait %s on average, against %s as recorded. A job's wait is off "
        "by %s on average, and by at most %s for half of them.%s",
        policy_name(comparison, 0),
        figure_at(fidelity, "replayed_mean_wait_s", FIGURE_DURATION).text,
        figure_at(fidelity, "recorded_mean_wait_s", FIGURE_DURATION).text,
        figure_at(fidelity, "mean_error_s", FIGURE_DURATION).text,
        figure_at(fidelity, "median_error_s", FIGURE_DURATION).text,
        is_varied ? " That includes the effect of changing the history." : "");
}

static char *unfinished_sentence(const json_t *policy)
{
    const json_t *refusal = json_array_get(json_object_get(policy, "refusals"), 0);
    return g_strdup_printf("Under %s, %s of the jobs never ran to an end, and its waits leave them "
                           "out.%s%s",
                           row_name(policy), figure_at(policy, "unfinished", FIGURE_NUMBER).text,
                           refusal ? " It refused, for example, " : "",
                           refusal ? json_text_at(refusal, "example") : "");
}

/* The first policy whose cluster is, or is not, a flat pool; NULL if there is none. */
static const char *first_name_with(const json_t *comparison, bool flat_pool)
{
    for (size_t policy = 0; policy < policy_count(comparison); policy++)
        if (json_is_true(json_object_get(policy_at(comparison, policy), "flat_pool")) == flat_pool)
            return policy_name(comparison, policy);
    return NULL;
}

static void add_unlike_clusters(GPtrArray *sentences, const json_t *comparison)
{
    const char *flat = first_name_with(comparison, true);
    const char *site = first_name_with(comparison, false);
    if (flat && site)
        g_ptr_array_add(sentences,
                        g_strdup_printf("The clusters differ: %s has a flat pool, without the "
                                        "nodes, partitions, limits and rates of %s. To keep "
                                        "those, compare with a policy that `extends` %s.",
                                        flat, site, site));
}

GPtrArray *comparison_caveats(const json_t *comparison)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    add_unlike_clusters(sentences, comparison);
    g_ptr_array_add(sentences, fidelity_sentence(comparison));
    add_calibration_sentences(sentences, json_object_get(comparison, "inferred"));
    for (size_t i = 0; i < policy_count(comparison); i++) {
        const json_t *policy = policy_at(comparison, i);
        add_adjustment_sentence(sentences, row_name(policy),
                                json_object_get(policy, "adjustments"));
        if (json_integer_at(policy, "unfinished"))
            g_ptr_array_add(sentences, unfinished_sentence(policy));
    }
    if (policy_count(comparison) > 1)
        g_ptr_array_add(sentences, interval_note(comparison));
    return sentences;
}

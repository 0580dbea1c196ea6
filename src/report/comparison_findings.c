/* What a comparison comes to, in plain words. */
#include "report/calibration.h"
#include "report/comparison.h"
#include "report/findings.h"

#include <math.h>

/* `20%`, of the first policy's mean wait and without its sign. */
static struct number_text part_of_wait(const json_t *comparison, const json_t *change,
                                       const char *key)
{
    double base_s = json_number_at(policy_at(comparison, 0), "mean_wait_s");
    return figure_format(fabs(json_number_at(change, key)) / base_s, FIGURE_FRACTION);
}

static void say_change(GPtrArray *out, const json_t *comparison, size_t challenger)
{
    const json_t *first = policy_at(comparison, 0);
    const json_t *policy = policy_at(comparison, challenger);
    const json_t *change = json_object_get(json_object_get(policy, "change"), "mean_wait_s");
    const char *verdict = json_text_at(change, "verdict");
    bool is_better = g_strcmp0(verdict, "better") == 0;
    if (!json_integer_at(first, "finished") || !json_integer_at(policy, "finished")) {
        say(out, "%s cannot be compared with %s, as no job ran under one of them.",
            row_name(policy), row_name(first));
        return;
    }
    g_autofree char *waits =
        g_strdup_printf("%s on average, against %s under %s",
                        figure_at(policy, "mean_wait_s", FIGURE_DURATION).text,
                        figure_at(first, "mean_wait_s", FIGURE_DURATION).text, row_name(first));
    if (!is_better && g_strcmp0(verdict, "worse") != 0)
        say(out, "%s makes no clear difference to the wait: it is %s.", row_name(policy), waits);
    else if (json_number_at(first, "mean_wait_s") == 0)
        say(out, "%s is worse: jobs wait %s.", row_name(policy), waits);
    else
        say(out, "%s is %s: jobs wait %s. That is %s %s, and very likely between %s and %s.",
            row_name(policy), verdict, waits, part_of_wait(comparison, change, "difference").text,
            is_better ? "less" : "more",
            part_of_wait(comparison, change, is_better ? "high" : "low").text,
            part_of_wait(comparison, change, is_better ? "low" : "high").text);
}

static void say_slowdown(GPtrArray *out, const json_t *comparison, size_t challenger)
{
    const char *key = job_mean_key(MEAN_SLOWDOWN);
    const json_t *policy = policy_at(comparison, challenger);
    const json_t *change = json_object_get(json_object_get(policy, "change"), key);
    const char *verdict = json_text_at(change, "verdict");
    if (g_strcmp0(verdict, "better") == 0 || g_strcmp0(verdict, "worse") == 0)
        say(out, "By slowdown, in which short jobs count most, %s is %s: %s against %s.",
            row_name(policy), verdict, figure_at(policy, key, FIGURE_NUMBER).text,
            figure_at(policy_at(comparison, 0), key, FIGURE_NUMBER).text);
}

static void say_who_loses(GPtrArray *out, const json_t *comparison, size_t challenger)
{
    size_t worse = groups_with_verdict(comparison, GROUP_USER, challenger, "worse");
    size_t better = groups_with_verdict(comparison, GROUP_USER, challenger, "better");
    if (groups_are_telling(comparison, GROUP_USER) && worse + better > 0)
        say(out, "Under %s the wait clearly falls for %zu of the %zu users, and rises for %zu.",
            policy_name(comparison, challenger), better,
            json_array_size(groups_in(comparison, GROUP_USER)), worse);
}

static void say_trust(GPtrArray *out, const json_t *comparison)
{
    const json_t *baseline = json_object_get(comparison, "baseline");
    double recorded_s = json_number_at(baseline, "recorded_mean_wait_s");
    double replayed_s = json_number_at(baseline, "replayed_mean_wait_s");
    if (json_integer_at(json_object_get(comparison, "fidelity"), "jobs") == 0)
        say(out,
            "The input has no recorded waits, so nothing shows how true to life the replay is.");
    else if (recorded_s > 0 && !json_flag_at(baseline, "is_off"))
        say(out, "The replay of %s comes within %s of the recorded mean wait of %s%s.",
            policy_name(comparison, 0),
            figure_format(fabs(replayed_s / recorded_s - 1), FIGURE_FRACTION).text,
            figure_format(recorded_s, FIGURE_DURATION).text,
            json_is_object(json_object_get(comparison, "inferred"))
                ? ", after it was calibrated on that same record"
                : "");
}

GPtrArray *comparison_findings(const json_t *comparison)
{
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    char *warning = baseline_warning(comparison, policy_name(comparison, 0));
    if (warning)
        g_ptr_array_add(out, warning);
    if (policy_count(comparison) == 1 && json_integer_at(policy_at(comparison, 0), "finished"))
        say(out, "Under %s, jobs wait %s on average.", policy_name(comparison, 0),
            figure_at(policy_at(comparison, 0), "mean_wait_s", FIGURE_DURATION).text);
    for (size_t challenger = 1; challenger < policy_count(comparison); challenger++) {
        say_change(out, comparison, challenger);
        say_slowdown(out, comparison, challenger);
        say_who_loses(out, comparison, challenger);
    }
    for (size_t i = 0; i < policy_count(comparison); i++)
        if (json_integer_at(policy_at(comparison, i), "unfinished"))
            say(out, "Under %s, %s of the jobs never ran to an end, and are in none of its waits.",
                policy_name(comparison, i),
                figure_at(policy_at(comparison, i), "unfinished", FIGURE_NUMBER).text);
    say_trust(out, comparison);
    return out;
}

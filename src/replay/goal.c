#include "replay/goal.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct metric metrics[] = {
    {"mean_bounded_slowdown", "slowdown"},
    {"mean_wait_s", "wait"},
    {"median_wait_s", "median_wait"},
    {"p95_wait_s", "p95_wait"},
    {"max_wait_s", "max_wait"},
    {"new_work_mean_wait_s", "new_work_wait",
     .lack = "no job came while its account had nothing running"},
    {"near_misses", "near_misses"},
    {"share_gap", "shares", .lack = "no two accounts waited for the same nodes at once"},
    {"utilization", "utilization", true},
    {"fairness", "fairness", true},
};

const struct metric *metric_find(const char *option, const char *name, GError **error)
{
    g_autofree char *in_seconds = g_strconcat(name, "_s", NULL);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics);
         metric++) {
        if (g_str_equal(name, metric->key) || g_str_equal(in_seconds, metric->key) ||
            g_str_equal(name, metric->short_name))
            return metric;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", metric->short_name);
    }
    (void)usage_failure(error, "%s: `%s` is not one of %s", option, name, known->str);
    return NULL;
}

static bool read_bound(const char *text, struct requirement *requirement)
{
    if (!g_str_has_suffix(requirement->metric->key, "_s"))
        return text_to_ratio(text, &requirement->bound, NULL);
    int64_t bound_s = 0;
    bool ok = duration_parse(text, 1, &bound_s, NULL);
    requirement->bound = (double)bound_s;
    return ok;
}

bool requirement_parse(const char *text, struct requirement *requirement, GError **error)
{
    const char *sign = strpbrk(text, "<>");
    if (!sign)
        return usage_failure(error, "--require %s: write it, in quotes, as in 'max_wait<=3d'",
                             text);
    g_autofree char *name = g_strstrip(g_strndup(text, (size_t)(sign - text)));
    *requirement = (struct requirement){metric_find("--require", name, error),
                                        .is_floor = *sign == '>', .is_strict = sign[1] != '='};
    g_autofree char *bound = g_strstrip(g_strdup(sign + (requirement->is_strict ? 1 : 2)));
    return requirement->metric &&
           (read_bound(bound, requirement) ||
            usage_failure(error, "--require %s: `%s` is no bound for %s", text, bound, name));
}

static bool is_measured(const struct metric *metric, const json_t *figures)
{
    return !isnan(json_figure_at(figures, metric->key));
}

const struct metric *goal_unmeasured(const struct goal *goal, const json_t *figures)
{
    for (size_t i = 0; i < goal->requirement_count; i++)
        if (!is_measured(goal->requirements[i].metric, figures))
            return goal->requirements[i].metric;
    return is_measured(goal->metric, figures) ? NULL : goal->metric;
}

char *metric_describe_lack(const struct metric *metric)
{
    return g_strdup_printf("`%s` cannot be measured, as %s", metric->short_name,
                           metric->lack ? metric->lack : "no job ran");
}

/* As a part of the bound, so that bounds in different units weigh alike. */
static double shortfall(const struct requirement *requirement, const json_t *figures)
{
    if (!is_measured(requirement->metric, figures))
        return 1;
    double excess = json_number_at(figures, requirement->metric->key) - requirement->bound;
    excess = requirement->is_floor ? -excess : excess;
    if (excess == 0 && requirement->is_strict)
        return DBL_EPSILON;
    return fmax(0, excess) / (requirement->bound != 0 ? fabs(requirement->bound) : 1);
}

struct score goal_score(const struct goal *goal, const json_t *figures, const json_t *before)
{
    double value = json_figure_at(figures, goal->metric->key);
    struct score score = {
        fmax(0, json_number_at(before, "finished") - json_number_at(figures, "finished")),
        goal->metric->more_is_better ? -value : value};
    if (isnan(value))
        score.cost = INFINITY;
    for (size_t i = 0; i < goal->requirement_count; i++)
        score.shortfall += shortfall(&goal->requirements[i], figures);
    return score;
}

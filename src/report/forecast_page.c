#include "report/forecast_page.h"

#include "report/findings.h"
#include "report/sections.h"

#include <math.h>

static const json_t *steps_of(const json_t *forecast)
{
    return json_object_get(json_object_get(forecast, "growth"), "steps");
}

static void say_when(GPtrArray *out, const json_t *growth)
{
    const json_t *overflow = json_object_get(growth, "too_small");
    const json_t *steps = json_object_get(growth, "steps");
    struct number_text factor = figure_at(overflow, "factor", FIGURE_NUMBER);
    struct number_text yearly = figure_at(growth, "yearly", FIGURE_FRACTION);
    const char *month = json_text_at(overflow, "month");
    if (!json_is_object(overflow)) {
        const json_t *last = json_array_get(steps, json_array_size(steps) - 1);
        say(out,
            "The machine is large enough even for %s times the scenario's demand, which at %s more "
            "each year takes %s years.",
            figure_at(last, "factor", FIGURE_NUMBER).text, yearly.text,
            number_format(json_number_at(last, "years"), 1).text);
    } else if (isnan(json_figure_at(overflow, "factor"))) {
        say(out, "The machine is too small even for half of the scenario's demand.");
    } else if (json_number_at(overflow, "factor") < 1) {
        say(out, "The machine is too small from the start. It would do for %s of the demand.",
            figure_at(overflow, "factor", FIGURE_FRACTION).text);
    } else {
        say(out,
            "The machine becomes too small at %s times the scenario's demand: at %s more each "
            "year, after %s years%s%s.",
            factor.text, yearly.text, number_format(json_number_at(overflow, "years"), 1).text,
            month ? ", in " : "", month ? month : "");
    }
}

GPtrArray *growth_findings(const json_t *forecast)
{
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    const json_t *growth = json_object_get(forecast, "growth");
    const json_t *overflow = json_object_get(growth, "too_small");
    struct number_text max_wait = figure_at(growth, "max_wait_s", FIGURE_DURATION);
    say_when(out, growth);
    if (!json_is_object(overflow))
        say(out, "Up to there, no community waits more than %s on average.", max_wait.text);
    else if (json_text_at(overflow, "community"))
        say(out, "Beyond that, the jobs of %s wait more than %s on average.",
            json_text_at(overflow, "community"), max_wait.text);
    else
        say(out, "Beyond that, more work arrives than it can do, and the queue only grows.");
    if (json_text_at(overflow, "bottleneck"))
        say(out, "The bottleneck is then the %s.", held_noun(json_text_at(overflow, "bottleneck")));
    return out;
}

const struct column growth_columns[] = {
    {"name", "Demand", FIGURE_TEXT},
    {"longest_mean_wait_s", "Highest mean wait", FIGURE_DURATION},
    {"years", "After years"},
    {"use.cpu.mean", "CPUs held", FIGURE_FRACTION},
    {"use.memory.mean", "Memory held", FIGURE_FRACTION},
    {"use.gpu.mean", "GPUs held", FIGURE_FRACTION},
    {0},
};

json_t *growth_rows(const json_t *forecast)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(steps_of(forecast)); i++) {
        json_t *row = json_copy(json_array_get(steps_of(forecast), i));
        const json_t *communities = json_object_get(row, "communities");
        double longest_s = NAN;
        for (size_t k = 0; k < json_array_size(communities); k++)
            longest_s =
                fmax(longest_s, figure_value(json_array_get(communities, k), "mean_wait_s.mean"));
        json_put_figure(row, "longest_mean_wait_s", longest_s);
        json_object_set_new(row, "name", json_sprintf("%g×", json_number_at(row, "factor")));
        double years = json_number_at(row, "years");
        json_put_figure(row, "years", years < 0 ? NAN : round(10 * years) / 10);
        json_array_append_new(rows, row);
    }
    return rows;
}

#define DEMAND_AXIS "Demand, as a multiple of the scenario's"

/* With `limit_s` above 0, a line shows it. */
static void draw_waits(struct page *page, const json_t *rows, const char *title, const char *key,
                       double limit_s)
{
    const json_t *communities = json_object_get(json_array_get(rows, 0), "communities");
    size_t count = MIN(json_array_size(communities), COLOUR_INK);
    g_autofree char *heading = count < json_array_size(communities)
                                   ? g_strdup_printf("%s: the first %zu of %zu", title, count,
                                                     json_array_size(communities))
                                   : g_strdup(title);
    g_auto(Chart) chart = {CHART_LINES, heading, DEMAND_AXIS, "Wait", FIGURE_DURATION};
    chart_allocate_rows(&chart, rows, SIZE_MAX);
    for (size_t k = 0; k < count; k++) {
        double *values =
            chart_add_series(&chart, row_name(json_array_get(communities, k)), (enum colour)k);
        for (size_t i = 0; i < chart.count; i++)
            values[i] = figure_value(
                json_array_get(json_object_get(json_array_get(rows, i), "communities"), k), key);
    }
    double *limit = limit_s > 0 ? chart_add_series(&chart, "Too long above", COLOUR_INK) : NULL;
    for (size_t i = 0; limit && i < chart.count; i++)
        limit[i] = limit_s;
    page_chart(page, &chart);
}

static void draw_use(struct page *page, const json_t *rows)
{
    static const char *const keys[] = {"use.cpu.mean", "use.memory.mean", "use.gpu.mean"};
    g_auto(Chart) chart = {
        CHART_LINES, "Share of the machine held", DEMAND_AXIS, "Share", FIGURE_FRACTION, 1};
    chart_allocate_rows(&chart, rows, SIZE_MAX);
    chart_add_held(&chart, json_array_get(rows, 0), rows, keys);
    page_chart(page, &chart);
}

static void write_growth(struct page *page, const json_t *forecast)
{
    g_autoptr(Json) rows = growth_rows(forecast);
    page_section(page, "growth", "As demand grows");
    html(page, "<div class=\"pair\">");
    draw_waits(page, rows, "Mean wait", "mean_wait_s.mean",
               figure_value(forecast, "growth.max_wait_s"));
    draw_use(page, rows);
    draw_waits(page, rows, "The wait that 95% stay within", "p95_wait_s.mean", 0);
    html(page, "</div>");
    page_table(page, "Each step of demand", growth_columns, rows, SIZE_MAX);
    page_note(page,
              "All communities grow alike, by more users. The machine counts as too small once a "
              "community's mean wait passes %s (--max-wait), or more work arrives than it can do. "
              "Growth of %s a year is an assumption (--yearly-growth).",
              figure_at(forecast, "growth.max_wait_s", FIGURE_DURATION).text,
              figure_at(forecast, "growth.yearly", FIGURE_FRACTION).text);
}

static void write_communities(struct page *page, const json_t *forecast)
{
    static const struct column communities[] = {
        {"name", "Community", FIGURE_TEXT},
        {"mean_wait_s.mean", "Mean wait", FIGURE_DURATION},
        {"mean_wait_s.min", "In the best seed", FIGURE_DURATION},
        {"mean_wait_s.max", "In the worst", FIGURE_DURATION},
        {"p95_wait_s.mean", "P95", FIGURE_DURATION},
        {"interactive_mean_wait_s.mean", "Interactive wait", FIGURE_DURATION},
        {"finished.mean", "Jobs"},
        {"mean_cpus", "CPUs wanted"},
        {"mean_gpus", "GPUs wanted", .is_optional = true},
        {0},
    };
    static const struct column costs[] = {
        {"to", "The wait of", FIGURE_TEXT},
        {"added.mean_wait_s.mean", "Grows by", FIGURE_DURATION},
        {"of", "Because of", FIGURE_TEXT},
        {"without.mean_wait_s.mean", "Without them", FIGURE_DURATION},
        {0},
    };
    page_section(page, "communities", "At the scenario's own demand");
    page_table(page, "Communities", communities, json_object_get(forecast, "communities"),
               SIZE_MAX);
    page_table(page, "What they cost each other", costs, json_object_get(forecast, "costs"),
               SIZE_MAX);
    page_note(page,
              "Each figure is the mean over %s generated workloads of %s days, on a machine that "
              "starts empty. Users %s for their jobs before they submit more.",
              figure_at(forecast, "seeds", FIGURE_NUMBER).text,
              figure_at(forecast, "days", FIGURE_NUMBER).text,
              json_flag_at(forecast, "feedback") ? "wait" : "do not wait");
}

char *forecast_html(const json_t *forecast, const GPtrArray *warnings)
{
    struct page page = page_begin(json_text_at(forecast, "timezone"));
    GPtrArray *findings = growth_findings(forecast);
    for (guint i = 0; i < warnings->len; i++)
        say(findings, "At the scenario's own demand, %s.", (const char *)warnings->pdata[i]);
    page_conclusion(&page, findings);
    write_growth(&page, forecast);
    write_communities(&page, forecast);
    g_autofree char *source = source_of(forecast, page.zone);
    g_autofree char *scope =
        g_strdup_printf("%s CPUs and %s GPUs · %s", figure_at(forecast, "cpus", FIGURE_NUMBER).text,
                        figure_at(forecast, "gpus", FIGURE_NUMBER).text, source);
    return page_finish(&page, "Forecast", scope, 0);
}

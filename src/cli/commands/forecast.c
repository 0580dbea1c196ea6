#include "cli/cells.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/options.h"
#include "replay/forecast/growth.h"
#include "report/findings.h"
#include "report/forecast_page.h"

#include <math.h>

#define DEFAULT_YEARLY_GROWTH 0.2
#define DEFAULT_MAX_WAIT_S (12 * HOUR_S)

extern const struct command command_forecast;

static struct duration_text wait_text(const json_t *range, const char *key)
{
    double wait_s = json_number_at(range, key);
    struct duration_text text = {0};
    g_snprintf(text.text, sizeof text.text, "%s%s", wait_s <= -0.5 ? "-" : "",
               duration_format_brief(llround(fabs(wait_s))).text);
    return text;
}

static void wait_cell(struct table *table, const json_t *figures, const char *key)
{
    const json_t *range = json_object_get(figures, key);
    if (isnan(json_figure_at(range, "mean")))
        table_cell(table, "-");
    else
        table_cell(table, "%s (%s to %s)", wait_text(range, "mean").text,
                   wait_text(range, "min").text, wait_text(range, "max").text);
}

static void print_communities(const json_t *communities)
{
    g_autoptr(Table) table = table_new("COMMUNITY|JOBS>|MEAN WAIT|95% WAIT|INTERACTIVE WAIT");
    for (size_t i = 0; i < json_array_size(communities); i++) {
        const json_t *community = json_array_get(communities, i);
        table_cell(table, "%s", text_field(community, "name"));
        table_cell(table, "%s",
                   number_field(json_object_get(community, "finished"), "mean", 0).text);
        wait_cell(table, community, "mean_wait_s");
        wait_cell(table, community, "p95_wait_s");
        wait_cell(table, community, "interactive_mean_wait_s");
    }
    putchar('\n');
    print_table(table);
}

static void print_costs(const json_t *costs)
{
    g_autoptr(Table) table = table_new("COST OF|TO|MEAN WAIT WITHOUT THEM|ADDED BY THEM");
    for (size_t i = 0; i < json_array_size(costs); i++) {
        const json_t *cost = json_array_get(costs, i);
        table_cell(table, "%s", text_field(cost, "of"));
        table_cell(table, "%s", text_field(cost, "to"));
        wait_cell(table, json_object_get(cost, "without"), "mean_wait_s");
        wait_cell(table, json_object_get(cost, "added"), "mean_wait_s");
    }
    putchar('\n');
    print_table(table);
}

static void print_forecast(const json_t *figures)
{
    const json_t *used = json_object_get(figures, "utilization");
    print_line("Days: %s   Seeds: %s   CPUs: %s   GPUs: %s   Feedback: %s",
               number_field(figures, "days", 0).text, number_field(figures, "seeds", 0).text,
               number_field(figures, "cpus", 0).text, number_field(figures, "gpus", 0).text,
               json_flag_at(figures, "feedback") ? "yes" : "no");
    print_line("Each figure is the mean over the seeds, then their range. CPUs in use: %.0f%% "
               "(%.0f%% to %.0f%%).",
               100 * json_number_at(used, "mean"), 100 * json_number_at(used, "min"),
               100 * json_number_at(used, "max"));
    print_communities(json_object_get(figures, "communities"));
    if (json_array_size(json_object_get(figures, "costs")))
        print_costs(json_object_get(figures, "costs"));
    if (!json_object_get(figures, "growth"))
        return;
    g_autoptr(Json) steps = growth_rows(figures);
    print_rows(NULL, growth_columns, steps, SIZE_MAX, NULL);
    print_sentences(growth_findings(figures));
}

static void warn_of_overload(GPtrArray *warnings, const json_t *figures, const char *demand_key,
                             const char *key, const char *resource)
{
    const json_t *communities = json_object_get(figures, "communities");
    double demand = 0;
    for (size_t i = 0; i < json_array_size(communities); i++)
        demand += json_number_at(json_array_get(communities, i), demand_key);
    if (demand > json_number_at(figures, key))
        say(warnings,
            "the communities ask for %s %s on average, and the machine has %s, so waits "
            "will depend on `days`",
            number_format(demand, 0).text, resource, number_field(figures, key, 0).text);
}

static void warn_of_lost_jobs(GPtrArray *warnings, const json_t *figures)
{
    const json_t *communities = json_object_get(figures, "communities");
    for (size_t i = 0; i < json_array_size(communities); i++) {
        const json_t *community = json_array_get(communities, i);
        const json_t *unfinished = json_object_get(community, "unfinished");
        if (json_number_at(unfinished, "max") > 0)
            say(warnings, "up to %s jobs of `%s` never ran, and are in no figure",
                number_field(unfinished, "max", 0).text, text_field(community, "name"));
    }
    const json_t *refusals = json_object_get(figures, "refusals");
    for (size_t i = 0; i < json_array_size(refusals); i++)
        say(warnings, "refused, among others: %s",
            text_field(json_array_get(refusals, i), "example"));
}

typedef struct forecast_flags {
    GStrv overrides;
    char *workers;
    char *output;
    char *yearly_growth;
    char *max_wait;
    gboolean as_json;
} ForecastFlags;

static void flags_clear(struct forecast_flags *flags)
{
    g_strfreev(flags->overrides);
    g_free(flags->workers);
    g_free(flags->output);
    g_free(flags->yearly_growth);
    g_free(flags->max_wait);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForecastFlags, flags_clear)

static bool read_terms(const struct forecast_flags *flags, struct growth_terms *terms,
                       GError **error)
{
    *terms = (struct growth_terms){DEFAULT_YEARLY_GROWTH, DEFAULT_MAX_WAIT_S};
    const char *yearly = flags->yearly_growth;
    /* A bare 1.2 or 20 could mean a fifth more as well as what it says. */
    if (yearly && !(text_to_ratio(yearly, &terms->yearly, NULL) && terms->yearly >= 0.001 &&
                    terms->yearly <= 100 && (terms->yearly < 1 || g_str_has_suffix(yearly, "%"))))
        return usage_failure(error, "--yearly-growth: `%s` is not a rise such as 20%%", yearly);
    return !flags->max_wait ||
           (duration_parse(flags->max_wait, 0, &terms->max_wait_s, NULL) && terms->max_wait_s > 0 &&
            terms->max_wait_s < TIME_NEVER) ||
           usage_failure(error, "--max-wait: `%s` is not a length of time such as 12h",
                         flags->max_wait);
}

static json_t *work_out(const char *path, const struct forecast_flags *flags, GError **error)
{
    struct progress bar = progress_begin("Replaying");
    struct workers workers = {.progress = progress_show, .context = &bar};
    struct growth_terms terms;
    if (!workers_from_flag(flags->workers, &workers, error) || !read_terms(flags, &terms, error))
        return NULL;
    g_autoptr(Scenario) scenario = scenario_load(path, (name_list)flags->overrides, error);
    g_autoptr(Json) figures = scenario ? forecast_scenario(scenario, &workers, error) : NULL;
    bool ok = figures != NULL;
    if (ok && (flags->output || flags->yearly_growth || flags->max_wait))
        ok = json_object_set_new(figures, "growth",
                                 forecast_growth(scenario, figures, &terms, &workers, error)) == 0;
    progress_end(&bar);
    if (ok)
        json_object_set_new(figures, "input", json_texts((const char *[]){path, NULL}));
    return ok ? g_steal_pointer(&figures) : NULL;
}

static GPtrArray *warnings_of(const json_t *figures)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    warn_of_overload(warnings, figures, "mean_cpus", "cpus", "CPUs");
    warn_of_overload(warnings, figures, "mean_gpus", "gpus", "GPUs");
    warn_of_lost_jobs(warnings, figures);
    return warnings;
}

static bool forecast(const char *path, const struct forecast_flags *flags, GError **error)
{
    bool page_is_stdout = g_strcmp0(flags->output, "-") == 0;
    if (page_is_stdout && flags->as_json)
        return usage_failure(error, "`-o -` and --json cannot share the output");
    /* It is opened first, so that a bad path costs no replay. */
    g_autoptr(OutputFile) output = NULL;
    if (flags->output &&
        (!output_spares_inputs("-o", flags->output, (const char *[]){path, NULL}, error) ||
         !(output = output_file_open(flags->output, error))))
        return false;
    g_autoptr(Json) figures = work_out(path, flags, error);
    if (!figures)
        return false;
    g_autoptr(GPtrArray) warnings = warnings_of(figures);
    for (guint i = 0; i < warnings->len; i++)
        command_warn("%s", (const char *)warnings->pdata[i]);
    if (flags->as_json)
        print_json(figures);
    else if (!page_is_stdout)
        print_forecast(figures);
    if (!output)
        return true;
    g_autofree char *page = forecast_html(figures, warnings);
    fputs(page, output->stream);
    return output_file_commit(output, error);
}

static int run(int argc, char **argv)
{
    g_auto(ForecastFlags) flags = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write a page that says when the machine becomes too small", "OUT.html"},
        {"yearly-growth", 0, 0, G_OPTION_ARG_FILENAME, &flags.yearly_growth,
         "Find when that is, if demand grows so much each year (20%)", "PERCENT"},
        {"max-wait", 0, 0, G_OPTION_ARG_FILENAME, &flags.max_wait,
         "... and no community should wait longer on average (12h)", "DURATION"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.overrides,
         "Change one key of the scenario; may be repeated", "KEY=VALUE"},
        WORKERS_OPTION(&flags.workers),
        JSON_OPTION(&flags.as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_forecast, entries, &argc, &argv, &error))
        return command_report(error);
    bool named =
        argc == 2 || usage_failure(&error, "name one scenario file; see `mete forecast --help`");
    return named && forecast(argv[1], &flags, &error) ? 0 : command_report(error);
}

const struct command command_forecast = {
    .name = "forecast",
    .help_section = FOR_ANALYSIS,
    .operands = "SCENARIO.yaml",
    .summary = "Forecast the waits of communities of users on a future machine",
    .example = "mete forecast examples/scenarios/ai-joins.yaml -o forecast.html\n"
               "mete forecast future.yaml --set communities.ai.growth=2 --set "
               "policy.scheduling.bookings=4",
    .run = run,
};

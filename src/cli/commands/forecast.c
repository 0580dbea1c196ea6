#include "replay/forecast/forecast.h"

#include "cli/cells.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/whatif/options.h"

#include <math.h>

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
}

static void warn_of_overload(const json_t *figures, const char *demand_key, const char *key,
                             const char *resource)
{
    const json_t *communities = json_object_get(figures, "communities");
    double demand = 0;
    for (size_t i = 0; i < json_array_size(communities); i++)
        demand += json_number_at(json_array_get(communities, i), demand_key);
    if (demand > json_number_at(figures, key))
        command_warn("the communities ask for %s %s on average, and the machine has %s, so waits "
                     "will depend on `days`",
                     number_format(demand, 0).text, resource, number_field(figures, key, 0).text);
}

static void warn_of_lost_jobs(const json_t *figures)
{
    const json_t *communities = json_object_get(figures, "communities");
    for (size_t i = 0; i < json_array_size(communities); i++) {
        const json_t *community = json_array_get(communities, i);
        const json_t *unfinished = json_object_get(community, "unfinished");
        if (json_number_at(unfinished, "max") > 0)
            command_warn("up to %s jobs of `%s` never ran, and are in no figure",
                         number_field(unfinished, "max", 0).text, text_field(community, "name"));
    }
    const json_t *refusals = json_object_get(figures, "refusals");
    for (size_t i = 0; i < json_array_size(refusals); i++)
        command_warn("refused, among others: %s",
                     text_field(json_array_get(refusals, i), "example"));
}

static bool forecast(const char *path, name_list overrides, const char *jobs, bool as_json,
                     GError **error)
{
    struct progress bar = progress_begin("Replaying");
    struct workers workers = {.progress = progress_show, .context = &bar};
    g_autoptr(Scenario) scenario =
        workers_from_flag(jobs, &workers, error) ? scenario_load(path, overrides, error) : NULL;
    g_autoptr(Json) figures = scenario ? forecast_scenario(scenario, &workers, error) : NULL;
    progress_end(&bar);
    if (!figures)
        return false;
    warn_of_overload(figures, "mean_cpus", "cpus", "CPUs");
    warn_of_overload(figures, "mean_gpus", "gpus", "GPUs");
    warn_of_lost_jobs(figures);
    if (as_json)
        print_json(figures);
    else
        print_forecast(figures);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(GStrv) overrides = NULL;
    g_autofree char *jobs = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &overrides,
         "Change one key of the scenario; may be repeated", "KEY=VALUE"},
        WORKERS_OPTION(&jobs),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_forecast, entries, &argc, &argv, &error))
        return command_report(error);
    bool named =
        argc == 2 || usage_failure(&error, "name one scenario file; see `mete forecast --help`");
    return named && forecast(argv[1], (name_list)overrides, jobs, as_json, &error)
               ? 0
               : command_report(error);
}

const struct command command_forecast = {
    .name = "forecast",
    .help_section = FOR_ANALYSIS,
    .operands = "SCENARIO.yaml",
    .summary = "Forecast the waits of communities of users on a future machine",
    .example = "mete forecast examples/scenarios/ai-joins.yaml\n"
               "mete forecast future.yaml --set communities.ai.growth=2 --set "
               "policy.scheduling.bookings=4",
    .run = run,
};

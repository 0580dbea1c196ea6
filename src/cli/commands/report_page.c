/* `mete report`. The file is named otherwise, as command_report() is taken. */
#include "analysis/statistics.h"
#include "cli/analysis/gather.h"
#include "cli/output_file.h"
#include "report/report.h"

#include <unistd.h>

extern const struct command command_report_page;

static bool check_output(const char *path, const struct analysis_options *options, GError **error)
{
    if (!path)
        return !isatty(STDOUT_FILENO) ||
               usage_failure(error, "name the report's file: -o OUT.html");
    return output_spares_inputs("-o", path, options->paths, error) &&
           output_spares_inputs("-o", path, (const char *const[]){options->policy, NULL}, error);
}

static int run(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write", "OUT.html"},
        {0},
    };
    g_auto(AnalysisOptions) options = {0};
    g_autoptr(GError) error = NULL;
    if (!analysis_options_parse(&options, &command_report_page, ANALYSIS_OF_ALL, entries, argc,
                                argv, &error) ||
        !check_output(output, &options, &error))
        return command_report(error);
    g_autoptr(Json) statistics = gather_figures(&options, statistics_with_explorer, &error);
    if (!statistics)
        return command_report(error);
    g_autofree char *page = report_html(statistics, &options.query);
    return output_file_write(output ? output : "-", page, &error) ? 0 : command_report(error);
}

const struct command command_report_page = {
    .name = "report",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Write an HTML report on job files, or on the running scheduler's history",
    .example = "mete report jobs.txt -o report.html\nmete report --user ada -o ada.html",
    .run = run,
};

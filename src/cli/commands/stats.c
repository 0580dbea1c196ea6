#include "analysis/statistics.h"
#include "cli/analysis/figures_csv.h"
#include "cli/analysis/gather.h"
#include "cli/analysis/print.h"
#include "cli/output.h"

#include <stdio.h>

extern const struct command command_stats;

static void print_as_json(json_t *statistics, unsigned dimensions)
{
    for (enum dimension by = 0; dimensions && by < DIMENSION_COUNT; by++)
        if (!(dimensions & 1U << by))
            json_object_del(json_object_get(statistics, "by"), dimension_name(by));
    print_json(statistics);
}

static void print_as_csv(const json_t *statistics, const struct query *query)
{
    g_autofree char *text = statistics_csv(statistics, query);
    fputs(text, stdout);
}

static int run(int argc, char **argv)
{
    gboolean as_json = false;
    gboolean as_csv = false;
    const GOptionEntry entries[] = {
        JSON_OPTION(&as_json),
        {"csv", 0, 0, G_OPTION_ARG_NONE, &as_csv, "Print CSV, for a spreadsheet", NULL},
        {0},
    };
    g_auto(AnalysisOptions) options = {0};
    g_autoptr(GError) error = NULL;
    if (!analysis_options_parse(&options, &command_stats, ANALYSIS_OF_ALL, entries, argc, argv,
                                &error))
        return command_report(error);
    if (as_json && as_csv) {
        command_warn("choose one of --json and --csv");
        return ERROR_USAGE;
    }
    g_autoptr(Json) statistics = gather_figures(&options, statistics_of, &error);
    if (!statistics)
        return command_report(error);
    if (as_json)
        print_as_json(statistics, options.query.dimensions);
    else if (as_csv)
        print_as_csv(statistics, &options.query);
    else
        print_statistics(statistics, &options.query);
    return 0;
}

const struct command command_stats = {
    .name = "stats",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Sum up job files, or the running scheduler's history",
    .example = "mete stats jobs.txt\nmete stats jobs.txt --from 2026-01 --by account,month --csv",
    .run = run,
};

#include "cli/job_client.h"
#include "cli/pbs_compat/command.h"

#include <stdio.h>

extern const struct command command_pbs_path;

static int run(int argc, char **argv)
{
    const GOptionEntry entries[] = {{0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_pbs_path, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_pbs_path, argc, argv, &error))
        return command_report(error);
    g_autofree char *folder = pbs_folder(&error);
    if (!folder)
        return command_report(error);
    puts(folder);
    return 0;
}

const struct command command_pbs_path = {
    .name = "pbs-path",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Print the folder of qsub, qstat, showq and their kin",
    .example = "export PATH=\"$(mete pbs-path):$PATH\"",
    .run = run,
};

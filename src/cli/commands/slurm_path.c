#include "cli/job_client.h"
#include "cli/slurm_compat/folder.h"

#include <stdio.h>

extern const struct command command_slurm_path;

static int run(int argc, char **argv)
{
    const GOptionEntry entries[] = {{0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_slurm_path, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_slurm_path, argc, argv, &error))
        return command_report(error);
    g_autofree char *folder = slurm_folder(&error);
    if (!folder)
        return command_report(error);
    puts(folder);
    return 0;
}

const struct command command_slurm_path = {
    .name = "slurm-path",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Print the folder of sbatch, squeue and Slurm's other commands",
    .example = "export PATH=\"$(mete slurm-path):$PATH\"",
    .run = run,
};

#include "cli/job_client.h"

extern const struct command command_suspend;

static int run(int argc, char **argv)
{
    return jobs_change_command(&command_suspend, argc, argv);
}

const struct command command_suspend = {
    .name = "suspend",
    .help_section = FOR_OPERATORS,
    .operands = "ID...",
    .summary = "Pause running jobs and lend out their CPUs, until `mete resume`",
    .example = "mete suspend 15",
    .run = run,
};

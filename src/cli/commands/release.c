#include "cli/job_client.h"
#include "cli/scontrol_handover.h"

extern const struct command command_release;

static int run(int argc, char **argv)
{
    scontrol_hold_if_on_slurm(&command_release, argc, argv);
    return jobs_change_command(&command_release, argc, argv);
}

const struct command command_release = {
    .name = "release",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Let held jobs start",
    .example = "mete release 15 16_3",
    .run = run,
};

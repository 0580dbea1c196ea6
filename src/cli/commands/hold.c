#include "cli/job_client.h"
#include "cli/scontrol_handover.h"

extern const struct command command_hold;

static int run(int argc, char **argv)
{
    scontrol_hold_if_on_slurm(&command_hold, argc, argv);
    return jobs_change_command(&command_hold, argc, argv);
}

const struct command command_hold = {
    .name = "hold",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Keep waiting jobs from starting",
    .example = "mete hold 15 16_3",
    .run = run,
};

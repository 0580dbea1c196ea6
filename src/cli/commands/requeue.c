#include "cli/job_client.h"

extern const struct command command_requeue;

static int run(int argc, char **argv)
{
    return jobs_change_command(&command_requeue, argc, argv);
}

const struct command command_requeue = {
    .name = "requeue",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Put jobs that run, or have just ended, back in the queue",
    .example = "mete requeue 15",
    .run = run,
};

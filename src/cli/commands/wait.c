#include "cli/job_client.h"

extern const struct command command_wait;

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    const GOptionEntry entries[] = {STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_wait, entries, &argc, &argv, &error) ||
        !require_ids(&command_wait, argc, &error))
        return command_report(error);
    int status = jobs_wait(state, (const char *const *)argv + 1, &error);
    return status < 0 ? command_report(error) : status;
}

const struct command command_wait = {
    .name = "wait",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Wait for jobs to end, and exit with the highest of their statuses",
    .example = "mete wait $(mete submit --parsable job.sh) && echo done",
    .run = run,
};

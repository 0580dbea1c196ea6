#include "cli/job_client.h"

#include <errno.h>
#include <unistd.h>

extern const struct command command_stop;

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    const GOptionEntry entries[] = {STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_stop, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_stop, argc, argv, &error))
        return command_report(error);
    int connection = client_connect(state, &error);
    if (connection < 0)
        return command_report(error);
    g_autoptr(Json) reply = client_exchange(connection, "stop", NULL, &error);
    /* The scheduler keeps this connection open until its process ends. */
    char byte = 0;
    while (reply && TEMP_FAILURE_RETRY(read(connection, &byte, 1)) > 0)
        continue;
    close(connection);
    if (json_flag_at(reply, "has_standby"))
        command_warn("a standby takes over");
    return reply ? 0 : command_report(error);
}

const struct command command_stop = {
    .name = "stop",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Stop the scheduler; running jobs go on",
    .example = "mete stop",
    .run = run,
};

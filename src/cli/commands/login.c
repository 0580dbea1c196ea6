#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

extern const struct command command_login;

/* The link stands alone on standard output, so that it can be given to a browser. */
static void print_link(const json_t *login)
{
    print_line("%s", text_field(login, "url"));
    fflush(stdout);
    int64_t port = json_integer_at(login, "port");
    if (!json_flag_at(login, "loopback"))
        command_warn("this address is not encrypted; use it only on a network that you trust");
    if (!isatty(STDOUT_FILENO))
        return;
    print_line("It opens the portal as %s, once, within %s.", text_field(login, "user"),
               duration_format_brief(json_integer_at(login, "valid_s")).text);
    if (json_flag_at(login, "loopback"))
        print_line("From another machine, first run: ssh -L %" G_GINT64_FORMAT
                   ":localhost:%" G_GINT64_FORMAT " %s",
                   port, port, g_get_host_name());
}

static int run(int argc, char **argv)
{
    return report_command(&command_login, argc, argv, print_link);
}

const struct command command_login = {
    .name = "login",
    .help_section = FOR_USERS,
    .operands = "",
    .summary = "Print a one-time link to the portal, with your jobs and accounts",
    .example = "mete login",
    .run = run,
};

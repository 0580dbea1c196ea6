#include "daemon/serve.h"
#include "cli/serve_options.h"

extern const struct command command_serve;

static int serve(const struct scheduler_options *options)
{
    g_autoptr(GError) error = NULL;
    return loop_serve(options, NULL, &error) ? 0 : command_report(error);
}

static int run(int argc, char **argv)
{
    return serve_with_options(&command_serve, argc, argv, serve);
}

const struct command command_serve = {
    .name = "serve",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Run the scheduler in the foreground",
    .example = "mete serve --state /var/lib/mete --policy /etc/mete/policy.yaml",
    .run = run,
};

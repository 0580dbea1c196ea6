#include "cli/command.h"
#include "daemon/drivers/direct/local/shepherd_main.h"

extern const struct command command_shepherd;

static int run(int argc, char **argv)
{
    if (argc == 2 && shepherd_has_channel()) {
        shepherd_main(argv[1]);
        return 0;
    }

    g_autoptr(GError) error = NULL;
    if (command_parse(&command_shepherd, (GOptionEntry[]){{0}}, &argc, &argv, &error))
        (void)usage_failure(&error, "only the scheduler starts a shepherd; use `mete submit`");
    return command_report(error);
}

const struct command command_shepherd = {
    .name = "shepherd",
    .help_section = FOR_METE_ITSELF,
    .operands = "JOB",
    .summary = "Watch over running jobs, one at a time; the scheduler starts it",
    .example = "ps -C mete-shepherd -o pid,args",
    .run = run,
};

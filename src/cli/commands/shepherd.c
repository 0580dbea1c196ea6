#include "backend/local/shepherd.h"
#include "cli/command.h"

#include <sys/stat.h>

extern const struct command command_shepherd;

static int run(int argc, char **argv)
{
    struct stat orders;
    if (fstat(SHEPHERD_ORDERS, &orders) == 0 && S_ISFIFO(orders.st_mode))
        return shepherd_main();

    g_autoptr(GError) error = NULL;
    if (command_parse(&command_shepherd, (GOptionEntry[]){{0}}, &argc, &argv, &error))
        (void)usage_failure(&error, "only the scheduler starts a shepherd; use `mete submit`");
    return command_report(error);
}

const struct command command_shepherd = {
    .name = "shepherd",
    .audience = FOR_METE_ITSELF,
    .operands = "JOB",
    .summary = "Watch over one running job; the scheduler starts it",
    .example = "ps -C mete-shepherd -o pid,args",
    .run = run,
};

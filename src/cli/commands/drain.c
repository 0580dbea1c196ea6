#include "cli/node_change.h"

extern const struct command command_drain;

static int run(int argc, char **argv)
{
    return node_change_command(&command_drain, argc, argv, true);
}

const struct command command_drain = {
    .name = "drain",
    .help_section = FOR_OPERATORS,
    .operands = "NODES...",
    .summary = "Start no more jobs on these nodes; running ones go on",
    .example = "mete drain 'gpu[01-02]' --reason 'new disks'",
    .run = run,
};

#include "cli/node_change.h"

extern const struct command command_resume;

static int run(int argc, char **argv)
{
    return node_change_command(&command_resume, argc, argv, false);
}

const struct command command_resume = {
    .name = "resume",
    .help_section = FOR_OPERATORS,
    .operands = "(NODES... | ID...)",
    .summary = "Let drained nodes take jobs again, or suspended jobs go on",
    .example = "mete resume 'gpu[01-02]'\nmete resume 15",
    .run = run,
};

/* A command that only leads to others, such as `mete bank`. */
#pragma once

#include "cli/command.h"

struct command_family {
    const struct command *parent;
    const char *title;                    /* as an error calls it: `the bank` */
    const struct command *const *members; /* named `PARENT MEMBER`; NULL ends them */
};

/* Runs the member that the arguments name, or answers --help. Returns the exit code. */
int subcommand_run(const struct command_family *family, int argc, char **argv);

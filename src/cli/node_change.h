/* `mete drain` and `mete resume`, which differ in one word. */
#pragma once

#include "cli/command.h"

int node_change_command(const struct command *command, int argc, char **argv, bool drained);

/* The options of `mete serve` and `mete start`. */
#pragma once

#include "cli/command.h"
#include "daemon/core/scheduler.h"

/* Calls `serve` with the options, and returns its exit code, or that of a wrong command line. */
int serve_with_options(const struct command *command, int argc, char **argv,
                       int (*serve)(const struct scheduler_options *options));

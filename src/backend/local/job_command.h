/* Turns a launch into the exact command to run: arguments, environment and files. */
#pragma once

#include "backend/backend.h"

/* What the back end has decided for the run. */
struct job_setting {
    const char *state_directory;
    const char *script_file;
    const char *mark;         /* NAME=VALUE */
    const char *visible_gpus; /* `0,1`, or empty */
};

/* A submission with no script and no patterns left in it. A stream with no path is the terminal. */
struct submission *job_command_new(const struct launch *launch, const struct job_setting *setting);

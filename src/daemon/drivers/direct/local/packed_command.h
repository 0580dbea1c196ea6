/* A job's exact command, as it travels from the scheduler to the job's first process: a row of
 * strings, which that process can use where they lie. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct job_command {
    const char *directory;
    const char *terminal; /* NULL: a batch job */
    /* A stream with no path is the terminal. */
    const char *input;
    const char *output;
    const char *error;
    bool append;
    mode_t umask;
    const char *ulimits; /* may be NULL */
    char **arguments;
    char **environment;
};

/* Free with g_string_free. */
GString *job_command_pack(const struct job_command *command);
/* The strings stay in `bytes`. Free `arguments`, which holds both lists, with g_free. */
struct job_command job_command_unpack(char *bytes);

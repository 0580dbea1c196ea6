/* From a command line with sbatch's options, and the process that was given it, to a submission. */
#pragma once

#include "cli/command.h"
#include "formats/submit_options.h"

enum job_line_use {
    TO_SUBMIT,
    TO_QUOTE, /* the job itself may be left out, and options may follow a script's name */
};

/* Fills `options`. Returns NULL with no error once it has answered --help. */
struct submission *job_line_read(const struct command *command, enum job_line_use use, char **argv,
                                 struct submit_options *options, GError **error);
/* The part of that between reading a line's options and applying them. */
struct submission *job_line_take(enum job_line_use use, char **operands,
                                 struct submit_options *options, GError **error);
/* Records the command line, after `program` unless that is NULL. */
void job_line_keep(struct submission *submission, const char *program, char **words);
/* Warns of the hints that have no effect. */
void job_line_tell_of_idle_options(const struct submit_options *options);

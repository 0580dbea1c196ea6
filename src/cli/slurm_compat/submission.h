/* Reading a job as sbatch and srun do, and refusing one in their words. */
#pragma once

#include "cli/slurm_compat/command.h"
#include "formats/submit_options.h"

/* As job_line_read, without the spellings and the options that only mete has. */
struct submission *slurm_submission_read(char **words, struct submit_options *options,
                                         GError **error);

/* For srun and salloc: the job of a line that has been read, without the command's `own` options.
 * `extra` is one more option, or NULL. */
struct submission *slurm_command_job_read(const struct slurm_line *line,
                                          const struct slurm_option *own, const char *extra,
                                          char **command, enum variable_family variables,
                                          struct submit_options *options, GError **error);

/* Prints mete's explanation and then Slurm's own text, and returns Slurm's exit code. */
int slurm_refuse(const GError *error, const struct submit_options *options);

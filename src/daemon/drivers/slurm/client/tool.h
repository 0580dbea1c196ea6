/* Runs one of Slurm's commands, with no shell. Every function blocks, and any thread may call it.
 *
 * The command keeps this process's environment, less the variables that would change what it prints
 * or which jobs it acts on (SQUEUE_FORMAT, SCANCEL_USER and the like). It prints instants as Unix
 * seconds, and lists of array tasks in full. */
#pragma once

#include "daemon/external/polls/tool.h"

/* The first `name` on PATH that is not one of mete's look-alikes, or NULL. Free with g_free. */
char *slurm_tool_find(const char *name, GError **error);

/* As tool_run. */
bool slurm_tool_run(const char *const *arguments, const char *input, int timeout_ms,
                    struct tool_answer *answer, GError **error);

/* The output of a command that must succeed within TOOL_TIMEOUT_MS. Free with g_free. */
char *slurm_tool_output(const char *const *arguments, GError **error);
/* The same with one more variable, NAME=VALUE, in its environment. */
char *slurm_tool_output_with(const char *const *arguments, const char *assignment, GError **error);

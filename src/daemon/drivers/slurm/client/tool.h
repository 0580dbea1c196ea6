/* Runs one of Slurm's commands, with no shell. Every function blocks, and any thread may call it.
 *
 * The command keeps this process's environment, less the variables that would change what it prints
 * or which jobs it acts on (SQUEUE_FORMAT, SCANCEL_USER and the like). It prints instants as Unix
 * seconds, and lists of array tasks in full. */
#pragma once

#include "base/error.h"

#define SLURM_TOOL_TIMEOUT_MS 30000

typedef struct slurm_answer {
    char *output;
    char *complaint; /* its standard error */
    int status;      /* its exit code; -1 if it never started, was killed or took too long */
} SlurmAnswer;

void slurm_answer_clear(struct slurm_answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmAnswer, slurm_answer_clear)

/* The first `name` on PATH that is not one of mete's look-alikes, or NULL. Free with g_free. */
char *slurm_tool_find(const char *name, GError **error);

/* `arguments` begin with the command's name and end with NULL; `input` may be NULL. True if the
 * command exited with 0; otherwise the error has its own words. Either way `answer` is filled, and
 * neither of its texts is NULL. A command that took too long may still have had its effect. */
bool slurm_tool_run(const char *const *arguments, const char *input, int timeout_ms,
                    struct slurm_answer *answer, GError **error);

/* The output of a command that must succeed within SLURM_TOOL_TIMEOUT_MS. Free with g_free. */
char *slurm_tool_output(const char *const *arguments, GError **error);
/* The same with one more variable, NAME=VALUE, in its environment. */
char *slurm_tool_output_with(const char *const *arguments, const char *assignment, GError **error);

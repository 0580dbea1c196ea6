#include "daemon/drivers/slurm/client/tool.h"

#include <string.h>

#define MOST_TRIES 200

/* Slurm's commands exit with 1 whatever is wrong, so only their words tell what it is. */
static enum error_code code_of(const char *words)
{
    static const char *const signs_of_absence[] = {
        "Unable to contact", "timed out",  "Zero Bytes", "Connection re",
        "standby mode",      "rate limit", "backoff"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs_of_absence); i++)
        if (strstr(words, signs_of_absence[i]))
            return CODE_UNREACHABLE;
    if (strstr(words, "Invalid job id"))
        return CODE_NO_SUCH_JOB;
    /* As the gate's script says of a job that was edited after it was read. */
    return strstr(words, "try again later") ? CODE_TRY_AGAIN : CODE_FAILED;
}

static const struct toolset tools = {
    "Slurm",
    (const char *const[]){"SACCT", "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SPRIO_",
                          "SQUEUE_", "SSHARE", "SLURM_CLUSTERS", "SLURM_JOB", "SLURM_DEBUG",
                          "SLURM_TIME_", "SLURM_BITSTR_", "SLURM_JSON", "SLURM_YAML", NULL},
    (const char *const[]){"SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", NULL},
    code_of,
};

char *slurm_tool_find(const char *name, GError **error)
{
    return tool_find(&tools, name, error);
}

bool slurm_tool_run(const char *const *arguments, const char *input, int timeout_ms,
                    struct tool_answer *answer, GError **error)
{
    return tool_run(&tools, arguments, input, NULL, timeout_ms, answer, error);
}

/* Asked to change the partition or account of a job that has no association, the controller returns
 * whatever errno its thread last had, and changes nothing. In 26.05 that is so nine times in ten.
 */
static bool failed_by_chance(const struct tool_answer *answer)
{
    return strstr(answer->complaint, "Resource temporarily unavailable for job") != NULL;
}

char *slurm_tool_output_with(const char *const *arguments, const char *assignment, GError **error)
{
    for (int tries = 1;; tries++) {
        g_auto(ToolAnswer) answer = {0};
        if (tool_run(&tools, arguments, NULL, assignment, TOOL_TIMEOUT_MS, &answer, error))
            return g_steal_pointer(&answer.output);
        if (tries == MOST_TRIES || !failed_by_chance(&answer))
            return NULL;
        g_clear_error(error);
    }
}

char *slurm_tool_output(const char *const *arguments, GError **error)
{
    return slurm_tool_output_with(arguments, NULL, error);
}

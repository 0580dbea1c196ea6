/* Slurm's commands that mete lacks. Without their links, a real Slurm's would answer about another
 * cluster's job of the same id. */
#include "cli/slurm_compat/command.h"

static int refuse(const struct slurm_line *line)
{
    return slurm_error("mete has no %s. %s", line->words[0],
                       slurm_command_named(line->words[0])->example + sizeof "# " - 1);
}

#define LACKING(command, advice)                                                                   \
    const struct slurm_command slurm_##command = {#command, "", "Not supported by mete",           \
                                                  "# " advice, .run = refuse}

LACKING(sattach, "`mete logs -f ID` follows a job's output, and `srun --jobid` enters it.");
LACKING(sbcast, "All of a job's nodes are this machine, so use cp.");
LACKING(sdiag, "`mete status` shows the scheduler's health.");
LACKING(sgather, "All of a job's nodes are this machine, so use cp.");
LACKING(sreport, "`mete stats` and `mete report` sum up usage.");
LACKING(strigger, "`mete start --notify` runs a command when a job starts or ends.");

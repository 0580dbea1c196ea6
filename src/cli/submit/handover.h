/* `mete submit` where the scheduler is on Slurm. */
#pragma once

/* Returns at once if the scheduler that argv names is not on Slurm, or if mete itself has the
 * answer, as for --help. Otherwise the process becomes sbatch, or srun for --pty, or exits. */
void handover_if_on_slurm(char **argv);

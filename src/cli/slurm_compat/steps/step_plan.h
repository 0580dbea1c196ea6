/* From srun's options, and what its job holds, to a step. */
#pragma once

#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/steps/step.h"
#include "formats/submit_options.h"

/* Runs the step, once the job has its CPUs and GPUs free, and returns srun's exit status. */
int step_plan_and_run(const struct slurm_line *line, const struct submit_options *given,
                      struct submission *command);

/* The part that needs no job: what srun's own options say. Release the binding. */
bool step_read_options(const struct slurm_line *line, const struct submit_options *given,
                       struct step *step, GError **error);

/* What one task of a step is told, and where it runs. */
#pragma once

#include "cli/slurm_compat/steps/step.h"

struct task_place task_place_of(const struct step *step, int32_t rank);
/* Free with g_strfreev. */
GStrv task_environment(const struct step *step, struct task_place place);
/* Keeps the calling process to the task's CPUs. */
void task_pin(const struct step *step, int32_t rank);

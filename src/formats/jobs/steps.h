/* What a job used, which Slurm records for each of its steps. */
#pragma once

#include "model/record.h"

/* Of one step, or of all of a job's so far. Each is NOT_MEASURED until it is known. */
struct step_use {
    double cpu_time_s;
    double peak_memory_mib; /* of all its tasks together */
    double energy_j;
    double gpu_percent; /* summed over its GPUs */
};

#define NO_STEP_USE ((struct step_use){NOT_MEASURED, NOT_MEASURED, NOT_MEASURED, NOT_MEASURED})

void step_use_add(struct step_use *all, const struct step_use *step);
/* The record keeps those of its own figures that are larger. */
void step_use_apply(const struct step_use *all, struct job_record *record);

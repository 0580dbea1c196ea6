#include "formats/jobs/steps.h"

/* Steps overlap, and each measures the energy of its whole nodes, so only CPU time adds up. */
void step_use_add(struct step_use *all, const struct step_use *step)
{
    if (step->cpu_time_s >= 0)
        all->cpu_time_s = MAX(all->cpu_time_s, 0) + step->cpu_time_s;
    all->peak_memory_mib = MAX(all->peak_memory_mib, step->peak_memory_mib);
    all->energy_j = MAX(all->energy_j, step->energy_j);
    all->gpu_percent = MAX(all->gpu_percent, step->gpu_percent);
}

void step_use_apply(const struct step_use *all, struct job_record *record)
{
    /* Slurm writes zeros where nothing gathers a figure. No process runs without memory. */
    bool was_sampled = all->peak_memory_mib > 0;
    if (all->cpu_time_s > 0 || was_sampled)
        record->cpu_time_s = MAX(record->cpu_time_s, all->cpu_time_s);
    if (was_sampled)
        record->peak_memory_mib = MAX(record->peak_memory_mib, all->peak_memory_mib);
    if (all->energy_j > 0)
        record->energy_j = MAX(record->energy_j, all->energy_j);
    int32_t gpus = record->allocated_gpus ? record->allocated_gpus : record->request.gpus;
    if (all->gpu_percent >= 0 && gpus > 0)
        record->gpu_util = MIN(all->gpu_percent / 100 / gpus, 1);
}

/* Work as the time for which it would fill an island, so that GPUs and memory count as CPUs do. */
#pragma once

#include "engine/queue/state.h"

/* The part of an island that one of each is. 0 for what does not count. */
struct machine_scale {
    int32_t island;
    double of_cpu;
    double of_gpu;
    double of_mib;
};

/* For the job's island. Only what the job itself takes counts, as nothing else is in its way. */
struct machine_scale machine_scale_for(const struct engine *engine, const struct job *job,
                                       const struct amounts *amounts);

/* By what the job asks for, and its usual time. */
double machine_work_s(const struct engine *engine, const struct machine_scale *scale,
                      const struct job *job);
/* How long the job's island takes to do as much work for each line that waits for it. */
int64_t machine_round_s(const struct engine *engine, const struct job *job);

/* The part of the island that these amounts take, of whichever resource they take most. */
static inline double machine_part(const struct machine_scale *scale, const struct amounts *amounts)
{
    return MAX(
        (double)amounts->cpus * scale->of_cpu,
        MAX((double)amounts->gpus * scale->of_gpu, (double)amounts->memory_mib * scale->of_mib));
}

/* Equal work that was added up in another order must give the same second. */
static inline int64_t machine_whole_s(double time_s)
{
    return (int64_t)(MIN(time_s, YEAR_S) + 1e-3);
}

#include "analysis/held.h"

const struct held_keys held_keys[HELD_COUNT] = {
    {"cpu", WAIT_CPUS, "cpus", "cpu_hours", "idle_cpu_hours", "saved_cpu_hours", "utilization",
     "cpus_in_use", "mean_cpus_in_use", "peak_cpus", "cpus", "sufficient_cpus", 1},
    {"memory", WAIT_MEMORY, "memory_gib", "memory_gib_hours", "idle_memory_gib_hours",
     "saved_memory_gib_hours", "memory_utilization", "memory_gib_in_use", "mean_memory_gib_in_use",
     "peak_memory_gib", "memory_mib", "sufficient_memory_mib", MIB_PER_GIB},
    {"gpu", WAIT_GPUS, "gpus", "gpu_hours", "idle_gpu_hours", "saved_gpu_hours", "gpu_utilization",
     "gpus_in_use", "mean_gpus_in_use", "peak_gpus", "gpus", "sufficient_gpus", 1},
};

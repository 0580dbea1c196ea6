/* A job's size in the terms of its options. A request has only the totals, so an update or a piece
 * of advice needs this to know what follows from what. */
#pragma once

#include "model/job.h"

/* Zero means "not asked for". */
struct job_size {
    int32_t tasks;
    int32_t tasks_per_node;
    int32_t tasks_per_gpu;
    int32_t cpus_per_task;
    int32_t cpus_per_node; /* at least */
    int32_t cpus_per_gpu;
    int32_t gpus_per_node;
    int32_t gpus_per_task;
    int64_t memory_per_cpu_mib;
    int64_t memory_per_gpu_mib;
    bool tasks_follow_nodes; /* it named several nodes, and no number of tasks */
};

int64_t job_size_cpus(const struct job_size *size, int64_t nodes, int64_t gpus);
/* 0 unless they are counted for each node or task. */
int64_t job_size_gpus(const struct job_size *size, int64_t nodes);
/* For the request's CPUs and GPUs. 0 unless it is counted for each of either. */
int64_t job_size_memory_mib(const struct job_size *size, const struct job_request *request);

#include "model/job_size.h"

#include "base/size.h"

int64_t job_size_cpus(const struct job_size *size, int64_t nodes, int64_t gpus)
{
    int64_t for_tasks = (int64_t)size->tasks * MAX(size->cpus_per_task, 1);
    int64_t on_nodes = size->cpus_per_node * MAX(nodes, 1);
    return MAX(for_tasks, MAX(on_nodes, size->cpus_per_gpu * gpus));
}

int64_t job_size_gpus(const struct job_size *size, int64_t nodes)
{
    return MAX(size->gpus_per_node * nodes, (int64_t)size->gpus_per_task * size->tasks);
}

static int64_t times_size(int64_t count, int64_t size_mib)
{
    return count > 0 && size_mib > SIZE_MAX_MIB / count ? SIZE_MAX_MIB : count * size_mib;
}

int64_t job_size_memory_mib(const struct job_size *size, const struct job_request *request)
{
    return size->memory_per_cpu_mib ? times_size(MAX(request->cpus, 1), size->memory_per_cpu_mib)
                                    : times_size(request->gpus, size->memory_per_gpu_mib);
}

#include "engine/clocks/machine_time.h"

#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"

static double part_of_one(int64_t taken, int64_t all)
{
    return taken > 0 && all > 0 ? 1 / (double)all : 0;
}

struct machine_scale machine_scale_for(const struct engine *engine, const struct job *job,
                                       const struct amounts *amounts)
{
    const struct cluster *cluster = engine->planner->cluster;
    int32_t island = island_of_job(engine, job);
    struct amounts all = {0};
    for (int32_t i = 0; i < cluster->node_type_count; i++) {
        const struct hardware *hardware = cluster->node_types[i].hardware;
        int64_t nodes =
            cluster->node_types[i].island == island ? cluster->node_types[i].node_count : 0;
        all.cpus += nodes * hardware_cpus(hardware);
        all.gpus += nodes * hardware_gpus(hardware);
        all.memory_mib += nodes * hardware->memory_mib;
    }
    return (struct machine_scale){island, part_of_one(amounts->cpus, all.cpus),
                                  part_of_one(amounts->gpus, all.gpus),
                                  part_of_one(amounts->memory_mib, all.memory_mib)};
}

double machine_work_s(const struct engine *engine, const struct machine_scale *scale,
                      const struct job *job)
{
    return estimates_usual_run_s(engine, job) *
           machine_part(scale, &job->job_class->fit_group->amounts);
}

int64_t machine_round_s(const struct engine *engine, const struct job *job)
{
    struct machine_scale scale =
        machine_scale_for(engine, job, &job->job_class->fit_group->amounts);
    return machine_whole_s(machine_work_s(engine, &scale, job) * lines_count_beside(engine, job));
}

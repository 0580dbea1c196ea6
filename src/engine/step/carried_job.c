#include "engine/step/carried_job.h"

#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/memory.h"

struct carried_job carried_job_pick_up(const struct engine *from, const struct job *job)
{
    struct carried_job carried = {job->id, job_request_of(job), .progress = job->progress};
    const struct placement *placement = memory_of(job, &carried.memory);
    if (job->running) {
        placement = &job->running->allocation.placement;
        carried.runs = true;
        carried.run = job->running->run;
    }
    carried.placement = placement ? placement_to_text(from->policy, placement) : NULL;
    return carried;
}

void carried_job_put_down(struct engine *to, struct carried_job *job)
{
    struct event event = {EVENT_RESTORE,
                          to->now_s,
                          job->id,
                          &job->request,
                          .progress = &job->progress,
                          .memory = &job->memory,
                          .run = job->runs ? &job->run : NULL,
                          .placement = job->placement};
    bool is_restored = jobs_restore(to, &event, NULL);
    g_assert(is_restored);
    carried_job_release(job);
}

void carried_job_release(struct carried_job *job)
{
    g_free(job->placement);
    g_free(job->kept_request);
}

/* Rule 3 of a pass: evicting as little as will let a job start. */
#pragma once

#include "engine/queue/state.h"

static inline bool may_preempt(const struct job *job)
{
    return job->job_class->admitted.qos->preempts || job->job_class->admitted.partition->preempts;
}

/* If evictions, with those under way, would let the job start, it stops the victims, books their
 * resources and returns true. `barred` is NULL, or nodes that the job must leave alone. */
bool preempt_for(struct engine *engine, struct job *job, const struct bitset *barred);

/* Whether it has evicted, and a job that was told to stop still holds something that it could use.
 * It keeps its booking meanwhile even if a limit blocks it, which its victims may be filling. */
bool awaits_victims(const struct engine *engine, const struct job *job);

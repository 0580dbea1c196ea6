/* A run from its start to its charge. */
#pragma once

#include "engine/state.h"

/* Takes over the claim, which must be for a start now. */
void runs_start(struct engine *engine, struct job *job, const struct claim *claim,
                const struct amounts *amounts);
/* For a job seen running. Takes over the placement. */
void runs_adopt(struct engine *engine, struct job *job, const struct run *run,
                struct placement placement);

/* The job keeps its resources until it is known to have ended. */
void runs_stop(struct engine *engine, struct job *job, enum job_state state, int64_t grace_s);
void runs_finish(struct engine *engine, struct job *job, enum job_state outcome, int64_t end_s);
void runs_undo_start(struct engine *engine, struct job *job);

void runs_expect_end(struct engine *engine, struct job *job, int64_t end_s);
/* Gives a new expected end to each job that has outlasted its old one. */
void runs_extend_overdue(struct engine *engine);

static inline bool run_is_stopping(const struct job *job)
{
    return job->progress.stop_as != JOB_PENDING;
}

static inline double run_usage_rate(const struct run *run)
{
    return run->amounts.billing * run->usage_factor;
}

/* A run from its start to its charge. */
#pragma once

#include "engine/queue/state.h"

/* All but its number, start and amounts. */
struct run run_as_admitted(const struct admitted_request *admitted);
/* Takes over the allocation, which must be for a start now. */
void runs_start(struct engine *engine, struct job *job, const struct allocation *allocation,
                const struct amounts *amounts);
/* Until the pass confirms it, nobody has heard of a start, and it can be taken back. */
static inline bool run_is_unconfirmed(const struct engine *engine, const struct job *job)
{
    return job->running->pass == engine->pass_count;
}
void runs_take_back(struct engine *engine, struct job *job);
/* Tells the dependants of the jobs started from that action on. */
void runs_confirm_starts(struct engine *engine, guint first_action);

/* For a job seen running. Takes over the placement. */
void runs_adopt(struct engine *engine, struct job *job, const struct run *seen,
                struct placement placement, const struct job_memory *memory);

/* The job keeps its resources until it is known to have ended. */
void runs_stop(struct engine *engine, struct job *job, enum job_state state, int64_t grace_s);
/* Tells a run that is stopping once more: the driver may have died before it passed the word on. */
void runs_repeat_stop(struct engine *engine, const struct job *job);
void runs_finish(struct engine *engine, struct job *job, enum job_state outcome, int64_t end_s);
/* Whether the job waits again after a run that ends in this state. */
bool runs_again(const struct job *job, enum job_state state);
/* Leaves no trace of the run, and the job neither waiting nor running. The names in the answer last
 * until the next step. */
struct run runs_lift(struct engine *engine, struct job *job);
void runs_undo_start(struct engine *engine, struct job *job);

static inline double run_usage_rate(const struct run *run)
{
    return run->amounts.billing * run->usage_factor;
}

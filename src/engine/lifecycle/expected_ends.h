/* When running jobs are expected to end: at their estimate, past that at their limit or the end of
 * their grace, and past that at each further minute. It follows from the run and the time alone, so
 * it is the same whenever the engine looks. */
#pragma once

#include "engine/queue/state.h"

/* For a job that a pass has just put on the timeline. */
/* What its limit and its estimate count from. Nobody knows when a suspended run will go on, so like
 * one with no limit it is taken to last a year more. */
static inline int64_t run_planned_from_s(const struct run *run)
{
    return run_counted_from_s(run) + (run->suspended_at_s ? YEAR_S : 0);
}

void expected_ends_watch(struct engine *engine, const struct job *job);
/* Puts a job that was seen running on the timeline, whatever is booked there. */
void expected_ends_impose(struct engine *engine, struct job *job);
/* After the job has been told to stop. */
void expected_ends_revise(struct engine *engine, struct job *job);
/* Gives a new end to each job that has outlasted its old one. */
void expected_ends_catch_up(struct engine *engine);
/* TIME_NEVER if nothing runs. */
int64_t expected_ends_next_s(struct engine *engine);

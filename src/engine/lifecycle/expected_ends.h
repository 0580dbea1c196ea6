/* When running jobs are expected to end: at their estimate, past that at their limit or the end of
 * their grace, and past that at each further minute. It follows from the run and the time alone, so
 * it is the same whenever the engine looks. */
#pragma once

#include "engine/queue/state.h"

/* For a job that a pass has just put on the timeline. */
void expected_ends_watch(struct engine *engine, const struct job *job);
/* Puts a job that was seen running on the timeline, whatever is booked there. */
void expected_ends_impose(struct engine *engine, struct job *job);
/* After the job has been told to stop. */
void expected_ends_revise(struct engine *engine, struct job *job);
/* Gives a new end to each job that has outlasted its old one. */
void expected_ends_catch_up(struct engine *engine);
/* TIME_NEVER if nothing runs. */
int64_t expected_ends_next_s(struct engine *engine);

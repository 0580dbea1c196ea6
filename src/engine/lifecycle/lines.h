/* Each user's eligible jobs, oldest first, where only the first in line can become overdue. Its
 * clock starts when it gets there, so a flood of jobs delays nobody but their owner.
 *
 * Who is first changes only in lines_settle(), and so never within a scan. */
#pragma once

#include "engine/queue/state.h"

/* NULL where the policy has no use for lines. */
struct lines *lines_new(const struct policy *policy);
void lines_free(struct lines *lines);

/* These put a job in the queue and in its line, or take it out of both if it is there. */
void lines_join(struct engine *engine, struct job *job);
void lines_leave(struct engine *engine, struct job *job);

/* For a job whose start is confirmed. */
void lines_note_start(struct engine *engine, const struct job *job);

/* Returns whether some job has become overdue by it, or is so no longer. */
bool lines_settle(struct engine *engine);

/* Gives a job that is out of the queue a place behind every job so far. */
void lines_send_to_back(struct engine *engine, struct job *job);

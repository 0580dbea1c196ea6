/* A user's eligible jobs in one partition and QOS, oldest first, where only the first in line can
 * become overdue. Its clock starts when it gets there, so a flood of jobs delays nobody but their
 * owner. Jobs that wait for other nodes, or under other limits, have a line of their own.
 *
 * Who is first changes only in lines_settle(), and so never within a scan. */
#pragma once

#include "engine/queue/state.h"

/* NULL where the policy has no use for lines. */
struct lines *lines_new(const struct policy *policy);
void lines_free(struct lines *lines);

/* These put a job in the queue and in its line, or take it out of both if it is there. */
void lines_join(struct engine *engine, struct job *job, bool is_newly_eligible);
void lines_leave(struct engine *engine, struct job *job);

/* Before an updated job joins again. One with another line or share holder begins anew. */
void lines_note_update(struct engine *engine, struct job *job, const struct job_class *old_class);

/* Whether they have one account and one island. */
bool lines_are_siblings(const struct engine *engine, const struct job *a, const struct job *b);

/* Sets back the clocks of this running job's siblings that are first in line. Whoever becomes such
 * a first meanwhile goes behind them. Returns as lines_settle(). */
bool lines_set_back(struct engine *engine, const struct job *job, int64_t delay_s,
                    bool even_overdue);

static inline int32_t island_of_job(const struct engine *engine, const struct job *job)
{
    return engine->planner->cluster->partition_islands[job->job_class->applicant->partition_index];
}

/* These go through all lines, in no order. One that is empty or unsettled may have no first. */
guint lines_count(const struct engine *engine);
struct job *lines_first_at(const struct engine *engine, guint index);
/* The lines that wait for the job's island. */
int32_t lines_count_beside(const struct engine *engine, const struct job *job);
/* Empty lines do not count, as a restart would know nothing of them. */
bool lines_owner_has_several(const struct engine *engine, const struct job *job);
/* The firsts of the owner's settled lines, one after `last`, which is NULL to begin. */
const struct job *lines_next_of_owner(const struct engine *engine, const struct job *job,
                                      const struct job *last);

/* Before the lines settle: who will be first in place of a first that has started; else NULL. */
const struct job *lines_follower_of(const struct engine *engine, const struct job *started);
/* Its clock then begins so long ago. */
void lines_give_head_start(struct engine *engine, const struct job *follower, int64_t head_start_s);

/* Returns whether some job has become overdue by it, or is so no longer. */
bool lines_settle(struct engine *engine);

/* The jobs that have become first in line by the last settling. */
const struct pointers *lines_newcomers(const struct engine *engine);
/* Its clock begins no sooner than so long from now. */
void lines_defer(struct engine *engine, struct job *newcomer, int64_t delay_s);
/* Of all usage. */
#define HEAVY_PART 0.1

bool lines_owner_is_heavy(struct engine *engine, const struct job *job);

/* Gives a job that is out of the queue a place behind every job so far. */
void lines_send_to_back(struct engine *engine, struct job *job);

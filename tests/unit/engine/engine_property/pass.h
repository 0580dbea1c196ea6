/* A finished pass, as the auditor goes over it. */
#pragma once

#include "rules.h"

struct pass {
    struct auditor *auditor;
    struct world *world;
    const struct scheduling_rules *rules;
    job_set running;          /* now, with those that this pass started */
    job_set started;          /* by this pass */
    job_set waiting;          /* eligible, and still waiting */
    job_set stopping;         /* running, but told to stop */
    bool may_have_taken_back; /* a start, which restarts the pass */
};

static inline struct opinion *opinion_of(const struct pass *pass, const struct job *job)
{
    return &pass->auditor->opinions[job->id];
}

static inline bool has_flag(const struct pass *pass, const struct job *job, enum qos_flag flag)
{
    return opinion_of(pass, job)->terms.qos->flags & flag;
}

/* ---- turn.c ---- */

unsigned partition_nodes(const struct pass *pass, const struct job *job);
/* The jobs that may have had their turn before this one. */
job_set possibly_before(const struct pass *pass, const struct job *job);
job_set running_at_turn(const struct pass *pass, job_set before);
/* Whether it may have had a booking in place before anyone's turn came. */
bool keeps_its_place(const struct pass *pass, const struct job *job);
/* A kept booking may have moved, or started, in a round of the pass before this job's last. */
void plan_at_turn(const struct pass *pass, const struct job *job, job_set before,
                  struct plan *plan);
bool is_surely_blocked(const struct pass *pass, const struct job *job);
/* The nodes that the flags of those before it, or its own, may close to the job. */
unsigned nodes_possibly_barred(const struct pass *pass, const struct job *job, job_set before);
/* -1 stands for `scheduling.bookings`. */
int32_t pool_of(const struct pass *pass, const struct job *job);
int32_t bookings_allowed(const struct pass *pass, const struct job *job);
int64_t longest_grace_s(const struct pass *pass);
/* A start may block a job that had booked, move the elastic cap or bear on a dependency. The pass
 * is then repeated, and what it had started stands before everyone. */
bool may_have_been_repeated(const struct pass *pass, job_set before);

/* ---- waiting.c ---- */

/* Backfill by shortest first, and the round for soft limits, come after everyone else's turn. */
void check_waiting(const struct pass *pass, const struct job *job);
/* What backfill has started since must not set back a kept booking, nor that of the first in line.
 */
void check_booking_is_not_delayed(const struct pass *pass, const struct job *job);

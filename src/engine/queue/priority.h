/* The order in which a pass takes the eligible jobs. */
#pragma once

#include "engine/queue/state.h"
#include "engine/view.h"

enum rank {
    RANK_RUN_NOW,
    RANK_NEXT_TO_RUN,
    RANK_ORDINARY,
    RANK_COUNT,
};

/* A bit for each. */
unsigned priority_weighted_factors(const struct policy *policy);
/* Fills in those that are the same for the job class's whole fit group. */
void priority_fix_factors(const struct engine *engine, const struct job_class *job_class,
                          double *factors);

/* The job must not be inadmissible. */
struct priority_breakdown priority_of(struct engine *engine, const struct job *job);
static inline enum rank rank_of_job(const struct job *job)
{
    if (job_has_flag(job, QOS_RUN_NOW))
        return RANK_RUN_NOW;
    return job_has_flag(job, QOS_NEXT_TO_RUN) ? RANK_NEXT_TO_RUN : RANK_ORDINARY;
}

/* Falls as the job's priority rises. Jobs go by rank, then by this, then by id. */
int64_t priority_key(struct engine *engine, const struct job *job);
/* An overdue job has full urgency while it could book. After that it goes by this key. */
bool priority_is_overdue(const struct engine *engine, const struct job *job);
int64_t priority_backfill_key(struct engine *engine, const struct job *job);
bool priority_goes_before(struct engine *engine, const struct job *a, const struct job *b);

/* Jobs age alike, so time alone seldom changes their order. Where the priority `rises` with age,
 * this key leaves the time out, and orders such jobs as priority_key does; otherwise it is
 * priority_key. It holds until the time given, while the epoch stands. */
struct steady_key {
    int64_t key;
    int64_t until_s;
    bool rises;
};

struct steady_key priority_steady_key(struct engine *engine, const struct job *job);
int64_t priority_epoch(struct engine *engine);

/* Every eligible struct job, in that order. Unref the array. */
GPtrArray *priority_order(struct engine *engine);

/* Whether the order can change with time alone. */
bool priority_moves_with_time(const struct policy *policy);

/* The overdraft QOS if it applies now, else the job's own. */
const struct qos *shown_qos(const struct engine *engine, struct job_class *job_class);

/* Priorities, and the keys that sort jobs by them. Time alone changes the order of two jobs only at
 * a multiple of `every`, or when one becomes overdue. */
#pragma once

#include "engine/queue/state.h"
#include "engine/view.h"

enum rank {
    RANK_RUN_NOW,
    RANK_NEXT_TO_RUN,
    RANK_ORDINARY,
    RANK_COUNT,
};

static inline bool priority_goes_by_shares(const struct policy *policy)
{
    const double *weights = policy->priority.weights;
    return weights[FACTOR_FAIRSHARE] != 0 || weights[FACTOR_USAGE] != 0;
}

/* A bit for each. */
unsigned priority_weighted_factors(const struct policy *policy);
/* Fills in those that are the same for the whole fit group. */
void priority_fix_factors(const struct engine *engine, struct fit_group *fit_group);

/* The job must not be inadmissible. */
struct priority_breakdown priority_of(struct engine *engine, const struct job *job);
static inline enum rank rank_of_class(const struct job_class *job_class)
{
    if (job_class->qos_flags & QOS_RUN_NOW)
        return RANK_RUN_NOW;
    return job_class->qos_flags & QOS_NEXT_TO_RUN ? RANK_NEXT_TO_RUN : RANK_ORDINARY;
}

static inline enum rank rank_of_job(const struct job *job)
{
    return rank_of_class(job->job_class);
}

/* Falls as the job's priority rises. Jobs go by rank, then by this, then by id. */
int64_t priority_key(struct engine *engine, const struct job *job);
/* An overdue job has full urgency while it could book. After that it goes by this key. */
bool priority_is_overdue(const struct engine *engine, const struct job *job);
/* Whether its account has had less for its shares than others. */
bool priority_is_behind(struct engine *engine, const struct job *job);
/* Its user's usage for each share, against what is typical: 1 where all get their due. */
double priority_burden(struct engine *engine, const struct job *job);
int64_t priority_backfill_key(struct engine *engine, const struct job *job);

/* A key that holds until the time given, while the epoch stands. It is priority_key, but for a job
 * that has reached `max_age`: then it leaves age out, and orders such jobs as priority_key does. */
struct steady_key {
    int64_t key;
    int64_t until_s;
    bool has_max_age;
};

struct steady_key priority_steady_key(struct engine *engine, const struct job *job);

/* Both only rise. A refresh moves few users in rank, so their jobs alone need new keys. */
struct epoch {
    int64_t of_all;   /* any key may have changed */
    int64_t of_ranks; /* the version of the fair-share factors, unless `of_all` stands for that */
};

struct epoch priority_epoch(struct engine *engine);

static inline bool epochs_equal(struct epoch a, struct epoch b)
{
    return a.of_all == b.of_all && a.of_ranks == b.of_ranks;
}

/* The overdraft QOS if it applies now, else the job's own. */
const struct qos *shown_qos(const struct engine *engine, struct applicant *applicant);

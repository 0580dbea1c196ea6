/* Predictions at work in the engine: the estimates and urgency of job classes, and the wait after
 * which a job is overdue. All of it follows from the run samples and the jobs that are there, so an
 * engine that is given the same decides the same. */
#pragma once

#include "engine/queue/state.h"

#define URGENCY_UNKNOWN (-1.0)

struct estimator {
    struct predictor *predictor;
    struct scouts *scouts; /* NULL unless the policy has scouts */
    bool predicts;         /* the policy uses predictions */
    bool learns;           /* it does, or hints or estimated starts are wanted */
    GPtrArray *news;       /* the struct user_history that have changed since the last scan */
    int64_t longest_wait_s;
    int64_t overdue_after_s;
    int64_t overdue_change_count;
};

struct estimator *estimates_new(const struct policy *policy);
void estimates_free(struct estimator *estimates);
/* For a successor that has no jobs yet. */
void estimates_inherit(struct engine *successor, const struct engine *engine);

void estimates_learn(struct engine *engine, const struct run_sample *run_sample);
/* Gives the run what is predicted of it now. */
void estimates_note_start(const struct engine *engine, const struct job_class *job_class,
                          struct run *run);
/* Learns from a run that is ending, if its length says anything. The run sample has no user if not.
 */
struct run_sample estimates_note_end(struct engine *engine, const struct job *job,
                                     enum job_state state, int64_t end_s);

/* Sets an admitted job class's estimate and urgency, and keeps them up to date until it is dropped.
 */
void estimates_follow(struct engine *engine, struct job_class *job_class);
void estimates_drop(struct job_class *job_class);
/* Each counts a job in (+1) or out (-1), among its like jobs. */
void estimates_count_eligible(struct engine *engine, const struct job *job, int sign);
void estimates_count_running(struct engine *engine, const struct job *job, int sign);
/* Before a scan: applies what has changed since the last. */
void estimates_refresh(struct engine *engine);

/* In whole seconds, where the policy predicts. It is a day if nothing bounds it. */
double estimates_usual_run_s(const struct engine *engine, const struct job *job);

/* All but its `limit_s`. */
struct precedent estimates_precedent(const struct engine *engine,
                                     const struct job_request *request);

/* Within a scan, only the start of a scout makes them so. */
static inline bool estimates_are_stale(const struct engine *engine)
{
    return engine->estimates->news->len > 0;
}

/* The part of a job's cost that its width makes, in doublings. */
double estimates_width_cost(const struct engine *engine, const struct amounts *amounts);
void estimates_find_urgency(const struct engine *engine, struct job_class *job_class);

/* It is worked out only when it is wanted, as that of a running job never is. */
static inline double estimates_urgency(const struct engine *engine, struct job_class *job_class)
{
    if (job_class->urgency == URGENCY_UNKNOWN)
        estimates_find_urgency(engine, job_class);
    return job_class->urgency;
}

/* Whether its jobs usually end within the slack's `brief`. */
static inline bool estimates_is_brief(const struct engine *engine, struct job_class *job_class)
{
    if (engine->policy->scheduling.slack.brief_s > 0)
        estimates_urgency(engine, job_class);
    return job_class->is_brief;
}

/* When the running job is as likely to have ended as not, whether or not the policy plans by that.
 */
int64_t estimates_likely_end_s(struct engine *engine, const struct job *job);

/* Since when an eligible job has waited as the first in its line. */
static inline int64_t estimates_clock_s(const struct job *job)
{
    return MAX(job->progress.eligible_s, job->details->first_in_line_s);
}

/* For an eligible job; TIME_NEVER while it stands behind another in its line. */
static inline int64_t estimates_overdue_s(const struct engine *engine, const struct job *job)
{
    int64_t after_s = engine->estimates->overdue_after_s;
    if (!engine->lines)
        return job->progress.eligible_s + after_s;
    return job->is_first_in_line ? estimates_clock_s(job) + MAX(after_s, 1) : TIME_NEVER;
}

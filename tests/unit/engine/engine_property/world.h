/* A driver that plays a scenario to the engine, and the facts as they stand after its actions.
 * Nothing here depends on the auditor, so a run with none must give the same log. */
#pragma once

#include "engine/view.h"
#include "support/scenario.h"

enum phase {
    UNSEEN,
    WAITING,
    RUNNING,
    ENDED,
    REFUSED,
};

struct job {
    int32_t id;
    const struct job_script *script;
    const struct job_request *request;
    enum phase phase;
    bool held;
    int64_t submit_s;
    int64_t waiting_since_s; /* its submission, release or requeue */
    GArray *starts_s;        /* int64_t; for a job that never ran, its cancellation */
    int64_t end_s;
    enum job_state ended_as;
    int32_t run_count;

    struct run run; /* the latest, with interned names */
    struct resources on[MOST_NODES];
    int64_t finish_s; /* when its processes will be gone */
    enum job_state outcome;
    enum job_state stop_as; /* JOB_PENDING: it has not been told to stop */
    int64_t stop_by_s;
};

struct world {
    const struct scenario *scenario;
    struct policy *policies[POLICY_COUNT];
    const struct policy *policy;
    struct bank *bank;
    struct engine *engine;
    int64_t now_s;
    bool drained[MOST_NODES];
    struct job jobs[MOST_JOBS + 1]; /* by id */
    bool is_probing;                /* this tick is one that the engine said it did not need */
    struct auditor *auditor;        /* or NULL */
    GRand *random;
    GString *log;            /* the actions */
    GString *story;          /* the same, with the bookings that the auditor saw */
    const char *broken_rule; /* the first fault's format, which tells its kind */
    char *fault;
};

#define foreach_job(job, world)                                                                    \
    for (__typeof__ (&(world)->jobs[0])(job) = (world)->jobs + 1;                                  \
         (job) <= (world)->jobs + MOST_JOBS; (job)++)

/* NULL if a policy does not load. */
struct world *world_new(const struct scenario *scenario, GError **error);
void world_free(struct world *world);
/* Until nothing more can happen, or the first fault. */
void world_run(struct world *world);

/* Records a fault unless the condition holds. Returns the condition. */
bool expect(struct world *world, bool condition, const char *format, ...) G_GNUC_PRINTF(3, 4);

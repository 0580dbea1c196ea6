/* What a seed stands for: policies as YAML text, and a script of what users and operators do. */
#pragma once

#include "model/run.h"

#define MOST_NODES 4
#define MOST_JOBS 32
#define MOST_STEPS 64
#define POLICY_COUNT 2
/* Monday 2026-03-02, 22:00 UTC: two hours before a midnight. */
#define ORIGIN_S INT64_C(1772488800)

enum step_kind {
    STEP_SUBMIT,
    STEP_CANCEL,
    STEP_HOLD,
    STEP_RELEASE,
    STEP_REQUEUE,
    STEP_DRAIN,
    STEP_RESUME,
    STEP_RELOAD,
    STEP_DEPOSIT,
    STEP_KIND_COUNT,
};

struct step {
    int64_t time_s;
    enum step_kind kind;
    int32_t subject;  /* a job's id, a policy's index, or units to deposit */
    const char *name; /* a node or an account */
    int64_t from_s;   /* of a deposit */
    int64_t until_s;
};

struct job_script {
    struct job_request request; /* its names are static, and its dependencies are below */
    struct dependency dependencies[2];
    int64_t runtime_s;
    int64_t linger_s;       /* how long its processes outlast their limit or a stop */
    enum job_state outcome; /* JOB_NODE_FAIL strikes only its first run */
};

struct scenario {
    uint32_t seed;
    char *policies[POLICY_COUNT];          /* one line for each thing that can be left out */
    struct job_script jobs[MOST_JOBS + 1]; /* by id */
    struct step steps[MOST_STEPS];         /* in order of time */
    int32_t step_count;
};

void scenario_generate(struct scenario *scenario, uint32_t seed);
void scenario_release(struct scenario *scenario);
/* Times are in seconds from ORIGIN_S. Free with g_free. */
char *scenario_describe(const struct scenario *scenario);

/* Spreads a placement over `on`, which has a place for each node. */
void placement_spread(const struct placement *placement, struct resources *on);

/* What a seed stands for: policies as YAML text, and a script of what users and operators do. */
#pragma once

#include "model/run.h"

#define MOST_NODES 4
#define MOST_JOBS 32
#define MOST_STEPS 64
#define LARGE_NODES 16
#define LARGE_JOBS 500
#define LARGE_STEPS 1200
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
    /* Only scenario_enrich adds these. */
    STEP_UPDATE,
    STEP_FAIL_START,
    STEP_SEE_RUNNING,
    STEP_RESERVE,
    STEP_UNRESERVE,
    STEP_LOSE_CONTROL, /* time passes with no pass */
    STEP_TAKE_CONTROL,
    STEP_KIND_COUNT,
};

struct step {
    int64_t time_s;
    enum step_kind kind;
    int32_t subject;  /* a job's id, a policy's index, or units to deposit */
    const char *name; /* a node or an account */
    int64_t from_s;   /* of a deposit or a reservation */
    int64_t until_s;
    int32_t cpus;         /* of an update, or a reservation with no `name` of a node */
    int64_t time_limit_s; /* of an update, or a run that is seen */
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
    char *policies[POLICY_COUNT];           /* one line for each thing that can be left out */
    struct job_script jobs[LARGE_JOBS + 1]; /* by id */
    struct step steps[LARGE_STEPS];         /* in order of time */
    int32_t step_count;
    int32_t job_count;
    int32_t node_count;
    int32_t cpu_count;
};

/* With up to MOST_JOBS on MOST_NODES, or LARGE_JOBS on LARGE_NODES. */
void scenario_generate(struct scenario *scenario, uint32_t seed);
void scenario_generate_large(struct scenario *scenario, uint32_t seed);
/* Adds rarer rules, and events that only a driver gives the engine. It has dice of its own, so the
 * rest of a seed's scenario stays what it is. */
void scenario_enrich(struct scenario *scenario);
/* To some of the policies that have urgency. */
void scenario_add_scouts(struct scenario *scenario);
/* Gives some scenarios lines that are soon overdue, users who are soon heavy, and a cap to share.
 */
void scenario_add_competition(struct scenario *scenario);
/* In a few scenarios, five users have jobs of the whole machine, and a sixth has small ones. */
void scenario_fill_with_overdue_jobs(struct scenario *scenario);
/* Makes the plan deep and the estimates shorter than the limits, which a reservation then cuts. */
void scenario_crowd_before_reservation(struct scenario *scenario);
void scenario_add_step(struct scenario *scenario, struct step step);
void scenario_release(struct scenario *scenario);
/* Times are in seconds from ORIGIN_S. Free with g_free. */
char *scenario_describe(const struct scenario *scenario);

/* Spreads a placement over `on`, which has a place for each node. */
void placement_spread(const struct placement *placement, struct resources *on);

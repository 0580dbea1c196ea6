/* Caps on what one job, user, account or everyone may have at once, and the counts behind them. */
#pragma once

#include "base/pointers.h"
#include "engine/planner/planner.h"
#include "model/access.h"

struct rule {
    const struct policy *policy;
    const struct limit *limit;
    double caps[MEASURE_COUNT]; /* INFINITY where there is none; an elastic one's value now */
    unsigned measures;          /* a bit for each that it caps */
    GHashTable *by_subject;
    GPtrArray *counters;
    struct bitset *node_types; /* of an elastic rule: where it keeps resources idle */
};

/* Room under a cap that one scan keeps for an overdue job; see pass/earmarks.h. */
struct earmark {
    int64_t scan;
    int64_t job_id;
    int64_t from_s; /* its booked start, or when the caps that block it should have room */
    double amounts[MEASURE_COUNT];
};

/* What one user or account, or everyone, has under one rule. */
struct counter {
    const struct rule *rule;
    char *subject; /* NULL for `all` and `job` */
    double used[MEASURE_COUNT];
    double waiting[MEASURE_COUNT]; /* asked for by eligible jobs */
    struct earmark earmark;
};

struct limits {
    const struct policy *policy;
    struct rule *rules;
    struct pointers elastic_rules;
};

/* What one job has, or will have. It borrows all three. */
struct holding {
    const struct amounts *amounts;
    const struct demand *demand;
    const struct placement *placement; /* NULL until it is placed */
};

/* A cap that one more job would break. */
struct limit_violation {
    const struct limit *limit;
    const struct counter *counter; /* NULL where the job alone is too large */
    enum measure measure;
    double used;
    double wanted;
    double cap;
    const struct earmark *earmark; /* NULL unless the job would fit without it */
};

struct limits *limits_new(const struct cluster *cluster);
void limits_free(struct limits *limits);

/* How much of one of a limit's measures the job takes. */
double limit_measure_of(const struct policy *policy, const struct limit *limit,
                        enum measure measure, const struct holding *holding, int64_t time_limit_s);

/* Finds a hard cap that the job breaks all by itself, so that it could never run. */
bool limits_forbid(const struct policy *policy, const GPtrArray *binding,
                   const struct holding *holding, int64_t time_limit_s,
                   struct limit_violation *violation);

/* The counters of every rule that binds such a job, or NULL if none does. Unref the array. */
GPtrArray *limits_bind(struct limits *limits, const struct identity *who);

/* To each of the sums, by measure. */
void rule_add_holding(const struct rule *rule, double *sums, const struct holding *holding,
                      int sign);
/* Finds a cap of this counter that a start would break, beside the earmark if there is one. */
bool counter_blocks(const struct counter *counter, const struct holding *holding,
                    const struct earmark *earmark, struct limit_violation *violation);

/* These take the result of limits_bind. `sign` is +1 or -1. */
void limits_count_queued(const GPtrArray *counters, int more_jobs);
void limits_count_eligible(const GPtrArray *counters, const struct holding *holding, int sign);
void limits_count_running(const GPtrArray *counters, const struct holding *holding, int sign);

bool limits_queue_is_full(const GPtrArray *counters, struct limit_violation *violation);
/* Finds a cap that a start would break: a hard one if there is any, else a soft one. */
bool limits_block(const GPtrArray *counters, const struct holding *holding, int64_t time_limit_s,
                  struct limit_violation *violation);

/* `limit campus-cores allows account physics 300 CPUs`. Free with g_free. */
char *violation_describe_cap(const struct limit_violation *violation);
/* So much of what the cap measures. Free with g_free. */
char *violation_describe(const struct limit_violation *violation, double amount);

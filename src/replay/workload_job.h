/* A record as a workload holds it. Histories repeat few requests many times, so a job has only what
 * differs from one run to the next, and points to the rest. */
#pragma once

#include "model/record.h"

/* X(type, member here, member of struct job_record) */
#define WORKLOAD_JOB_FIELDS(X)                                                                     \
    X(const char *, id, id)                                                                        \
    X(const char *, raw_id, raw_id)                                                                \
    X(const char *, name, request.name)                                                            \
    X(const char *, dependency, dependency)                                                        \
    X(int64_t, submit_s, submit_s)                                                                 \
    X(int64_t, begin_s, request.begin_s)                                                           \
    X(int64_t, deadline_s, request.deadline_s)                                                     \
    X(int64_t, eligible_s, eligible_s)                                                             \
    X(int64_t, start_s, start_s)                                                                   \
    X(int64_t, end_s, end_s)                                                                       \
    X(int64_t, runtime_s, runtime_s)                                                               \
    X(int64_t, time_limit_s, request.time_limit_s)                                                 \
    X(const char *, node_list, node_list)                                                          \
    X(double, cpu_time_s, cpu_time_s)                                                              \
    X(double, peak_memory_mib, peak_memory_mib)                                                    \
    X(double, energy_j, energy_j)                                                                  \
    X(double, gpu_util, gpu_util)                                                                  \
    X(int32_t, exit_code, exit_code)                                                               \
    X(enum job_state, state, state)

struct workload_job {
    /* In this record the members that follow here are zero. */
    const struct job_record *common;
    WORKLOAD_JOB_FIELDS(DECLARE_FIELD)
    /* In a prepared workload, where a job that another scheduler ran has several runs. */
    bool ran_again;
    bool follows_run;    /* it waits for the end of the last arrival with its id */
    bool continues_run;  /* it went on from that at once, as after a resize */
    bool is_extra_run;   /* another of them stands for the job, and has its wait */
    bool is_earlier_run; /* only in workload_runs: a replay has just the next record of its job */
};

/* The whole record. Its text is the workload's. */
static inline struct job_record workload_job_record(const struct workload_job *job)
{
    struct job_record record = *job->common;
#define UNPACK(type, member, place) record.place = job->member;
    WORKLOAD_JOB_FIELDS(UNPACK)
#undef UNPACK
    return record;
}

/* Moves every instant that the job has. */
void workload_job_shift(struct workload_job *job, int64_t by_s);

/* What jobs have in common, each held once. */
struct commons {
    GPtrArray *records; /* struct job_record */
    GHashTable *index;
};

struct commons commons_new(void);
void commons_release(struct commons *commons);
/* The job's text goes into `strings`. */
struct workload_job commons_pack(struct commons *commons, const struct job_record *record,
                                 GStringChunk *strings);
/* A copy that may be changed, to which these struct workload_job then point. It has no index, and
 * borrows the text. */
struct commons commons_fork(const struct commons *commons, GArray *jobs);

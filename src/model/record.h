/* One run of a job, or a job that never ran, as a job file tells of it. */
#pragma once

#include "model/job.h"

#define UNKNOWN_USER "unknown"
#define CPUS_UNKNOWN (-1)

/* What the file does not say is NULL for text, TIME_NONE for instants and the run time, and
 * otherwise 0. `id` and `user` are always there. */
struct job_record {
    const char *id;
    const char *name;
    const char *user;
    const char *groups;
    const char *account;
    const char *partition;
    const char *qos;
    const char *tag;
    const char *reservation;
    const char *gpu_type;
    const char *features;
    const char *licenses;
    const char *dependency; /* in sbatch's syntax */

    int64_t submit_s; /* Unix seconds, like the other instants */
    int64_t begin_s;
    int64_t eligible_s;
    int64_t start_s;
    int64_t end_s;
    int64_t runtime_s;
    int64_t time_limit_s; /* or TIME_NEVER */

    int64_t memory_mib;
    int32_t cpus;           /* asked for; or CPUS_UNKNOWN */
    int32_t allocated_cpus; /* where the file tells the two apart */
    int32_t gpus;
    int32_t nodes;
    int32_t nice;
    enum job_state state;
    bool cpu_per_core;
    bool exclusive;
    bool interactive;
    bool from_swf; /* SWF has replay rules of its own */
};

/* A record that says nothing, of a job that completed. */
struct job_record job_record_blank(void);
/* Points the record's text into `strings`, so that it outlives its reader's next row. */
void job_record_keep(struct job_record *record, GStringChunk *strings);

/* A run time of 0 counts only with a start. */
bool job_record_ran(const struct job_record *record);
/* What the job asked for, without its dependencies. The text is the record's. */
struct job_request job_record_request(const struct job_record *record);

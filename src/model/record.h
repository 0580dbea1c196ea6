/* One run of a job, or a job that never ran, as a job file tells of it. */
#pragma once

#include "model/job.h"

#define UNKNOWN_USER "unknown"
#define CPUS_UNKNOWN (-1)
/* Earlier instants are not dates: they count from the start of some trace. */
#define FIRST_REAL_DATE_S (10 * YEAR_S)

/* What the file does not say is NULL for text, TIME_NONE for instants and the run time, and
 * otherwise 0. `id` and `user` are always there. */
struct job_record {
    const char *id;     /* as people see it: `1016_2` */
    const char *raw_id; /* Slurm's number for it, where the file has both */
    const char *name;
    const char *user;
    const char *groups;
    const char *account;
    const char *partition;
    const char *qos;
    const char *tag; /* the software used: Slurm's wckey, else its comment */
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
    int64_t runtime_s;    /* elapsed; so far, if it is unfinished */
    int64_t time_limit_s; /* or TIME_NEVER */

    /* Asked for, in all. Where a file has only what was allocated, that stands here too. */
    int64_t memory_mib;
    int32_t cpus; /* or CPUS_UNKNOWN */
    int32_t gpus;
    int32_t nodes;
    /* Held while it ran; 0 if it never did. Where a file has only the request, that stands here. */
    int64_t allocated_memory_mib;
    int32_t allocated_cpus;
    int32_t allocated_gpus;
    int32_t allocated_nodes;

    int32_t nice;
    enum job_state state;
    bool cpu_per_core;
    bool exclusive;
    bool interactive;
    bool from_swf; /* SWF has replay rules of its own */
};

/* What an input has columns for, or can work out from others. */
enum record_field {
    FIELD_NAME = 1 << 0,
    FIELD_USER = 1 << 1,
    FIELD_ACCOUNT = 1 << 2,
    FIELD_PARTITION = 1 << 3,
    FIELD_QOS = 1 << 4,
    FIELD_TAG = 1 << 5,
    FIELD_SUBMIT = 1 << 6,
    FIELD_ELIGIBLE = 1 << 7,
    FIELD_START = 1 << 8,
    FIELD_END = 1 << 9,
    FIELD_RUNTIME = 1 << 10,
    FIELD_TIME_LIMIT = 1 << 11,
    FIELD_CPUS = 1 << 12,
    FIELD_GPUS = 1 << 13,
    FIELD_MEMORY = 1 << 14,
    FIELD_NODES = 1 << 15,
    FIELD_STATE = 1 << 16,
};

/* A record that says nothing, of a job that completed. */
struct job_record job_record_blank(void);
/* Points the record's text into `strings`, so that it outlives its reader's next row. */
void job_record_keep(struct job_record *record, GStringChunk *strings);

/* Moves every instant that the record has. */
void job_record_shift(struct job_record *record, int64_t by_s);

/* A run time of 0 counts only with a start. */
bool job_record_ran(const struct job_record *record);
/* It still waited or ran when the file was written. */
static inline bool job_record_unfinished(const struct job_record *record)
{
    return record->state == JOB_PENDING || record->state == JOB_RUNNING;
}
/* It was stopped in a way that lets a job run again, so a later record may be of the same job. */
static inline bool job_record_interrupted(const struct job_record *record)
{
    return record->state == JOB_PREEMPTED || record->state == JOB_REQUEUED ||
           record->state == JOB_NODE_FAIL;
}
/* Works out what follows from the rest: the third of start, end and run time, and the request from
 * the allocation or the reverse. Readers have done this to the records that they give. */
void job_record_complete(struct job_record *record);
/* The fields for which the record has a value, but for FIELD_STATE, which cannot be told. */
uint32_t job_record_fields(const struct job_record *record);
/* What the job asked for, without its dependencies. The text is the record's. */
struct job_request job_record_request(const struct job_record *record);

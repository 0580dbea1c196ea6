/* What a job asks for, and the states that it passes through. */
#pragma once

#include "base/duration.h"

/* How long plans take a job with no time limit to last. */
#define UNLIMITED_PLAN_S YEAR_S
/* In a slowdown, a shorter job counts as this long. */
#define SLOWDOWN_BOUND_S 10

enum job_state {
    JOB_PENDING,
    JOB_RUNNING,
    JOB_COMPLETED,
    JOB_FAILED,
    JOB_TIMEOUT,
    JOB_CANCELLED,
    JOB_PREEMPTED,
    JOB_OUT_OF_MEMORY,
    JOB_NODE_FAIL,
    JOB_REQUEUED, /* of a run that was stopped in order to run again */
    JOB_REFUSED,
    JOB_STATE_COUNT,
};

/* `PENDING` and so on. Parsing ignores case. */
const char *job_state_name(enum job_state state);
bool job_state_parse(const char *name, enum job_state *state);

struct job_id_text {
    char text[40];
};

/* As people know a job: `15`, or `15_3` for a task of an array. */
struct job_id_text job_id_format(int64_t job_id, int64_t array_id, int32_t array_index);

/* Slurm numbers a task only when it starts, so its id here is made of its array's and its index. */
#define TASK_ID_BASE (INT64_C(1) << 52)
#define TASK_INDEX_BITS 22

static inline int64_t job_id_of_task(int64_t array_id, int32_t array_index)
{
    return TASK_ID_BASE + (array_id << TASK_INDEX_BITS) + array_index;
}

/* The number by which Slurm knows the job, or such a task's array. */
static inline int64_t job_id_number(int64_t job_id)
{
    return job_id >= TASK_ID_BASE ? (job_id - TASK_ID_BASE) >> TASK_INDEX_BITS : job_id;
}

/* Rises in order of arrival, with such a task at its array's place. */
static inline int64_t job_arrival(int64_t job_id)
{
    if (job_id >= TASK_ID_BASE)
        return job_id - TASK_ID_BASE;
    return (int64_t)((uint64_t)job_id << TASK_INDEX_BITS);
}

enum memory_basis {
    MEMORY_DEFAULT, /* the partition decides */
    MEMORY_TOTAL,
    MEMORY_PER_NODE,
    MEMORY_WHOLE_NODE, /* sbatch's --mem=0 */
};

enum dependency_kind {
    AFTER_START,
    AFTER_ANY,
    AFTER_OK,
    AFTER_NOT_OK,
    AFTER_NAMESAKES, /* `singleton` */
};

/* The engine forgets a job when it ends, so the driver says what became of the target, or of
 * those tasks of a target array that have ended. */
struct dependency_past {
    bool ended;      /* at least one has ended */
    bool failed;     /* at least one ended in any state but COMPLETED */
    int64_t start_s; /* the latest start, or cancellation, among them */
};

void dependency_past_merge(struct dependency_past *past, const struct dependency_past *more);

struct dependency {
    enum dependency_kind kind;
    int64_t target_id;
    bool whole_array; /* target_id is an array_id */
    int64_t delay_s;  /* AFTER_START only */
    struct dependency_past past;
};

/* Zero or NULL always means "not asked for"; only `user` and `cpus` must be set. */
struct job_request {
    const char *name;
    const char *user;
    const char *groups; /* the user's, as `a,b,c` */
    const char *account;
    const char *partition; /* `a,b`: the first that admits the job */
    const char *qos;
    const char *reservation; /* run only inside this one */

    int32_t cpus;  /* in all */
    int32_t nodes; /* exactly so many, with even shares; 0: spread anywhere */
    int32_t gpus;  /* in all */
    enum memory_basis memory_basis;
    int64_t memory_mib;
    const char *gpu_type;
    const char *features;       /* `a&b|c`: `&` or `,` is and, which binds tighter than `|` */
    const char *licenses;       /* `matlab:2,ansys` */
    const char *only_nodes;     /* a host list */
    const char *excluded_nodes; /* a host list */

    int64_t time_limit_s;    /* TIME_NEVER asks for no limit */
    int64_t known_runtime_s; /* seen only under `estimates: exact` */
    int64_t begin_s;
    int32_t name_family; /* set by the engine alone, where it predicts run times */
    int32_t nice;        /* the driver keeps negative values to operators */

    int64_t array_id;       /* the same for all tasks of an array */
    int32_t array_index;    /* only names the task */
    int32_t array_throttle; /* most tasks that run at once */

    const struct dependency *dependencies;
    int32_t dependency_count;
    bool any_dependency_suffices;

    bool cpu_per_core; /* --hint=nomultithread */
    bool exclusive;
    bool no_requeue;
};

/* A deep copy in one block. Free with g_free. */
struct job_request *job_request_copy(const struct job_request *request);
/* Whether every text field is the same in both. */
bool job_request_texts_equal(const struct job_request *a, const struct job_request *b);

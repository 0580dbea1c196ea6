/* What a job asks for, and the states that it passes through. */
#pragma once

#include "base/duration.h"
#include "model/job_fields.h"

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

/* Only `user` and `cpus` must be set. */
struct job_request {
    JOB_FIELDS(DECLARE_FIELD)
    bool any_dependency_suffices;
    int32_t dependency_count;
    const struct dependency *dependencies;
};

/* A deep copy in one block. Free with g_free. */
struct job_request *job_request_copy(const struct job_request *request);

/* The fields that are an applicant's key, or a FIT_KEY: a request with those alone, and their hash
 * and equality, for tables of struct job_request. */
struct job_request applicant_key(const struct job_request *request);
guint applicant_key_hash(const void *request);
gboolean applicant_keys_equal(const void *left, const void *right);
struct job_request fit_key(const struct job_request *request);
guint fit_key_hash(const void *request);
gboolean fit_keys_equal(const void *left, const void *right);
/* Those two keys as one request, which borrows their texts. */
struct job_request job_request_of_keys(const struct job_request *applicant,
                                       const struct job_request *fit);
bool job_request_has_only_class_keys(const struct job_request *request);

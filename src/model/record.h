/* One run of a job, or a job that never ran, as a job file tells of it. */
#pragma once

#include "model/field.h"
#include "model/run.h"

#define UNKNOWN_USER "unknown"
#define CPUS_UNKNOWN (-1)
#define MEASURE_MAX INT64_C(1000000000000000)
/* A row with the id of an interrupted run is of another job if it was submitted later than this. */
#define REQUEUE_WITHIN_S (7 * DAY_S)
/* Earlier instants are not dates: they count from the start of some trace. */
#define FIRST_REAL_DATE_S (10 * YEAR_S)

/* What a record has beside its request, in the form of JOB_FIELDS. */
// clang-format off
#define RECORD_FIELDS(X)                                                                           \
    /* As people see it, `1016_2`; and Slurm's number for it, where the file has both. */          \
    X(const char *, id, JOB_TEXT_MAX, IN_HISTORY | ANONYMIZE, .letter = 'i', .keeps_numbers = true)\
    X(const char *, raw_id, JOB_TEXT_MAX, IN_HISTORY | ANONYMIZE,                                  \
      .letter = 'i', .keeps_numbers = true)                                                        \
    /* In sbatch's syntax, with those ids. The request's own dependencies are left empty. */       \
    X(const char *, dependency, JOB_LIST_MAX, IN_HISTORY | ANONYMIZE,                              \
      .letter = 'i', .separators = ",?:+", .keeps_numbers = true)                                  \
    /* The software used: Slurm's wckey, else its comment. */                                      \
    X(const char *, tag, JOB_TEXT_MAX, IN_HISTORY | ANONYMIZE, .letter = 't')                      \
                                                                                                   \
    /* Unix seconds. */                                                                            \
    X(int64_t, submit_s, TIME_NEVER, IN_HISTORY, .min = TIME_NONE)                                 \
    X(int64_t, eligible_s, TIME_NEVER, IN_HISTORY, .min = TIME_NONE)                               \
    X(int64_t, start_s, TIME_NEVER, IN_HISTORY, .min = TIME_NONE)                                  \
    X(int64_t, end_s, TIME_NEVER, IN_HISTORY, .min = TIME_NONE)                                    \
    /* Elapsed; so far, if it is unfinished. */                                                    \
    X(int64_t, runtime_s, TIME_NEVER, IN_HISTORY, .min = TIME_NONE)                                \
                                                                                                   \
    /* Held in all while it ran; 0 if it never did. */                                             \
    X(int64_t, allocated_memory_mib, SIZE_MAX_MIB, IN_HISTORY)                                     \
    X(int32_t, allocated_cpus, INT32_MAX, IN_HABITS | IN_HISTORY)                                  \
    X(int32_t, allocated_gpus, INT32_MAX, IN_HISTORY)                                              \
    X(int32_t, allocated_nodes, INT32_MAX, IN_HISTORY)                                             \
                                                                                                   \
    /* Where it ran, as a host list; and the type of the GPUs that it held, if all had one. */     \
    X(const char *, node_list, JOB_LIST_MAX, IN_HISTORY | ANONYMIZE)                               \
    X(const char *, allocated_gpu_type, JOB_TEXT_MAX, IN_HISTORY | ANONYMIZE, .letter = 'm')       \
    /* What its own scheduler last gave as the cause of its waiting, or of its end. */             \
    X(const char *, reason, JOB_TEXT_MAX, IN_HISTORY | ANONYMIZE)                                  \
                                                                                                   \
    /* Each of these is NOT_MEASURED where the record is silent. */                                \
    /* What its own scheduler billed for each unit of time. */                                     \
    X(double, billing, MEASURE_MAX, IN_HISTORY, .min = NOT_MEASURED)                               \
    /* Of a run that mete imported: the fair-share usage that each of its seconds added. */        \
    X(double, imported_usage_rate, MEASURE_MAX, IN_HISTORY, .min = NOT_MEASURED)                   \
    /* Used by all its processes together. */                                                      \
    X(double, cpu_time_s, MEASURE_MAX, IN_HISTORY, .min = NOT_MEASURED)                            \
    X(double, peak_memory_mib, MEASURE_MAX, IN_HISTORY, .min = NOT_MEASURED)                       \
    X(double, energy_j, MEASURE_MAX, IN_HISTORY, .min = NOT_MEASURED)                              \
    /* From 0 to 1, over all its GPUs. */                                                          \
    X(double, gpu_util, 1, IN_HISTORY, .min = NOT_MEASURED)                                 \
    /* As a shell gives it: 128 + N after signal N. */                                             \
    X(int32_t, exit_code, INT32_MAX, IN_HISTORY, .min = NOT_MEASURED)                              \
                                                                                                   \
    X(enum job_state, state, JOB_STATE_COUNT - 1, IN_HISTORY)                                      \
    X(bool, interactive, 1, IN_HABITS | IN_HISTORY)                                                \
    /* The request's `nodes` is only the fewest that it would take, as in Slurm. */                \
    X(bool, nodes_are_least, 1, IN_HISTORY)                                                        \
    /* It began later than a start that had been booked for it. Only mete records this. */         \
    X(bool, is_near_miss, 1, IN_HISTORY)                                                           \
    /* mete scheduled it, so the request is the one that the engine saw, with no gap to fill. */   \
    X(bool, from_mete, 1, IN_HISTORY)                                                              \
    /* It has no CPUs of its own, and a replay lets its GPUs stand for them. */                    \
    X(bool, counts_only_gpus, 1, 0)                                                                \
    /* SWF has replay rules of its own. */                                                         \
    X(bool, from_swf, 1, 0)
// clang-format on

/* What the file does not say is NULL for text, TIME_NONE for the record's own instants and the run
 * time, CPUS_UNKNOWN, NOT_MEASURED, and otherwise 0. `id` and `user` are always there. Where a file
 * has only the request or only the allocation, that stands for both. */
struct job_record {
    /* Its IN_HISTORY fields. The account, partition, QOS and time limit are those that applied.
     * Memory with MEMORY_DEFAULT as its basis is a total. */
    struct job_request request;
    RECORD_FIELDS(DECLARE_FIELD)
};

/* JOB_FIELDS and RECORD_FIELDS. */
extern const struct job_field record_fields[];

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
    FIELD_NEAR_MISS = 1 << 17,
};

/* A record that says nothing, of a job that completed. */
// clang-format off
#define JOB_RECORD_BLANK {                                                                         \
    .request.cpus = CPUS_UNKNOWN, .state = JOB_COMPLETED,                                          \
    .submit_s = TIME_NONE, .eligible_s = TIME_NONE, .start_s = TIME_NONE, .end_s = TIME_NONE,      \
    .runtime_s = TIME_NONE,                                                                        \
    .billing = NOT_MEASURED, .imported_usage_rate = NOT_MEASURED, .cpu_time_s = NOT_MEASURED,      \
    .peak_memory_mib = NOT_MEASURED, .energy_j = NOT_MEASURED, .gpu_util = NOT_MEASURED,           \
    .exit_code = NOT_MEASURED}
// clang-format on

static inline struct job_record job_record_blank(void)
{
    return (struct job_record)JOB_RECORD_BLANK;
}

#define CACHE_LINE_BYTES 64

/* Unless it is inlined, GCC takes this for a function without effect. */
__attribute__((always_inline)) static inline void
job_record_prefetch(const struct job_record *record)
{
    for (size_t at = 0; at < sizeof *record; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)record + at);
}

/* Points the record's text into `strings`, so that it outlives its reader's next row. */
void job_record_keep(struct job_record *record, GStringChunk *strings);

struct text_room {
    char *next;
    char *end;
    GStringChunk *overflow; /* takes what does not fit, and the room is then full */
};
/* The same, but equal texts are not shared, which is quicker. */
void job_record_copy_texts(struct job_record *record, struct text_room *room);

/* Leaves nothing of where, when and how it ran but its state and what it held. */
void job_record_forget_run(struct job_record *record);

/* A run time of 0 counts only with a start. */
bool job_record_ran(const struct job_record *record);
/* Its state or its use shows that it ran, but not for how long. */
bool job_record_ran_untimed(const struct job_record *record);
/* It still waited or ran when the file was written. */
static inline bool job_record_unfinished(const struct job_record *record)
{
    return record->state == JOB_PENDING || record->state == JOB_RUNNING;
}
/* It was stopped in a way that lets a job run again, so a later record may be of the same job. */
static inline bool job_state_interrupts(enum job_state state)
{
    return state == JOB_PREEMPTED || state == JOB_REQUEUED || state == JOB_NODE_FAIL;
}
static inline bool job_record_interrupted(const struct job_record *record)
{
    return job_state_interrupts(record->state);
}
/* Works out what follows from the rest: the third of start, end and run time, and the request from
 * the allocation or the reverse. Readers have done this to the records that they give. */
void job_record_complete(struct job_record *record);
/* The fields for which the record has a value, but for FIELD_STATE, which cannot be told. */
uint32_t job_record_fields(const struct job_record *record);
/* The memory that it asked for, in all. */
int64_t job_record_memory_mib(const struct job_record *record);
/* Makes that the request's memory. */
void job_record_total_memory(struct job_record *record);
/* Puts the GPUs, nodes and memory that it held in place of those that it asked for. */
void job_record_ask_for_allocation(struct job_record *record);

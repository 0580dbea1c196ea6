/* Every field of a job's request, listed once. The struct, its copy, hash and equality, its JSON on
 * the socket and in the database, and its column in job files all follow from this table. */
#pragma once

/* In bytes. */
#define JOB_TEXT_MAX 1024
#define JOB_LIST_MAX 65536

enum job_field_flag {
    /* Who gives the value. A field with neither is the engine's, and is never stored. */
    FROM_USER = 1 << 0,
    FROM_SCHEDULER = 1 << 1,
    /* Jobs that differ in it are in different job classes: admission or the pass looks at it. */
    CLASS_KEY = 1 << 2,
    /* Jobs that differ in it may fit in different places. It must be a CLASS_KEY too. */
    FIT_KEY = 1 << 3,
    /* History, imports and job files carry it. Its column has the member's name. */
    IN_HISTORY = 1 << 4,
    /* It may name somebody, so `convert --anonymize` hides it. */
    ANONYMIZE = 1 << 5,
    /* A model of habits keeps it, and gives it to the jobs that it makes up. */
    IN_HABITS = 1 << 6,
    /* A CLASS_KEY that tells how long the job runs. One that is neither this nor a FIT_KEY tells
     * who asks, and on what terms: it is an applicant's key. */
    LENGTH_KEY = 1 << 7,
};

/* What the hardware or the policy must have for the job to run. */
#define DEMAND (FROM_USER | CLASS_KEY | FIT_KEY | IN_HISTORY)

/* X(type, member, bound, flags, any further members of struct job_field)
 *
 * The bound is a number's largest value, or a text's greatest length. A member's name is its key in
 * stored JSON, so it never changes. Zero or NULL always means "not asked for". */
// clang-format off
#define JOB_FIELDS(X)                                                                              \
    X(const char *, name, JOB_TEXT_MAX, FROM_USER | IN_HISTORY | ANONYMIZE, .letter = 'j')         \
    X(const char *, user, JOB_TEXT_MAX, FROM_SCHEDULER | CLASS_KEY | IN_HISTORY | ANONYMIZE,       \
      .letter = 'u')                                                                               \
    /* The user's, as `a,b,c`. */                                                                  \
    X(const char *, groups, INT32_MAX,                                                             \
      IN_HABITS | FROM_SCHEDULER | CLASS_KEY | IN_HISTORY | ANONYMIZE,                             \
      .letter = 'g', .separators = ",")                                                            \
    X(const char *, account, JOB_TEXT_MAX,                                                         \
      IN_HABITS | FROM_USER | CLASS_KEY | IN_HISTORY | ANONYMIZE,                                  \
      .letter = 'a')                                                                               \
    /* `a,b`: the first that admits the job. */                                                    \
    X(const char *, partition, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE,                       \
      .letter = 'p', .separators = ",")                                                            \
    X(const char *, qos, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE, .letter = 'q')              \
    /* Run only inside this one. */                                                                \
    X(const char *, reservation, JOB_TEXT_MAX, DEMAND | ANONYMIZE, .letter = 'r')                  \
                                                                                                   \
    /* CPUs and GPUs in all. Exactly so many nodes, with even shares; 0: spread anywhere. */       \
    X(int32_t, cpus, NODE_CPUS_MAX, IN_HABITS | DEMAND)                                            \
    X(int32_t, nodes, NODE_CPUS_MAX, IN_HABITS | DEMAND)                                           \
    X(int32_t, gpus, NODE_CPUS_MAX, IN_HABITS | DEMAND)                                            \
    X(enum memory_basis, memory_basis, MEMORY_WHOLE_NODE, DEMAND,                                  \
      .words = "default,total,per_node,whole_node")                                                \
    X(int64_t, memory_mib, SIZE_MAX_MIB, IN_HABITS | DEMAND)                                       \
    X(const char *, gpu_type, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE, .letter = 'm')         \
    /* On each node: `scratch:100`. GPUs are here only if they are of several types. */            \
    X(const char *, gres, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE,                            \
      .letter = 'x', .separators = ",:", .keeps_numbers = true)                                    \
    /* `a&b|c`: `&` or `,` is and, which binds tighter than `|`. */                                \
    X(const char *, features, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE,                        \
      .letter = 'f', .separators = ",&|")                                                          \
    /* `matlab:2,ansys` */                                                                         \
    X(const char *, licenses, JOB_TEXT_MAX, IN_HABITS | DEMAND | ANONYMIZE,                        \
      .letter = 'l', .separators = ",:", .keeps_numbers = true)                                    \
    /* Host lists. */                                                                              \
    X(const char *, only_nodes, JOB_LIST_MAX, DEMAND | ANONYMIZE)                                  \
    X(const char *, excluded_nodes, JOB_LIST_MAX, DEMAND | ANONYMIZE)                              \
                                                                                                   \
    /* TIME_NEVER asks for no limit. */                                                            \
    X(int64_t, time_limit_s, TIME_NEVER,                                                           \
      IN_HABITS | FROM_USER | CLASS_KEY | LENGTH_KEY | IN_HISTORY)                                 \
    /* Seen only under `estimates: exact`. */                                                      \
    X(int64_t, known_runtime_s, TIME_NEVER, CLASS_KEY | LENGTH_KEY)                                \
    X(int64_t, begin_s, 8000 * YEAR_S, FROM_USER | IN_HISTORY)                                     \
    /* The job is cancelled once it could no longer end by then. */                                \
    X(int64_t, deadline_s, 8000 * YEAR_S, FROM_USER | IN_HISTORY)                                  \
    /* Set where the engine predicts run times. */                                                 \
    X(int32_t, name_family, INT32_MAX, CLASS_KEY | LENGTH_KEY)                                     \
    /* The driver keeps negative values to operators. */                                           \
    X(int32_t, nice, INT32_MAX, FROM_USER | CLASS_KEY | IN_HISTORY, .min = -INT32_MAX)             \
                                                                                                   \
    /* The same for all tasks of an array. In history, a task's id tells of these two. */          \
    X(int64_t, array_id, INT64_MAX, FROM_SCHEDULER | CLASS_KEY)                                    \
    X(int32_t, array_index, INT32_MAX, FROM_SCHEDULER)                                             \
    /* The most tasks that run at once. */                                                         \
    X(int32_t, array_throttle, INT32_MAX, FROM_SCHEDULER | CLASS_KEY | IN_HISTORY)                 \
                                                                                                   \
    /* --hint=nomultithread */                                                                     \
    X(bool, cpu_per_core, 1, IN_HABITS | DEMAND)                                                   \
    X(bool, exclusive, 1, IN_HABITS | DEMAND)                                                      \
    X(bool, no_requeue, 1, FROM_USER | IN_HISTORY)

/* For an X: a member's declaration; its value as text or NULL, and as a number or 0; and its place,
 * if it is text. */
#define DECLARE_FIELD(type, member, ...) type member;
#define TEXT_OF(value) _Generic(value, const char *: (value), default: (const char *)NULL)
#define NUMBER_OF(value) _Generic(value, const char *: 0, default: (value))
#define TEXT_AT(place) _Generic(*(place), const char *: (place), default: (const char **)NULL)
// clang-format on

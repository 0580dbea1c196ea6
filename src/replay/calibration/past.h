/* A recorded schedule laid on a policy's cluster: what each job needed, and where and when it ran.
 * Everything that is learnt from a record is learnt from this. */
#pragma once

#include "engine/view.h"
#include "model/access.h"
#include "replay/workload.h"

#define POOLS_MAX 64 /* so that a set of them is a word */
#define WHOLE_CLUSTER 0

struct load {
    int64_t cpus;
    int64_t memory_mib;
    int64_t gpus;
};

/* The nodes that some jobs could use. Pools may overlap. */
struct pool {
    struct bitset *nodes;
    struct load total;
    uint64_t neighbours; /* the pools with jobs that share a node with it, itself included */
};

/* Jobs of one owner that asked for the same. */
struct past_class {
    uint32_t number;
    uint32_t pool;
    struct identity who;
    struct amounts need;
    int64_t limit_s;
    int32_t node_count; /* 0: any */
    bool is_exclusive;
    bool minds_nodes; /* it may not fit although its pool has enough in all */
    /* What may have held it back that a record does not show; WAIT_UNEXPLAINED if nothing. */
    enum wait_cause excuse;
};

struct past_share {
    int32_t node;
    int32_t cpus;
    int32_t memory_mib;
    int32_t gpus;
};

struct past_job {
    const struct past_class *class; /* NULL if it has no recorded start */
    int64_t submit_s;
    int64_t eligible_s;
    int64_t start_s;
    int64_t end_s; /* after start_s */
    size_t first_share;
    uint32_t share_count;
    uint32_t record;     /* the place of its job in the workload that is replayed */
    bool is_earlier_run; /* the next is of the same record */
    bool can_be_held;    /* a replay holds a job only once: before this run */
    bool has_excuse;     /* a dependency or a throttle, whose end the record does not give */
};

/* A time in which nodes or CPUs were kept from jobs: an outage, or a reservation's occurrence. */
struct closure {
    int64_t start_s;
    int64_t end_s;
    enum wait_cause cause;
    bool is_planned;
    bool names_nodes;             /* and not all of them */
    const struct selector *allow; /* or NULL */
    int64_t *cpus;                /* of each pool */
};

typedef struct past {
    struct policy *policy;
    struct past_job *jobs; /* one for each of workload_runs */
    size_t job_count;
    uint32_t *by_start; /* of those with a start */
    uint32_t *by_end;
    size_t started_count;
    GPtrArray *classes;
    struct pool pools[POOLS_MAX];
    uint32_t pool_count;
    uint64_t *pools_of_node;
    GArray *shares;
    bool knows_places; /* from the record; else they are guessed */
    GArray *closures;  /* by their starts */
    int64_t reach_s;   /* see workload_reach_s */
    GStringChunk *names;
} Past;

/* The workload is from workload_runs, and flattened if the policy's cluster is a flat pool. */
struct past *past_new(struct policy *policy, const struct workload *workload);
void past_free(struct past *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Past, past_free)
/* Takes on the limits, outages and reservations of a policy that is otherwise the same. */
void past_amend(struct past *past, struct policy *policy, const struct workload *workload);

/* The request as the engine takes it in a replay, without what ties it to a time. */
struct job_request past_request(struct engine *engine, const struct job_record *record);

/* Whether its wait is the one that counts for its job, which is in `workload`. */
static inline bool past_has_wait(const struct past_job *job, const struct workload *workload)
{
    return job->class && !job->is_earlier_run && !workload_at(workload, job->record)->is_extra_run;
}

static inline const struct past_share *past_shares(const struct past *past,
                                                   const struct past_job *job)
{
    return &g_array_index(past->shares, struct past_share, job->first_share);
}

/* When its scheduler had to expect its end. */
static inline int64_t past_limit_end_s(const struct past_job *job)
{
    return MAX(job->start_s + job->class->limit_s, job->end_s);
}

int64_t past_cpus_in_pool(const struct past *past, const struct past_job *job, uint32_t pool);

#define pools_foreach(pool, set)                                                                   \
    for (uint64_t pool##_rest = (set), (pool) = 0;                                                 \
         pool##_rest && ((pool) = (uint64_t)__builtin_ctzll(pool##_rest), true);                   \
         pool##_rest &= pool##_rest - 1)

/* Starts and ends in order of time, the ends of an instant first. It starts zeroed. */
struct past_cursor {
    size_t started;
    size_t ended;
};

struct past_change {
    int64_t time_s; /* TIME_NEVER after the last */
    uint32_t job;
    int sign; /* +1 for a start */
};

struct past_change past_peek(const struct past *past, const struct past_cursor *cursor);
/* False if the next change is after `until_s`. */
bool past_take(const struct past *past, struct past_cursor *cursor, int64_t until_s,
               struct past_change *change);

/* One run of a job: where it is, and the terms on which it started. */
#pragma once

#include "model/job.h"
#include "model/policy.h"

/* Neighbours in policy->nodes, with the same hardware, that each give the same resources. */
struct node_share {
    int32_t first_node;
    int32_t node_count;
    struct resources each;
};

static inline int32_t share_end_node(const struct node_share *share)
{
    return share->first_node + share->node_count;
}

struct placement {
    struct node_share *shares; /* in the nodes' order */
    int32_t count;
};

/* An allocation's totals. placement_count gives those of each resource type. */
struct amounts {
    int64_t cpus;
    int64_t memory_mib;
    int64_t gpus;
    int64_t nodes;
    double billing;
    int64_t shards; /* of shared GPUs, which `gpus` does not count */
};

/* What a job holds of one resource type, in all, and pays for it. */
struct bill_item {
    const struct resource_type *type;
    int64_t count;
    double part;    /* rate times amount */
    int64_t shards; /* of a type of GPU, beside `count` */
};

/* Fixed at the start, so that a new policy never changes what a running job pays. */
struct run {
    int32_t number; /* 1 for a job's first */
    int64_t start_s;
    int64_t time_limit_s; /* the driver ends the run there; TIME_NEVER: no limit */
    const char *account;
    const char *partition;
    const char *qos;       /* the job's own, which its limits and flags follow */
    const char *shown_qos; /* the same, or the overdraft QOS laid over it */
    struct amounts amounts;
    double usage_factor;
    double charge_factor; /* the partition's times the QOS's */
    enum payment payment;
    const char *payer;
    int64_t predicted_s; /* how long it was planned to take, under `estimates: predicted`; else 0 */
    double predicted_length; /* for urgency, at its start; 0 where that had no weight */
    bool is_scout;
    bool is_near_miss; /* it began later than a start that had been booked for it */
    int64_t
        suspended_s; /* in all, until it was last resumed; that time is neither paid nor limited */
    int64_t suspended_at_s; /* 0 unless it is suspended now, or was at its end */
};

/* When it would have begun had it never been suspended, and until when its time has passed. */
static inline int64_t run_counted_from_s(const struct run *run)
{
    return run->start_s + run->suspended_s;
}

static inline int64_t run_counted_until_s(const struct run *run, int64_t now_s)
{
    int64_t until_s = run->suspended_at_s ? MIN(run->suspended_at_s, now_s) : now_s;
    return run->suspended_s ? MAX(until_s, run_counted_from_s(run)) : until_s;
}

static inline int64_t run_elapsed_s(const struct run *run, int64_t now_s)
{
    return run_counted_until_s(run, now_s) - run_counted_from_s(run);
}

struct run_id {
    int64_t job_id;
    int32_t number;
};

#define NOT_MEASURED (-1)

/* How its processes ended. */
struct run_end {
    /* COMPLETED, FAILED, TIMEOUT, OUT_OF_MEMORY, CANCELLED (it was told to stop, or its terminal
     * went away) or NODE_FAIL (the machine went down under it). */
    enum job_state outcome;
    int32_t exit_code; /* as a shell gives it: 128 + `signal` after one. 0 only if COMPLETED. */
    int32_t signal;    /* that ended the job's first process, or 0 */
    int64_t end_s;     /* by the wall clock, which may have been wrong */
    int64_t run_ms;    /* by the machine's uptime; 0 if nobody measured it */
    int64_t peak_memory_kib; /* this and the next are NOT_MEASURED under Slurm */
    double cpu_s;
    char detail[400]; /* a printable sentence for the owner, where the outcome needs one; or "" */
    double system_cpu_s; /* the part of cpu_s that was in the kernel */
};

/* Fair-share usage that accrued at `rate` a second from from_s to until_s. */
struct usage_record {
    const char *account;
    const char *user;
    int64_t from_s;
    int64_t until_s;
    double rate;
    bool is_sum; /* not one run, but all until then */
};

/* What a run that has ended teaches about its user's next ones. */
struct run_sample {
    const char *user; /* may be NULL where it tells of a wait alone */
    int32_t name_family;
    int32_t cpus; /* these two as asked for */
    int32_t gpus;
    enum job_state state;
    int64_t limit_s; /* 0: it tells of a wait alone */
    int64_t wait_s;
    int64_t run_s;
    int64_t end_s;
    bool was_scout;
    /* Of the user's runs up to this one, with older ones fading; both are 0 if that is not known.
     */
    double work_cpu_s;
    double surprise; /* the mean, by work, of the doublings by which they were longer than
                        predicted */
};

/* Fewer jobs say too little for a hint, or to hold advice back. */
#define FEWEST_PRECEDENTS 3

/* How the last jobs like some job went. */
struct precedent {
    int32_t jobs;
    int64_t longest_s;
    int64_t limit_s; /* the job's own */
};

/* Joins neighbours among shares that are in their nodes' order. Free the new ones with g_free. */
struct placement placement_from_shares(const struct policy *policy, const struct node_share *shares,
                                       int32_t count);
/* The first share that has this node or a later one, or NULL. */
const struct node_share *placement_share_from(const struct placement *placement, int32_t node);

/* The nodes as a host list. Free with g_free. */
char *placement_node_list(const struct policy *policy, const struct placement *placement);

/* A form to store, which names the nodes and resources and so outlives the policy. Free with
 * g_free. */
char *placement_to_text(const struct policy *policy, const struct placement *placement);
/* Leaves out nodes and resources that the policy no longer has. Free `shares` with g_free. */
bool placement_from_text(const struct policy *policy, const char *text, struct placement *placement,
                         GError **error);

/* How much of a type or family it holds on all its nodes. */
int64_t placement_count(const struct policy *policy, const struct placement *placement,
                        int32_t resource);
/* How much of a measure one running job takes. A resource type is not among its amounts. */
double measure_of(enum measure measure, const struct amounts *amounts, int64_t time_limit_s);
/* `12 CPUs`, `64G of memory`. Free with g_free. */
char *measure_describe(enum measure measure, double amount);

/* Every run of a replay or of a record, those that were cut short too. */
#pragma once

#include "engine/engine.h"
#include "replay/window.h"

/* Neighbouring nodes that each gave a run so many cores. */
struct logged_share {
    int32_t first_node;
    int32_t node_count;
    int32_t cores;
};

/* The nodes that some jobs could use. */
struct usable_nodes {
    struct bitset *nodes;
    int64_t jobs;
    uint32_t number;
};

struct logged_run {
    int64_t queued_s; /* its job's submission, or the end of the job's run before */
    int64_t start_s;
    int64_t end_s;
    double usage_rate; /* for fair-share; 0 in a record */
    uint32_t job;      /* its place in the workload */
    int32_t cpus;
    uint32_t first_share;
    uint32_t share_count;
};

struct run_log {
    GArray *runs;

    /* These stay empty for a record, and on a cluster of one node. */
    GArray *shares;
    GPtrArray *usable;     /* struct usable_nodes, each different */
    GArray *usable_of_job; /* uint32_t: the number of one of those */

    GTree *by_nodes;
    GHashTable *by_request;
};

struct run_log *run_log_new(void);
void run_log_free(struct run_log *log);

static inline const struct logged_run *run_log_at(const struct run_log *log, size_t index)
{
    return &g_array_index(log->runs, struct logged_run, index);
}

/* For a job that the engine has taken. `common` is what it shares with jobs that ask for the same.
 */
void run_log_admit(struct run_log *log, struct engine *engine, size_t job,
                   const struct job_record *common, const struct job_request *request);
/* `placement` may be NULL. */
void run_log_add(struct run_log *log, struct logged_run run, const struct placement *placement);
/* Over as much of `time` as lies between the first submission and the last end. */
double run_log_utilization(const struct run_log *log, int64_t cluster_cpus, struct span time);

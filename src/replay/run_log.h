/* Every run of a replay or of a record, those that were cut short too. */
#pragma once

#include "replay/window.h"

struct logged_run {
    int64_t queued_s; /* its job's submission, or the end of the job's run before */
    int64_t start_s;
    int64_t end_s;
    double usage_rate; /* for fair-share; 0 in a record */
    uint32_t job;      /* its place in the workload */
    int32_t cpus;
};

struct run_log {
    GArray *runs;
};

struct run_log *run_log_new(void);
void run_log_free(struct run_log *log);

static inline const struct logged_run *run_log_at(const struct run_log *log, size_t index)
{
    return &g_array_index(log->runs, struct logged_run, index);
}

void run_log_add(struct run_log *log, struct logged_run run);
/* Over as much of `time` as lies between the first submission and the last end. */
double run_log_utilization(const struct run_log *log, int64_t cluster_cpus, struct span time);

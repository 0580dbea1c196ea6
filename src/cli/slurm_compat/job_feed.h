/* The jobs that a command asks for, a page at a time. */
#pragma once

#include "cli/slurm_compat/jobs.h"

struct job_feed {
    json_t *query;
    /* Jobs that ended then or later come after all the others, by id. TIME_NEVER asks for none. */
    int64_t ended_since_s;
    /* Makes one row, such as `7_[2-5%2]`, of each array's tasks that have yet to start. */
    bool folds_arrays;
    /* The list is borrowed, and may be changed. Each job has its `position` in the queue, and as
     * `first_id` its id, or the least of those that it stands for. */
    void (*take)(void *context, json_t *jobs);
    void *context;
};

bool job_feed_read(const struct job_feed *feed, GError **error);

/* Where a job's standard streams lead, by sbatch's defaults and % patterns. */
#pragma once

#include "model/submission.h"

enum job_stream {
    STREAM_INPUT,
    STREAM_OUTPUT,
    STREAM_ERROR,
};

/* What the patterns stand for. */
struct job_label {
    int64_t id;
    struct array_task task;
    const char *name;
    const char *user;
    const char *node; /* the first of the run's; NULL before it starts */
    /* Only for a task of srun. */
    const char *step;
    int32_t rank;
    int32_t node_rank;
};

/* An absolute path; NULL for a stream that is an interactive job's terminal. Free with g_free. */
char *job_file_path(const struct submission *submission, enum job_stream stream,
                    const struct job_label *label);

/* Slurm's form for a figure on each node: `4(x2),1`. */
void append_per_node(GString *list, int64_t value, int64_t node_count);
/* The first nodes take one task more where they do not divide evenly. Free with g_free. */
char *tasks_per_node_text(int64_t tasks, int64_t nodes);

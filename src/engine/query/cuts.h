/* The ways to make a job smaller, each by one option, with all that would follow from that. */
#pragma once

#include "model/job_size.h"

enum cut {
    CUT_NODES,
    CUT_CPUS,
    CUT_GPUS,
    CUT_MEMORY,
    CUT_COUNT
};

struct sized_job {
    struct job_request request;
    struct job_size size;
    int64_t memory_mib; /* as it was admitted, if the request has none of its own */
};

/* Makes up a plain size if this one does not give the request's CPUs. */
struct sized_job sized_job_of(const struct job_request *request, struct job_size size,
                              int64_t memory_mib);

/* A cut goes in equal steps, such as one task on each node. This is how many the job has. */
int64_t cut_steps(const struct sized_job *job, enum cut cut);
struct sized_job cut_to(const struct sized_job *job, enum cut cut, int64_t steps);

/* The beginning of a sentence: "With 2 GPUs, and so 16 CPUs,". */
char *cut_describe(const struct sized_job *job, enum cut cut, int64_t steps,
                   bool has_several_nodes);

/* The part of its job's CPUs and GPUs that a step has to itself.
 *
 * A portion is a set of locks, a byte for each CPU and GPU, in a file of the job's user. So steps
 * keep apart while the scheduler is away, and one that is killed gives back what it had. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* CPUs and GPUs are counted through the job's own, from 0. */
struct portion_request {
    int32_t job_cpus;
    int32_t cpus;
    const GArray *suitable_gpus; /* int32_t, rising */
    int32_t gpus;
    bool overlaps; /* it takes the first ones, and neither waits nor makes others wait */
    int64_t patience_s;
};

typedef struct portion {
    GArray *cpus; /* int32_t */
    GArray *gpus;
    int file;
} Portion;

/* Waits until so many are free. The job must have them. Release the portion either way. */
bool portion_take(const struct portion_request *request, struct portion *portion, GError **error);
void portion_release(struct portion *portion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Portion, portion_release)

/* All that a recorded schedule shows of its site without a replay, and why each of its jobs waited.
 * `mete waits` prints this, and calibration builds on it. */
#pragma once

#include "analysis/parallel.h"
#include "formats/slurm/downtime.h"
#include "replay/calibration/site_policy.h"
#include "replay/calibration/sweep.h"

struct inference_request {
    const struct policy_source *source; /* what is known of the policy at the time */
    /* Prepared for replay. Requests that ran, but that the policy refuses, are adjusted. */
    struct workload *workload;
    int32_t pool_cpus;      /* the cluster's size, in place of the policy's nodes; or 0 */
    const GArray *downtime; /* struct downtime that is known already; or NULL */
    struct steps *steps;    /* advanced by at most INFERENCE_STEPS; or NULL */
    bool skips_baseline; /* calibration may leave that empty, as the caller makes the same replay */
};

#define INFERENCE_STEPS 4

typedef struct inference {
    struct site *site;
    struct past *past;      /* its policy has all that was inferred */
    struct swept_job *jobs; /* one for each of the past's */
} Inference;

bool workload_has_starts(const struct workload *workload);

/* The workload must have starts. NULL on error. */
struct inference *inference_run(const struct inference_request *request, GError **error);
void inference_free(struct inference *inference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)

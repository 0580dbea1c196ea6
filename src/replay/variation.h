/* A history as it might have been: on another machine, busier, or with other time limits. */
#pragma once

#include "formats/json.h"
#include "replay/workload.h"

/* Zero or NULL changes nothing. */
struct variation {
    int32_t pool_cpus;   /* a flat pool in place of the policy's nodes */
    const char *machine; /* or the nodes of this policy file */
    double load;         /* jobs arrive so many times as fast */
    double accuracy;     /* run time over time limit, for every job that ended within its own */
};

/* Puts the policy on the variation's machine, if it has one. */
bool variation_swap_machine(const struct variation *variation, struct policy_source *source,
                            GError **error);
/* Whether the policy runs on a flat pool, so that the workload is to be flattened for it. */
bool variation_is_flat(const struct variation *variation, const struct policy_source *source);
/* Whether all its nodes have this feature, by which they are a flat pool too. */
#define FLAT_POOL_FEATURE "flat_pool"
bool policy_has_only_pools(const struct policy *policy);
/* The cluster is the variation's, else the policy's nodes, else the workload's machine or pool. */
struct policy *variation_build_policy(const struct variation *variation,
                                      const struct policy_source *source,
                                      const struct workload *workload, GError **error);

static inline bool variation_changes_jobs(const struct variation *variation)
{
    return variation->load > 0 || variation->accuracy > 0;
}

/* For a workload that is prepared for replay. No limit is raised past the policy's `max_time`. */
void variation_change_jobs(const struct variation *variation, struct workload *workload,
                           const struct policy *policy);

/* When a job that the workload has at this instant arrives, once it has been changed. */
int64_t variation_instant_s(const struct variation *variation, const struct workload *workload,
                            int64_t time_s);

/* With null for what is not changed. A new reference. */
json_t *variation_to_json(const struct variation *variation);
/* Gives the job a limit of which it uses that share, as far as its partition allows. */
void variation_set_accuracy(struct workload_job *record, const struct policy *policy,
                            double accuracy);

/* A policy with what is known of its site filled in. What the policy says itself wins. */
#pragma once

#include "replay/calibration/site.h"
#include "replay/trial.h"

/* A whole policy, with the evidence in comments. `pool_cpus` is the size of a flat pool that stands
 * in for the source's nodes, or 0. NULL on error. Free with g_free. */
char *calibrated_policy_text(const struct site *site, const struct policy_source *source,
                             const struct workload *workload, int32_t pool_cpus, GError **error);

/* As trial_init, for that policy. With `site` NULL it is trial_init. */
bool site_trial_init(struct trial *trial, const struct site *site,
                     const struct variation *variation, const struct policy_source *source,
                     const struct workload *workload, GError **error);

/* For a trial whose policy has the site in it already. */
void site_adjust_trial(const struct site *site, struct trial *trial);

/* Gives parts of which only the size is known their nodes of this policy, for good. */
void site_name_parts(struct site *site, const struct policy *policy);

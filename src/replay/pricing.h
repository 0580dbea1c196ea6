/* What runs that have taken place are billed under a policy, by the engine's own quotes. */
#pragma once

#include "engine/view.h"
#include "formats/policy_file.h"
#include "model/record.h"

typedef struct pricing Pricing;

/* A policy without nodes gets one on which every job fits. `default_zone` may be NULL. */
struct pricing *pricing_new(const struct policy_source *source, GTimeZone *default_zone,
                            GError **error);
void pricing_free(struct pricing *pricing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pricing, pricing_free)

struct policy *pricing_policy(const struct pricing *pricing);

/* For what the run held. One that the policy would refuse is priced at the nearest rates. The text
 * is borrowed until the next call. */
struct quote pricing_quote(struct pricing *pricing, const struct job_record *record);
/* As in the scheduler, a run that was lost with its node is free. */
micro_units pricing_charge(struct pricing *pricing, const struct job_record *record);
/* The same without a policy, at so many units an hour. */
micro_units charge_at_billing(const struct job_record *record, double billing);
/* The part of its charge that a run with CPUs would have saved by asking for no more than this; NaN
 * if the policy has no nodes for it. */
double pricing_saving(const struct pricing *pricing, const struct job_record *record,
                      const struct amounts *smaller);

/* A sentence about the runs that the policy would refuse, or NULL. Free with g_free. */
char *pricing_warning(const struct pricing *pricing);

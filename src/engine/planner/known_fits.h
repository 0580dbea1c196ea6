/* Every scan books afresh, but an event changes the plan of only some nodes. So the earliest fit of
 * a demand is remembered with a digest of the plan of its node types. While time moves towards that
 * start, the same plan gives the same fit. */
#pragma once

#include "engine/planner/planner.h"

/* What the answer to an attempt depends on; 0 if that is more than its own nodes. */
uint64_t known_fits_key(struct planner *planner, const struct attempt *attempt);

/* Fills `allocation` as planner_fit_earliest would, or returns false. */
bool known_fits_recall(const struct planner *planner, uint64_t key, int64_t start_s,
                       struct allocation *allocation);
void known_fits_remember(struct planner *planner, uint64_t key, int64_t start_s,
                         const struct allocation *allocation);
void known_fits_free(struct known_fit *fits);

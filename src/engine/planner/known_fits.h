/* Every scan books afresh, but an event changes the plan of only a few nodes. So the fresh bookings
 * of the last scan are remembered in their order, and recalled unless a node whose plan has come to
 * differ could move them (plan_changes.h). One that is made again as it was need never leave the
 * timeline (timeline/lag.h).
 *
 * Invariant: a known fit was the answer on the plan of its time, which had the known fits before
 * it. Every other difference from the present plan has been noted, or the fit is not recalled. */
#pragma once

#include "engine/planner/planner.h"

struct known_fits *known_fits_new(struct lag *lag);
void known_fits_free(struct known_fits *fits);

/* Before a scan, when the fresh bookings have been given back. */
void known_fits_begin(struct known_fits *fits);
/* When a node has come or gone. */
void known_fits_forget(struct known_fits *fits);
/* For every allocation that is taken (sign -1) or given back (+1). */
void known_fits_note(struct known_fits *fits, const struct allocation *allocation, int sign);

/* Whether the answer to an attempt depends on the plan of its nodes alone. */
bool known_fits_cover(const struct planner *planner, const struct attempt *attempt);
/* For such an attempt: the start that it would recall, or TIME_NONE. */
int64_t known_fits_next_s(struct known_fits *fits, const struct attempt *attempt);
/* Fills `allocation` as planner_fit_earliest would, or returns false. */
bool known_fits_recall(struct known_fits *fits, const struct attempt *attempt,
                       struct allocation *allocation);
/* Then, with the answer if there is one, whether it was recalled or sought. The allocation comes to
 * borrow its placement, until the scan after the next begins. */
void known_fits_remember(struct known_fits *fits, const struct attempt *attempt,
                         struct allocation *allocation);

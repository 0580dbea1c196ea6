/* When the reservations alone would let a job start. No other job can make that any earlier, so a
 * search for a start may skip to it; and where there is none, that can be remembered. */
#pragma once

#include "engine/planner/planner.h"

/* The first such start from `from_s` on; or, if there is none, a time over a year later. */
int64_t opening_next_s(struct planner *planner, const struct demand *demand, int64_t from_s);
/* When a node has come or gone. */
void openings_forget(struct planner *planner);

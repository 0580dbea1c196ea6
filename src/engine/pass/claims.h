/* A booking keeps nodes for an overdue job, but not room under its caps, which narrower jobs could
 * go on taking. So a first in line that is long overdue also claims that room, for the rest of the
 * scan.
 */
#pragma once

#include "engine/pass/rules.h"

/* After the job's turn has booked, or has found it blocked by a hard limit before placement. */
void claims_make(struct engine *engine, const struct job *job, struct turn *turn);

enum claim_effect {
    CLAIM_NONE,
    CLAIM_ALLOWS_BACKFILL, /* the job may start now, as it would end before the claimant starts */
    CLAIM_BLOCKS,
};

/* Unless that is CLAIM_NONE, it fills in the blocker. */
enum claim_effect claims_on(const struct engine *engine, const struct job *job,
                            struct blocker *blocker);

/* A booking keeps nodes for an overdue job, but not room under its caps, which narrower jobs could
 * go on taking. So one that is long overdue also earmarks that room, for the rest of the scan. */
#pragma once

#include "engine/pass/rules.h"

/* After the job's turn has booked, or has found it blocked by a hard limit before placement. */
void earmarks_make(struct engine *engine, const struct job *job, struct turn *turn);

enum earmark_effect {
    EARMARK_NONE,
    EARMARK_ALLOWS_BACKFILL, /* the job may start now, as it would end in time */
    EARMARK_BLOCKS,
};

/* Unless that is EARMARK_NONE, it fills in the blocker. */
enum earmark_effect earmarks_on(const struct engine *engine, const struct job *job,
                                struct blocker *blocker);

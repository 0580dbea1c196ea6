/* Half of all passes follow nothing but the arrival of a job that ranks behind every booking. A
 * fresh scan would then retrace the last one before it reached that job, so the last one goes on.
 * Whatever could make the two differ invalidates the scan for this. */
#pragma once

#include "engine/pass/backfill_state.h"
#include "engine/pass/rules.h"

static inline void incremental_invalidate(struct engine *engine)
{
    engine->scan->may_resume = false;
}

/* After the job has joined its class queue. */
void incremental_note_eligible(struct engine *engine, struct job *job);
/* `holds_back` says whether later jobs must now heed it. */
void incremental_note_turn(struct engine *engine, const struct job *job, enum outcome outcome,
                           bool holds_back);

/* If the last scan can go on, gives the newcomers their turns and returns true. */
bool incremental_begin(struct engine *engine);

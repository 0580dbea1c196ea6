/* Half of all passes follow nothing but the arrival of a job that ranks behind every booking. A
 * fresh walk would then retrace the last one before it reached that job, so the last one goes on.
 * Whatever could make the two differ spoils the walk for this. */
#pragma once

#include "engine/pass/rules.h"
#include "engine/pass/walk.h"

static inline void resumption_spoil(struct engine *engine)
{
    engine->walk->may_resume = false;
}

/* After the job has joined its class queue. */
void resumption_note_eligible(struct engine *engine, struct job *job);
/* `holds_back` says whether later jobs must now heed it. */
void resumption_note_turn(struct engine *engine, const struct job *job, enum outcome outcome,
                          bool holds_back);

/* If the last walk can go on, gives the newcomers their turns and returns true. */
bool resumption_begin(struct engine *engine);

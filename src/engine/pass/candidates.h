/* Whose turn is next, in the order of order.h. Jobs for which nothing could come of a turn get
 * none, and most of a deep queue is never looked at.
 *
 * Invariant: a skipped turn would have neither started, evicted, booked nor held anybody back. The
 * property tests hold this file to that with a plain version, which calls every eligible job in
 * every scan. */
#pragma once

#include "engine/pass/backfill_state.h"
#include "engine/pass/rules.h"

struct candidates *candidates_new(void);
void candidates_free(struct candidates *candidates);

/* True if the last scan can go on, with just the jobs that have come since. */
bool candidates_resume(struct engine *engine);
/* Otherwise, after backfill_begin. */
void candidates_begin(struct engine *engine);
/* NULL when all have had their turn. It lifts the soft limits when the first round is over. */
struct job *candidates_next(struct engine *engine);
void candidates_note(struct engine *engine, struct job *job, const struct turn *turn);
void candidates_end(struct engine *engine, unsigned repeat_because);

/* After a scan: when time alone could first change its order. */
int64_t candidates_reorder_s(const struct engine *engine);

/* Many scans would retrace the last one: the repeat after a start, and the scan after an arrival
 * that ranks behind every booking. The last one then goes on instead.
 *
 * Invariant: while `stands` is set and the counts are as they were, a new scan would make the same
 * bookings and nothing else. The planner, the queue and the bank count their own changes, so
 * nothing has to remember to tell this file. The property tests compare with scans that never
 * resume. */
#pragma once

#include "engine/pass/order.h"
#include "engine/pass/rules.h"

/* Starts zeroed. */
struct last_scan {
    bool stands;
    int64_t change_count;
    struct epoch epoch;
    int64_t next_edge_s; /* of a reservation */

    /* The last turn that a job before it could change, or that limits the jobs after it. */
    struct place last_in_the_way;
    bool has_fresh_booking; /* on named nodes */
    bool has_unsteady_turn;
};

void incremental_begin(struct engine *engine, struct last_scan *last, struct epoch epoch);
void incremental_note_turn(const struct engine *engine, struct last_scan *last,
                           const struct job *job, const struct turn *turn,
                           const struct place *place);
void incremental_end(const struct engine *engine, struct last_scan *last, unsigned repeat_because);

/* Whether a new scan would retrace the last before it reached any of engine->newcomers. */
bool incremental_may_resume(struct engine *engine, const struct last_scan *last);

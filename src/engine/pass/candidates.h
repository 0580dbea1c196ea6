/* Whose turn is next in a scan. Jobs for which nothing could come of a turn get none, and most
 * class queues of a deep queue are never looked at. */
#pragma once

#include "engine/pass/backfill_state.h"

/* Gives out the first turns: to the jobs with kept bookings, and to the best of each fit group. */
void candidates_begin(struct engine *engine);
/* Gives the job a turn, and after it the rest of its class queue, unless nothing could come of it.
 */
void candidates_add(struct engine *engine, struct job *job, enum round round);
/* For a job that has become eligible since the scan began. */
void candidates_add_newcomer(struct engine *engine, struct job *job);
/* NULL when all have had their turn. */
struct job *candidates_next(struct engine *engine, enum round *round);

/* For a job that found no room now, which may show that others with its fit group will find none.
 */
void candidates_note_misfit(struct engine *engine, const struct job *job);
/* After the scan has counted the job's booking. */
void candidates_note_booking(struct engine *engine, const struct job *job);
/* After a partition has closed. */
void candidates_drop_futile_turns(struct engine *engine);
/* Ends the scan if many bookings have been made and no job that is still to come could start. */
void candidates_review_end(struct engine *engine);

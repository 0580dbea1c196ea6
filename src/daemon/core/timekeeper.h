/* The scheduler's clock, kept through restarts, and what follows when the wall clock jumps. */
#pragma once

#include "daemon/core/scheduler.h"

/* Both set `now_s`. `trusts_wall_clock` is the operator's word that a jump is true. */
bool timekeeper_resume(struct scheduler *scheduler, bool trusts_wall_clock, GError **error);
void timekeeper_advance(struct scheduler *scheduler, bool has_chores);
/* In a transaction. It always writes. */
void timekeeper_store(struct scheduler *scheduler);

/* After a leap, runs that are under way must begin that much later, or it would count as time that
 * they ran. Move them in a transaction, and then build the engine anew. */
bool timekeeper_has_leapt(const struct scheduler *scheduler);
void timekeeper_move_runs(struct scheduler *scheduler);
void timekeeper_committed(struct scheduler *scheduler);

/* A jump back is followed between rounds, in a transaction of its own that moves the stored dates.
 * If that succeeds, build the engine anew. */
bool timekeeper_should_go_back(const struct scheduler *scheduler);
bool timekeeper_go_back(struct scheduler *scheduler, GError **error);

/* How the two clocks differ and what to do, or NULL if they agree. Free with g_free. */
char *timekeeper_describe(const struct scheduler *scheduler);

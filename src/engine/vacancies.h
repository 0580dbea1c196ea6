/* Finds the segments that could take a chunk of a job without a look at the others.
 *
 * For each size of chunk in recent use an index holds when each segment first has room for one,
 * in a tree of minima. Sizes are rounded down so that jobs share indexes, and an
 * index catches up only on the branches that have changed since its last use. */
#pragma once

#include "base/agenda.h"
#include "engine/shape.h"
#include "engine/timeline.h"

struct vacancies;

struct vacancies *vacancies_new(const struct timeline *timeline);
void vacancies_free(struct vacancies *vacancies);

/* Begins a search. The timeline must not change during it. */
void vacancies_open(struct vacancies *vacancies, const struct shape *shape);

/* The next segment that may have room by `time_s`, or NULL. Those with room beside the running jobs
 * come first, in packing order, and are the only ones for VACANT_NOW. */
const struct segment *vacancies_next(struct vacancies *vacancies, int64_t time_s);
/* No segment that is still to come has room before this. */
int64_t vacancies_next_s(const struct vacancies *vacancies);

/* Nodes that nobody has booked go first, then the fullest now. Lower is earlier. For a booking the
 * second rule picks busy nodes, which leaves the idle ones to backfill. */
int64_t packing_rank(const struct timeline *timeline, const struct segment *segment);

#define PACKING_RANKS (INT64_C(1) << 34)
#define VACANT_NOW (TIME_NONE + PACKING_RANKS)

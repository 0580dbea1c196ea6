/* What makes a chain: like jobs of one user that follow one another, each running into its limit.
 */
#pragma once

#include "base/min_heap.h"

#define CHAIN_JOBS_MIN 3

/* For each kind of job, a heap of the chains' ends. It borrows its keys. */
GHashTable *chain_ends_new(GHashFunc hash_kind, GEqualFunc are_alike);
struct min_heap *chain_ends_of(GHashTable *ends, const void *kind);

/* Takes out the item whose chain a job of this instant continues; NULL if it begins one. Several
 * chains may run side by side: a job continues the one that has waited longest. */
void *chain_before(struct min_heap *open, int64_t time_s);

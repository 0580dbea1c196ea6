/* Condenses run times into bands so narrow that, whatever is drawn from them, the history's
 * distributions of run time and of accuracy move by a few percent at most. */
#pragma once

#include "replay/habits/habits.h"

/* How crowded each run time and accuracy is in a whole history. */
typedef struct crowding Crowding;

struct crowding *crowding_new(const struct workload *workload);
void crowding_free(struct crowding *crowding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crowding, crowding_free)

/* Adds bands for these run times, in rising order, of jobs that all ended in `state`. */
void bands_add(struct routine *routine, const struct crowding *crowding, const GArray *runtimes_s,
               enum job_state state);

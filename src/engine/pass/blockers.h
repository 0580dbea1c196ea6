/* Rule 1 of a pass: the limits, throttles and funds that make it pass a job over. */
#pragma once

#include "engine/queue/state.h"

/* What blocks a start with this allocation now; a soft limit only if nothing else does. */
struct blocker blocker_for(const struct engine *engine, const struct job *job,
                           const struct amounts *amounts, const struct placement *placement);
/* The same before placement. */
struct blocker blocker_ahead_of(const struct engine *engine, const struct job *job);

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation);

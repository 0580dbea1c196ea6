/* The future on a copy of the engine: nothing new arrives, and every job uses its whole estimate,
 * or its likely time where the policy uses predictions. */
#pragma once

#include "engine/queue/state.h"

/* When the job would start if it asked for this instead; TIME_NONE if it would be refused, or not
 * start by `before_s`. */
int64_t start_estimate_if_s(struct engine *engine, int64_t job_id,
                            const struct job_request *request, int64_t before_s);

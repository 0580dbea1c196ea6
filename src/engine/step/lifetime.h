/* Making and freeing an engine, and what its last step's actions point to. */
#pragma once

#include "engine/queue/state.h"

/* An engine with no jobs, and with these reservations (struct reservation) beside the policy's. */
struct engine *engine_new_with(struct policy *policy, const GPtrArray *added, struct bank *bank,
                               int64_t now_s);
void engine_drop_actions(struct engine *engine);

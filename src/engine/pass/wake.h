/* When a pass could next do something with no event to prompt it. Idle time costs nothing, and a
 * queue that can never move asks for no more passes. */
#pragma once

#include "engine/queue/state.h"

/* Call it right after a pass. */
int64_t wake_after_pass_s(struct engine *engine);

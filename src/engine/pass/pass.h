/* A pass over the eligible jobs, by the five rules in docs/policy.md. */
#pragma once

#include "engine/queue/state.h"

void pass_run(struct engine *engine);

/* A pass over the eligible jobs, by the five rules in docs/policy.md. */
#pragma once

#include "engine/state.h"

void pass_run(struct engine *engine);

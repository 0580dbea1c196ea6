/* A pass over the eligible jobs. pass.c has the overview. */
#pragma once

#include "engine/queue/state.h"

void pass_run(struct engine *engine);

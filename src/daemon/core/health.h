/* What keeps the scheduler from doing its work. */
#pragma once

#include "daemon/core/scheduler.h"

/* A new array of sentences, each with its cause. It is empty while all is well. */
json_t *health_problems(const struct scheduler *scheduler);

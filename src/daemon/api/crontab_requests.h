/* Recurring jobs. Each time that a line of a user's table comes round is a job of its own. */
#pragma once

#include "daemon/core/scheduler.h"

/* In a round, after its requests: submits the next job of each line that has none. */
void crontabs_submit_due(struct scheduler *scheduler);

/* Starts by a projection, and beyond its reach by the backlog. */
#pragma once

#include "engine/queue/state.h"

/* When the job would start if it were submitted now under this id; TIME_NONE if it would be
 * refused, or there is no telling. */
int64_t start_estimate_of_new_job_s(struct engine *engine, int64_t job_id,
                                    const struct job_request *request);

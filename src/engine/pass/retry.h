/* When time alone could make an unsteady turn go otherwise. Each answer may be too early, which
 * costs a pass, but never too late. */
#pragma once

#include "engine/queue/state.h"

/* The first time after `start_s` at which a start of this job could find other room. */
int64_t retry_fit_after_s(struct engine *engine, const struct job *job, int64_t start_s);
/* The same from now. */
int64_t retry_fit_s(struct engine *engine, const struct job *job);
/* For a job that would start at the end of a grace. */
int64_t retry_eviction_s(struct engine *engine, const struct job *job);
/* When a start that is too far off to be booked could come into sight. */
int64_t retry_horizon_s(const struct engine *engine);

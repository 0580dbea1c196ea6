/* Runs that another launcher reports, which may differ from what was decided or not have been
 * decided at all. */
#pragma once

#include "engine/queue/state.h"

/* Applies EVENT_SEEN_RUNNING. */
bool observed_run_apply(struct engine *engine, struct job *job, const struct event *event,
                        GError **error);
/* For a job that runs. Its hold follows, so it fails where the funds do not reach. */
bool observed_run_set_limit(struct engine *engine, struct job *job, int64_t limit_s,
                            GError **error);
/* Or resumes it. */
bool observed_run_suspend(struct engine *engine, struct job *job, bool suspends, GError **error);

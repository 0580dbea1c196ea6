/* Runs that another launcher reports, which may differ from what was decided or not have been
 * decided at all. */
#pragma once

#include "engine/queue/state.h"

/* Applies EVENT_SEEN_RUNNING. */
bool observed_run_apply(struct engine *engine, struct job *job, const struct event *event,
                        GError **error);

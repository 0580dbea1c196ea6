/* Before its turn, an overdue job gives way to jobs that would be ahead of it but for that, if they
 * can start at once and will have ended by its deadline, soon after the start that it was promised.
 * Failing those, it gives way to jobs that are likely to be brief, and leave it room by then. Short
 * jobs thus get through a backlog, and use the CPUs that stand idle for a wide job. */
#pragma once

#include "engine/queue/state.h"

/* Starts those jobs. Returns whether there were any; the scan must then begin again. */
bool slack_give_way(struct engine *engine, struct job *job);

/* Whether a job that has arrived since the scan began might have been given way to in it. */
bool slack_may_concern(const struct engine *engine, const struct job *job);

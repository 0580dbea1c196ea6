/* What one failed fit shows of a whole fit group, as `too_long_s`, for the rest of a scan. */
#pragma once

#include "engine/queue/state.h"

/* Rules out the job's whole fit group if the running jobs alone leave it no room. */
void misfits_try_idle_nodes(struct engine *engine, const struct job *job);
/* As backfill_has_room_for, but a failure rules out all of the group that are as long. The estimate
 * is not ruled out yet, and room can only shrink. */
bool misfits_try_estimate(struct engine *engine, const struct job *job, int64_t estimate_s);

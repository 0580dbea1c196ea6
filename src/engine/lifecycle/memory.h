/* What must outlive the engine for a restart or a reload to decide as it would have. */
#pragma once

#include "engine/queue/state.h"

/* Returns the nodes of a booking that is kept, or NULL. */
const struct placement *memory_of(const struct job *job, struct job_memory *memory);

/* For a new job, before it waits or runs. */
void memory_restore_history(struct engine *engine, struct job *job,
                            const struct job_memory *memory);
/* For one that waits. It takes over the placement. If the job no longer suits those nodes, the next
 * pass finds it others. */
void memory_restore_booking(struct engine *engine, struct job *job, const struct job_memory *memory,
                            struct placement placement);

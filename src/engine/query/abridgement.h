/* The jobs that a copy of the engine needs for the near future, so that the cost of a copy does not
 * grow with the queue. The far end of a class queue has no effect until the jobs before it start.
 */
#pragma once

#include "engine/queue/state.h"

typedef struct abridgement {
    GPtrArray *jobs;  /* struct job, by rising id */
    GHashTable *cuts; /* ids of those behind which their class queue was cut off */
} Abridgement;

/* All running jobs, `wanted` unless it is NULL, and up to `most` each of eligible jobs and of
 * others. It holds until the engine's next step. */
struct abridgement abridge(struct engine *engine, guint most, const struct job *wanted);
void abridgement_release(struct abridgement *abridgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Abridgement, abridgement_release)

/* Bookings matter to a scan only while some job could still start beside them. Where nobody reads
 * them, or counts near misses, the scan can end once none could. */
#pragma once

#include "engine/queue/state.h"

/* Room only shrinks during a scan, so a class queue that has been ruled out stays so. */
struct hope {
    guint class_queues_left; /* those from here on have been ruled out */
};

/* When a scan begins, or jobs have joined it. */
void hope_renew(struct hope *hope);
/* Whether no later turn of this scan could start a job. It may err towards false. */
bool hope_is_lost(struct engine *engine, struct hope *hope);

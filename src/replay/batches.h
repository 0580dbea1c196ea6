/* How one user's jobs fall into batches, for feedback and for models of habits alike. */
#pragma once

#include "model/record.h"

/* A longer pause between two submissions ends a spell of work. */
#define SESSION_GAP_S HOUR_S
/* After so long a pause, people come back by the clock rather than by how long they were away. */
#define LONG_BREAK_S (8 * HOUR_S)

/* Jobs that were submitted close together, without waiting for all the earlier ones to end. */
struct batch {
    const struct job_record *const *jobs;
    guint count;
    int64_t end_s; /* of the last to end */
};

/* A record without a start is taken to have started at once. */
int64_t recorded_end_s(const struct job_record *record);

/* `jobs` are one user's records in order of arrival. Returns struct batch, which point into it. */
GArray *batches_find(const GPtrArray *jobs);

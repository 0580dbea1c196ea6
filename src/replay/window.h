/* The part of a replay that is judged. All of it is replayed, so that the part meets the queue and
 * the usage that the rest leaves. */
#pragma once

#include "analysis/slices.h"
#include "replay/workload.h"

#define ALL_TIME ((struct span){TIME_NONE, TIME_NEVER})

struct window {
    struct job_range jobs; /* for figures of jobs, such as waits */
    struct span time;      /* for figures of the cluster, to which every run of that time adds */
};

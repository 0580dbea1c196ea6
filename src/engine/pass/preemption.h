/* Rule 3 of a pass: evicting as little as will let a job start. */
#pragma once

#include "engine/queue/state.h"

struct eviction {
    bool is_booked;
    bool took_back;      /* a start of this pass */
    bool had_candidates; /* jobs that it may evict, or that are leaving, are in its way */
};

/* If evictions, with those under way, would let the job start, it stops the victims and books their
 * resources. `barred` is NULL, or nodes that the job must leave alone. */
struct eviction preempt_for(struct engine *engine, struct job *job, const struct bitset *barred);

/* When the jobs that were told to stop, and hold something that this one could use, are expected to
 * have gone. Now, if there are none. */
int64_t victims_gone_s(const struct engine *engine, const struct job *job);

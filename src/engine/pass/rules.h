/* One job's turn in a scan. The rules return what came of it, and know of no speed-up. */
#pragma once

#include "engine/queue/state.h"

enum outcome {
    STARTED,
    BOOKED,
    BLOCKED, /* passed over, so that it holds nobody back */
    WAITING, /* for resources, with no booking */
};

/* How a turn has changed what the scan set out from. */
enum repeat_because {
    JOB_STARTED = 1 << 0,
    KEPT_BOOKING_MADE = 1 << 1,
    KEPT_BOOKING_CHANGED = 1 << 2, /* moved, used or lost */
    EVICTOR_BOOKED = 1 << 3,
    /* After these the scan starts again at once, so that earlier jobs have first call. */
    POOL_REOPENED = 1 << 4,
    START_TAKEN_BACK = 1 << 5,
    WAY_GIVEN = 1 << 6,
    SCOUT_STARTED = 1 << 7, /* the jobs like it fall back */
    REPEAT_AT_ONCE = POOL_REOPENED | START_TAKEN_BACK | WAY_GIVEN | SCOUT_STARTED,
};

struct turn {
    enum outcome outcome;
    enum blocker_kind blocker; /* of a job that is BLOCKED */
    unsigned repeat_because;
    bool holds_back;    /* later jobs must heed that it waits */
    bool has_earmarked; /* see earmarks.h */
    int64_t earmarked_from_s;
    /* It might have gone otherwise with less room: the job fits but may not start there, it found
     * no victims, or it has no start in sight. */
    bool is_unsteady;
    int64_t retry_s; /* when time alone could change an unsteady turn; else TIME_NEVER */
};

struct turn rules_apply(struct engine *engine, struct job *job);
/* Rule 2 alone, out of turn, for a job to which an overdue one gives way. */
bool rules_start_ahead(struct engine *engine, struct job *job);

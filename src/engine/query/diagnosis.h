/* The one cause for which a job waits, found with the tests that a pass uses. */
#pragma once

#include "engine/queue/state.h"

enum cause {
    CAUSE_INADMISSIBLE,
    CAUSE_HELD,
    CAUSE_DEPENDENCY,
    CAUSE_BEGIN_TIME,
    CAUSE_BLOCKER,
    CAUSE_SHORTAGE,
};

struct diagnosis {
    enum cause cause;
    enum reason reason;
    struct blocker blocker;
    enum shortage shortage;
};

struct diagnosis diagnose(struct engine *engine, struct job *job);

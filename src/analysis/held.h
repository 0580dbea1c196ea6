/* The three things that a run holds, of which statistics tell alike. */
#pragma once

#include "base/size.h"
#include "model/wait_cause.h"

enum held {
    HELD_CPUS,
    HELD_MEMORY,
    HELD_GPUS,
    HELD_COUNT,
};

/* What each is called in the figures. */
struct held_keys {
    const char *name;      /* under `efficiency`, and as the `bottleneck` */
    enum wait_cause cause; /* of waiting for it */
    const char *capacity;
    const char *hours;
    const char *idle_hours;
    const char *saved_hours;
    const char *utilization;
    const char *in_use; /* in the timeline */
    const char *mean_in_use;
    const char *peak;
    const char *amount; /* of one job, in the engine's units, like the next */
    const char *sufficient;
    double unit; /* how many of the engine's units make one in the other figures */
};

extern const struct held_keys held_keys[HELD_COUNT];

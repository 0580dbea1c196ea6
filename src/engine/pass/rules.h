/* One job's turn in a pass: rules 1 to 4 of docs/policy.md. */
#pragma once

#include "engine/queue/state.h"

enum outcome {
    STARTED,
    BOOKED,
    BLOCKED, /* by a blocker */
    WAITING, /* for resources */
};

enum outcome take_turn(struct engine *engine, struct job *job);

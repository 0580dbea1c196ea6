/* Why a demand does not fit. */
#pragma once

#include "engine/planner/planner.h"

/* What stands between a demand and a start now, the most lasting cause first. */
enum shortage {
    SHORT_OF_UP_NODES,
    SHORT_OF_GAP, /* it fits no gap between reservations */
    SHORT_OF_IDLE_NODES,
    SHORT_OF_LICENSES,
    SHORT_OF_UNRESERVED_TIME,
    SHORT_OF_NOTHING, /* but for other jobs' bookings */
};

enum shortage planner_diagnose(struct planner *planner, const struct demand *demand, int64_t now_s);
/* Whether it has no start within a year of the last planned end. */
bool planner_is_hopeless(struct planner *planner, const struct demand *demand, int64_t now_s);

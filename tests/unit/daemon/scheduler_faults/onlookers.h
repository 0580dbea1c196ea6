/* A scenario with no faults, played with or without people who only look at the queue, and
 * operators who restart the scheduler. */
#pragma once

#include "world.h"

/* Returns each run's start, end and nodes. Free with g_free, and release the world. */
char *play_calmly(struct world *world, const struct scenario *scenario, bool has_onlookers);

/* Learns habits from a history. */
#pragma once

#include "replay/habits/habits.h"

/* A shorter history is taken to be this long. */
#define HABITS_SPAN_MIN_S DAY_S

/* `workload` is as it was read, and is of no further use afterwards. The policy tells which QOS
 * were given rather than asked for, and the time zone if the files do not. NULL on error. */
struct habits *habits_fit(struct workload *workload, const struct policy *policy, GError **error);

/* A second scheduler on the same host, which waits for the first to go. */
#pragma once

#include "daemon/core/scheduler.h"

/* Returns once it has the state directory's lock. What would keep it from taking over, and can be
 * known beforehand, fails at once. */
bool standby_await_lock(const struct scheduler_options *options, GError **error);

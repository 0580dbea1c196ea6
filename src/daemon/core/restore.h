/* Building the engine and the bank from the store. */
#pragma once

#include "daemon/core/scheduler.h"

/* Replaces both. The bank is left restoring, and no pass has run. */
bool restore_engine(struct scheduler *scheduler, GError **error);
void restore_drop_engine(struct scheduler *scheduler);

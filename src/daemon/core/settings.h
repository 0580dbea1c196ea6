/* The options of a start, each of which holds for later starts until it is given again. */
#pragma once

#include "daemon/core/scheduler.h"

/* In a transaction: stores those that are given, and opens the driver, the journal and the
 * notifier by what is then stored. */
bool settings_apply(struct scheduler *scheduler, struct event_base *loop,
                    const struct driver_ops *const *drivers,
                    const struct scheduler_options *options, GError **error);

/* For a remembered option that no longer works. That is no reason to leave jobs waiting. */
void settings_note_lost(struct scheduler *scheduler, const char *option, const GError *cause);

/* A new object. A command may hold a secret, so only operators see `notify` and `record`. */
json_t *settings_json(const struct scheduler *scheduler, bool for_operator);

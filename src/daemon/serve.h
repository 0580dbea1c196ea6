/* The scheduler's process: its event loop, and the rounds that answer clients. */
#pragma once

#include "daemon/core/scheduler.h"

/* Ends with NULL. The first is the default. */
extern const struct driver_ops *const serve_drivers[];

/* Serves until SIGTERM, SIGINT or `mete stop`. `on_ready` (which may be NULL) gets the notices of
 * the start-up, once clients can connect. */
bool loop_serve(const struct scheduler_options *options,
                void (*on_ready)(void *context, const GPtrArray *notices), void *context,
                GError **error);

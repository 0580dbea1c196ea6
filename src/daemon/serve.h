/* The scheduler's process: its event loop, and the rounds that answer clients. */
#pragma once

#include "daemon/core/scheduler.h"

/* Ends with NULL. The first is the default. */
extern const struct driver_ops *const serve_drivers[];

/* Both are called once clients can connect. */
struct serve_hooks {
    void (*before_log)(void *context, const GPtrArray *notices); /* those of the start-up */
    void (*on_ready)(void *context);                             /* the log has them too */
    void *context;
};

/* Serves until SIGTERM, SIGINT or `mete stop`. `hooks` may be NULL. */
bool loop_serve(const struct scheduler_options *options, const struct serve_hooks *hooks,
                GError **error);

/* The read-only HTTP server: the dashboard at / and Prometheus's metrics at /metrics. */
#pragma once

#include "daemon/core/scheduler.h"

struct web;

/* `address` is `PORT`, `ADDR:PORT` or `[ADDR]:PORT`; with no ADDR, loopback. */
struct web *web_new(struct event_base *base, const char *address, GError **error);
/* Both accept NULL. */
void web_free(struct web *web);
bool web_has_requests(const struct web *web);
/* Call it after a round, so that the pages show only what has been committed. Accepts NULL. */
void web_answer(struct web *web, struct scheduler *scheduler);

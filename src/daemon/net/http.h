/* The read-only HTTP server: the dashboard at / and Prometheus's metrics at /metrics. */
#pragma once

#include "daemon/core/scheduler.h"
#include "daemon/net/calls.h"

struct web;

/* `address` is `PORT`, `ADDR:PORT` or `[ADDR]:PORT`; with no ADDR, loopback. */
struct web *web_new(struct event_base *base, const char *address, GError **error);
/* Both accept NULL. */
void web_free(struct web *web);
bool web_has_requests(const struct web *web);
/* Adds the calls that visitors' requests need to this round's. Accepts NULL. */
void web_take_calls(struct web *web, struct scheduler *scheduler, struct calls *calls);

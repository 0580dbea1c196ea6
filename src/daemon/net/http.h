/* The HTTP server: the dashboard at /, Prometheus's metrics at /metrics, and /portal with its API.
 */
#pragma once

#include "daemon/core/scheduler.h"
#include "daemon/net/calls.h"

struct web;

/* protocol/web_address.h has the forms of `address`. */
struct web *web_new(struct event_base *base, const char *address, GError **error);
/* Both accept NULL. */
void web_free(struct web *web);
bool web_has_requests(const struct web *web);
/* Adds the calls that visitors' requests need to this round's. Accepts NULL. */
void web_take_calls(struct web *web, struct scheduler *scheduler, struct calls *calls);

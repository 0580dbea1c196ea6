/* Listening where --http says. */
#pragma once

#include "base/error.h"

#include <event2/listener.h>

/* NULL on error. */
struct evconnlistener *web_listener_new(struct event_base *base, const char *address,
                                        GError **error);

/* Asking the running scheduler. `state` is the value of --state, or NULL. */
#pragma once

#include "formats/json.h"

#define STATE_OPTION(variable)                                                                     \
    {                                                                                              \
        "state", 0, 0, G_OPTION_ARG_FILENAME, variable,                                            \
            "The scheduler's state directory (default: $METE_STATE)", "DIR"                        \
    }

/* Sends one request and returns the reply, whole if it says that there is `more`. It takes over
 * `arguments`, an object or NULL. */
json_t *client_call(const char *state, const char *request, json_t *arguments, GError **error);

/* The same for a request that is safe to repeat: once it has reached the scheduler, it rides out a
 * restart of any length. */
json_t *client_call_patiently(const char *state, const char *request, json_t *arguments,
                              GError **error);

/* The two halves of a call, for a caller that needs the connection itself. client_connect returns
 * a descriptor to close, or -1. */
int client_connect(const char *state, GError **error);
json_t *client_exchange(int connection, const char *request, json_t *arguments, GError **error);

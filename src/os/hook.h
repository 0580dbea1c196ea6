/* The site's notification command. It runs beside the scheduler, never in its way, and each call is
 * killed if it takes over a minute. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

struct hook;

/* Called from the event loop. `cause` is NULL if the call succeeded. */
typedef void hook_ended_fn(void *tag, const char *cause);

/* Takes over SIGCHLD. */
struct hook *hook_new(struct event_base *loop, hook_ended_fn *on_end);
/* Waits for no call. */
void hook_free(struct hook *hook);

/* Runs `command` with /bin/sh as the scheduler's user. Its environment is a fixed PATH and
 * `variables` (NAME=VALUE, ending in NULL), and `input` is on its standard input. What users wrote,
 * such as a job's name, belongs in `input` alone. */
bool hook_run(struct hook *hook, const char *command, const char *const *variables,
              const char *input, void *tag, GError **error);

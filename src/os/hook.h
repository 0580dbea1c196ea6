/* The site's notification command. It runs beside the scheduler, never in its way: a few calls at a
 * time, in order of arrival, each killed if it takes over a minute. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

struct hook;

/* `complain` gets a sentence for the log when a call fails or is dropped. Takes over SIGCHLD. */
struct hook *hook_new(struct event_base *loop, void (*complain)(void *context, const char *message),
                      void *context);
/* Starts the calls that still wait, and waits for none. Accepts NULL. */
void hook_free(struct hook *hook);

/* Runs `command` with /bin/sh as the scheduler's user. Its environment is a fixed PATH and
 * `variables` (NAME=VALUE, ending in NULL), and `input` (or nothing) is on its standard input.
 * What users wrote, such as a job's name, belongs in `input` alone. */
void hook_run(struct hook *hook, const char *command, const char *const *variables,
              const char *input);

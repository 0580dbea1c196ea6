/* Work that blocks, done on a thread beside the event loop. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

/* Does one piece of work at a time. Its end wakes the loop. */
struct errand;

struct errand *errand_new(struct event_base *loop, GError **error);
/* Waits a moment for work under way. If that goes on, it returns false and leaves the thread all
 * that it uses, as the process is about to end. Accepts NULL. */
bool errand_free(struct errand *errand, GDestroyNotify free_data);

/* `data` is the thread's alone until errand_take gives it back. */
void errand_start(struct errand *errand, void (*work)(void *data), void *data);
/* From its start until it has been taken. */
bool errand_is_busy(const struct errand *errand);
bool errand_is_done(struct errand *errand);
/* The data of work that is done, or NULL. */
void *errand_take(struct errand *errand);

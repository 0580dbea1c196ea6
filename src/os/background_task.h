/* Work that blocks, done on a thread beside the event loop. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

/* Does one piece of work at a time. Its end wakes the loop. */
struct background_task;

struct background_task *background_task_new(struct event_base *loop, GError **error);
/* Waits a moment for work under way. If that goes on, it returns false and leaves the thread all
 * that it uses, as the process is about to end. Accepts NULL. */
bool background_task_free(struct background_task *background_task, GDestroyNotify free_data);

/* `data` is the thread's alone until background_task_take gives it back. */
void background_task_start(struct background_task *background_task, void (*work)(void *data),
                           void *data);
/* From its start until it has been taken. */
bool background_task_is_busy(const struct background_task *background_task);
bool background_task_is_done(struct background_task *background_task);
/* The data of work that is done, or NULL. */
void *background_task_take(struct background_task *background_task);

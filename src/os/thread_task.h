/* One piece of work on a thread of its own, for a caller that looks now and then whether it is
 * done.
 */
#pragma once

#include <stdbool.h>

struct thread_task;

/* `data` is the thread's alone until thread_task_finish. */
struct thread_task *thread_task_start(void (*work)(void *data), void *data);
bool thread_task_is_done(struct thread_task *task);
/* Waits for its end, and frees it. Accepts NULL. */
void thread_task_finish(struct thread_task *task);

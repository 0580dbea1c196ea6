#include "os/thread_task.h"

#include <glib.h>

struct thread_task {
    void (*work)(void *data);
    void *data;
    GThread *thread; /* NULL if none could be made */
    gint is_done;
};

static void *run(void *data)
{
    struct thread_task *task = data;
    task->work(task->data);
    g_atomic_int_set(&task->is_done, true);
    return NULL;
}

/* Jobs may have used up the user's processes, and that must not end the scheduler. */
struct thread_task *thread_task_start(void (*work)(void *data), void *data)
{
    struct thread_task *task = g_new(struct thread_task, 1);
    *task = (struct thread_task){work, data};
    task->thread = g_thread_try_new("aside", run, task, NULL);
    if (!task->thread)
        run(task);
    return task;
}

bool thread_task_is_done(struct thread_task *task)
{
    return g_atomic_int_get(&task->is_done);
}

void thread_task_finish(struct thread_task *task)
{
    if (task && task->thread)
        g_thread_join(task->thread);
    g_free(task);
}

#include "os/background_task.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define PATIENCE_AT_EXIT_MS 3000

struct background_task {
    int bell;
    struct event *ringing;
    GThread *thread;
    void (*work)(void *data);
    void *data;
    gint is_done;
};

/* The ring only ends the loop's wait. */
static void on_ring(int bell, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    eventfd_read(bell, &(eventfd_t){0});
}

struct background_task *background_task_new(struct event_base *loop, GError **error)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        (void)failure(error, "cannot make an event descriptor: %s", g_strerror(errno));
        return NULL;
    }
    struct background_task background_task = {
        bell, event_new(loop, bell, EV_READ | EV_PERSIST, on_ring, NULL)};
    event_add(background_task.ringing, NULL);
    return g_memdup2(&background_task, sizeof background_task);
}

bool background_task_free(struct background_task *background_task, GDestroyNotify free_data)
{
    if (!background_task)
        return true;
    event_free(background_task->ringing);
    on_ring(background_task->bell, 0, NULL);
    if (background_task_is_busy(background_task) && !background_task_is_done(background_task))
        poll(&(struct pollfd){background_task->bell, POLLIN}, 1, PATIENCE_AT_EXIT_MS);
    if (background_task_is_busy(background_task) && !background_task_is_done(background_task))
        return false;
    if (background_task_is_busy(background_task))
        free_data(background_task_take(background_task));
    close(background_task->bell);
    g_free(background_task);
    return true;
}

static void *run(void *data)
{
    struct background_task *background_task = data;
    background_task->work(background_task->data);
    g_atomic_int_set(&background_task->is_done, true);
    eventfd_write(background_task->bell, 1);
    return NULL;
}

void background_task_start(struct background_task *background_task, void (*work)(void *data),
                           void *data)
{
    g_assert(!background_task->thread);
    background_task->work = work;
    background_task->data = data;
    background_task->thread = g_thread_new("background", run, background_task);
}

bool background_task_is_busy(const struct background_task *background_task)
{
    return background_task->thread != NULL;
}

bool background_task_is_done(struct background_task *background_task)
{
    return g_atomic_int_get(&background_task->is_done);
}

void *background_task_take(struct background_task *background_task)
{
    if (!background_task_is_done(background_task))
        return NULL;
    g_thread_join(g_steal_pointer(&background_task->thread));
    background_task->is_done = false;
    return g_steal_pointer(&background_task->data);
}

#include "os/errand.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define PATIENCE_AT_EXIT_MS 3000

struct errand {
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

struct errand *errand_new(struct event_base *loop, GError **error)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        (void)failure(error, "cannot make an event descriptor: %s", g_strerror(errno));
        return NULL;
    }
    struct errand errand = {bell, event_new(loop, bell, EV_READ | EV_PERSIST, on_ring, NULL)};
    event_add(errand.ringing, NULL);
    return g_memdup2(&errand, sizeof errand);
}

bool errand_free(struct errand *errand, GDestroyNotify free_data)
{
    if (!errand)
        return true;
    event_free(errand->ringing);
    on_ring(errand->bell, 0, NULL);
    if (errand_is_busy(errand) && !errand_is_done(errand))
        poll(&(struct pollfd){errand->bell, POLLIN}, 1, PATIENCE_AT_EXIT_MS);
    if (errand_is_busy(errand) && !errand_is_done(errand))
        return false;
    if (errand_is_busy(errand))
        free_data(errand_take(errand));
    close(errand->bell);
    g_free(errand);
    return true;
}

static void *run(void *data)
{
    struct errand *errand = data;
    errand->work(errand->data);
    g_atomic_int_set(&errand->is_done, true);
    eventfd_write(errand->bell, 1);
    return NULL;
}

void errand_start(struct errand *errand, void (*work)(void *data), void *data)
{
    g_assert(!errand->thread);
    errand->work = work;
    errand->data = data;
    errand->thread = g_thread_new("slurm", run, errand);
}

bool errand_is_busy(const struct errand *errand)
{
    return errand->thread != NULL;
}

bool errand_is_done(struct errand *errand)
{
    return g_atomic_int_get(&errand->is_done);
}

void *errand_take(struct errand *errand)
{
    if (!errand_is_done(errand))
        return NULL;
    g_thread_join(g_steal_pointer(&errand->thread));
    errand->is_done = false;
    return g_steal_pointer(&errand->data);
}

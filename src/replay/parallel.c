#include "replay/parallel.h"

#include <sched.h>

struct pool {
    const struct workers *workers;
    parallel_task *task;
    void *context;
    size_t count;

    GMutex lock; /* guards the rest */
    size_t begun;
    size_t done;
    size_t failed_index;
    GError *error;
};

static size_t usable_cpus(void)
{
    cpu_set_t cpus;
    bool is_known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    return is_known ? (size_t)CPU_COUNT(&cpus) : g_get_num_processors();
}

static bool take_task(struct pool *pool, size_t *index)
{
    g_mutex_lock(&pool->lock);
    bool has_task = !pool->error && pool->begun < pool->count;
    if (has_task)
        *index = pool->begun++;
    g_mutex_unlock(&pool->lock);
    return has_task;
}

/* Takes over `error`, which is NULL after a success. */
static void finish_task(struct pool *pool, size_t index, GError *error)
{
    g_mutex_lock(&pool->lock);
    if (error && (!pool->error || index < pool->failed_index)) {
        g_clear_error(&pool->error);
        pool->error = g_steal_pointer(&error);
        pool->failed_index = index;
    }
    g_clear_error(&error);
    pool->done++;
    if (pool->workers->progress)
        pool->workers->progress(pool->workers->context, (int64_t)pool->done, (int64_t)pool->count);
    g_mutex_unlock(&pool->lock);
}

static void *work(void *data)
{
    struct pool *pool = data;
    size_t index = 0;
    while (take_task(pool, &index)) {
        GError *error = NULL;
        bool ok = pool->task(pool->context, index, &error);
        g_assert(ok == !error);
        finish_task(pool, index, error);
    }
    return NULL;
}

bool parallel_run(const struct workers *workers, size_t count, parallel_task *task, void *context,
                  GError **error)
{
    struct pool pool = {.workers = workers, .task = task, .context = context, .count = count};
    size_t wanted = workers->count > 0 ? (size_t)workers->count : usable_cpus();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_mutex_init(&pool.lock);
    /* The caller is a worker too, so a thread that cannot be made only costs time. */
    for (size_t i = 1; i < MIN(wanted, count); i++) {
        GThread *thread = g_thread_try_new("worker", work, &pool, NULL);
        if (thread)
            g_ptr_array_add(threads, thread);
    }
    work(&pool);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    g_mutex_clear(&pool.lock);
    if (!pool.error)
        return true;
    g_propagate_error(error, pool.error);
    return false;
}

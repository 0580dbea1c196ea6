#include "analysis/parallel.h"

#include <sched.h>

struct batch {
    const struct workers *workers;
    parallel_task *task;
    void *context;
    size_t count;

    GMutex lock; /* guards the rest */
    size_t done;
    size_t failed_index; /* `count` while none has failed */
    GError *error;
};

void steps_advance(struct steps *steps)
{
    if (!steps)
        return;
    steps->done++;
    steps->count = MAX(steps->count, steps->done + 1);
    if (steps->progress)
        steps->progress(steps->context, steps->done, steps->count);
}

static void take_step(void *steps, int64_t done G_GNUC_UNUSED, int64_t total G_GNUC_UNUSED)
{
    steps_advance(steps);
}

struct workers steps_workers(struct steps *steps, int32_t count)
{
    return (struct workers){count, take_step, steps};
}

static size_t usable_cpus(void)
{
    cpu_set_t cpus;
    bool is_known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    return is_known ? (size_t)CPU_COUNT(&cpus) : g_get_num_processors();
}

/* Tasks are numbered from 1, as a pool takes no NULL. */
static void run_task(void *number, void *data)
{
    struct batch *batch = data;
    size_t index = GPOINTER_TO_SIZE(number) - 1;
    g_mutex_lock(&batch->lock);
    bool is_moot = index > batch->failed_index;
    g_mutex_unlock(&batch->lock);
    if (is_moot)
        return;

    g_autoptr(GError) error = NULL;
    bool ok = batch->task(batch->context, index, &error);
    g_assert(ok == !error);
    g_mutex_lock(&batch->lock);
    if (error && index < batch->failed_index) {
        g_clear_error(&batch->error);
        batch->error = g_steal_pointer(&error);
        batch->failed_index = index;
    }
    batch->done++;
    if (batch->workers->progress)
        batch->workers->progress(batch->workers->context, (int64_t)batch->done,
                                 (int64_t)batch->count);
    g_mutex_unlock(&batch->lock);
}

bool parallel_run(const struct workers *workers, size_t count, parallel_task *task, void *context,
                  GError **error)
{
    struct batch batch = {workers, task, context, count, .failed_index = count};
    size_t threads = MIN(count, workers->count > 0 ? (size_t)workers->count : usable_cpus());
    g_mutex_init(&batch.lock);
    GThreadPool *pool =
        threads > 1 ? g_thread_pool_new(run_task, &batch, (int)threads, TRUE, NULL) : NULL;
    /* Threads that cannot be made only cost time. */
    bool has_threads = pool && g_thread_pool_get_num_threads(pool) > 0;
    for (size_t number = 1; number <= count; number++) {
        if (has_threads)
            g_thread_pool_push(pool, GSIZE_TO_POINTER(number), NULL);
        else
            run_task(GSIZE_TO_POINTER(number), &batch);
    }
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
    g_mutex_clear(&batch.lock);
    if (!batch.error)
        return true;
    g_propagate_error(error, batch.error);
    return false;
}

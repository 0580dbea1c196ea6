/* A pass skips most jobs, so their reasons are found only when somebody asks. */
#include "engine/query/diagnosis.h"
#include "engine/queue/queue.h"
#include "engine/view.h"

struct listener {
    void (*tell)(void *context, const struct wait_group *group);
    void *context;
};

static void tell_of(struct engine *engine, const int64_t *job_ids, size_t job_count,
                    struct listener listener)
{
    struct job *first = engine_job(engine, job_ids[0]);
    struct wait_group group = {diagnose(engine, first).reason,
                               first->booking ? first->booking->from_s : TIME_NONE, job_ids,
                               job_count};
    listener.tell(listener.context, &group);
}

/* A job class can have several class queues, and has one array of ids in `groups`. */
static GArray *group_of(struct job_class *job_class, GHashTable *by_class, GPtrArray *groups)
{
    GArray *ids = g_hash_table_lookup(by_class, job_class);
    if (!ids) {
        ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
        g_hash_table_insert(by_class, job_class, ids);
        g_ptr_array_add(groups, ids);
    }
    return ids;
}

void engine_wait_reasons(struct engine *engine,
                         void (*tell)(void *context, const struct wait_group *group), void *context)
{
    struct listener listener = {tell, context};
    g_autoptr(GHashTable) by_class = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        GArray *ids = group_of(queue->first->job_class, by_class, groups);
        for (const struct job *job = queue->first; job; job = job->next) {
            if (job->booking)
                tell_of(engine, &job->id, 1, listener);
            else
                g_array_append_val(ids, job->id);
        }
    }
    for (guint i = 0; i < groups->len; i++) {
        const GArray *ids = groups->pdata[i];
        if (ids->len > 0)
            tell_of(engine, &g_array_index(ids, int64_t, 0), ids->len, listener);
    }
}

#include "engine/step/handover.h"

#include "base/ids.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/step/carried_job.h"
#include "engine/step/lifetime.h"
#include "engine/step/rebuild.h"

struct handover *handover_new(struct engine *engine, struct engine *successor)
{
    engine->handover = g_new(struct handover, 1);
    *engine->handover =
        (struct handover){engine, successor, .left_out = g_hash_table_new(NULL, NULL)};
    return engine->handover;
}

void handover_disown(struct engine *engine)
{
    if (engine->handover)
        engine->handover->engine = NULL;
    engine->handover = NULL;
}

void handover_free(struct handover *handover)
{
    if (!handover)
        return;
    if (handover->engine)
        handover_disown(handover->engine);
    engine_free(handover->successor);
    g_clear_pointer(&handover->pending, g_array_unref);
    g_hash_table_unref(handover->left_out);
    g_free(handover);
}

static void note_change(struct handover *handover, int64_t job_id)
{
    if (job_id && handover->pending)
        g_array_append_val(handover->pending, job_id);
}

void handover_note_step(struct handover *handover, const struct event *event)
{
    note_change(handover, event->job_id);
    for (guint i = 0; i < handover->engine->actions.count; i++)
        note_change(handover, handover->engine->actions.items[i].job_id);
}

/* Like jobs that come in their order share a class queue. */
static void list_all_jobs(struct handover *handover)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&handover->engine->jobs);
    handover->pending = g_array_sized_new(FALSE, FALSE, sizeof(int64_t), jobs->len);
    for (guint i = 0; i < jobs->len; i++)
        note_change(handover, ((const struct job *)jobs->pdata[i])->id);
    ids_sort(handover->pending);
}

static bool is_plain(const struct job *job)
{
    const struct job_request *request = job->details->request;
    return job->progress.run_count == 0 && (!job->booking || job->booking_kind == BOOKING_FRESH) &&
           request->dependency_count == 0 && !request->begin_s && !request->deadline_s;
}

/* False for one that the new policy refuses, as only the event may tell of that. */
static bool carry(struct handover *handover, const struct job *job)
{
    struct carried_job carried = carried_job_pick_up(handover->engine, job);
    carried_job_put_down(handover->successor, &carried);
    struct job *twin = engine_job(handover->successor, job->id);
    bool is_admitted = twin->job_class != NULL;
    if (!is_admitted)
        jobs_withdraw(handover->successor, twin);
    return is_admitted;
}

static void bring_up_to_date(struct handover *handover, int64_t job_id)
{
    struct job *twin = engine_job(handover->successor, job_id);
    if (twin)
        jobs_withdraw(handover->successor, twin);
    const struct job *job = engine_job(handover->engine, job_id);
    if (job && !(is_plain(job) && carry(handover, job)))
        g_hash_table_add(handover->left_out, GSIZE_TO_POINTER(job_id));
    else
        g_hash_table_remove(handover->left_out, GSIZE_TO_POINTER(job_id));
}

bool handover_advance(struct handover *handover, guint most_jobs)
{
    if (!handover->engine)
        return true;
    if (!handover->pending)
        list_all_jobs(handover);
    handover->successor->now_s = handover->engine->now_s;
    for (; most_jobs > 0 && handover->done < handover->pending->len; most_jobs--)
        bring_up_to_date(handover, g_array_index(handover->pending, int64_t, handover->done++));
    engine_drop_actions(handover->successor);
    return handover->done == handover->pending->len;
}

GPtrArray *handover_finish(struct handover *handover)
{
    /* Time has passed in this step, which may have changed jobs. */
    handover_note_step(handover, &(struct event){EVENT_TICK});
    handover_advance(handover, G_MAXUINT);
    g_free(handover->successor->meters);
    handover->successor->meters = idle_meters_new(handover->successor);

    GPtrArray *jobs = g_ptr_array_new();
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, handover->left_out);
    for (void *id = NULL; g_hash_table_iter_next(&ids, &id, NULL);)
        g_ptr_array_add(jobs, engine_job(handover->engine, (int64_t)GPOINTER_TO_SIZE(id)));
    g_assert(jobs->len + handover->successor->jobs.count == handover->engine->jobs.count);
    g_ptr_array_sort(jobs, compare_job_ids);
    return jobs;
}

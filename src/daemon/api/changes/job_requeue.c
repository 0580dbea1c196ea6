#include "daemon/api/changes/job_requeue.h"

#include "daemon/api/funds.h"
#include "daemon/api/job_rules.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/notifier.h"
#include "daemon/core/purge.h"
#include "daemon/core/scheduler.h"

#define NOT_REQUEUABLE "it is interactive, or was submitted with --no-requeue"

/* It keeps its id and its earlier runs, and is admitted as a new job would be. */
static bool submit_again(struct request *request, const struct stored_job *job, GError **error)
{
    struct past_cache *pasts = request->scheduler->pasts;
    if (request->scheduler->driver->ops->is_external)
        return failure(error, "it ran under another scheduler; requeue it there");
    if (!purge_spares(request->scheduler, job->submission_id))
        return failure(error, "its script has been erased since it ended; submit it again");
    g_autofree struct job_request *asked = past_cache_load_request(pasts, job->id, error);
    if (!asked)
        return false;
    if (asked->no_requeue)
        return failure(error, NOT_REQUEUABLE);
    struct job_progress progress = {job->progress.submit_s, TIME_NONE,
                                    .run_count = job->progress.run_count};
    struct event event = {EVENT_SUBMIT, .job_id = job->id, .request = asked, .progress = &progress};
    notifier_keep_end(request->scheduler->notifier, job);
    if (!job_rules_admit(request, asked, asked, error) || !request_apply(request, event, error)) {
        funds_add_to_refusal(request, asked, error);
        return false;
    }
    past_cache_forget(pasts, asked->array_id);
    /* The round's later requests go by what is stored. */
    struct job_view view;
    if (engine_view_terms(request->engine, job->id, &view))
        job_store_set_view(request->store, &view);
    return true;
}

bool job_requeue(struct request *request, const struct stored_job *job, GError **error)
{
    struct job_view view;
    if (job->end_s != TIME_NONE)
        return submit_again(request, job, error);
    if (engine_view_terms(request->engine, job->id, &view) && view.request.no_requeue)
        return failure(error, NOT_REQUEUABLE);
    return request_apply(request, (struct event){EVENT_REQUEUE, .job_id = job->id}, error);
}

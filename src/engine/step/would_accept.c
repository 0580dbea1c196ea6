/* A submission that is put to the engine's own tests, and leaves no job behind. */
#include "engine/lifecycle/jobs.h"
#include "engine/view.h"

/* It arrives after any real job. */
#define LAST_JOB_ID (INT64_MAX >> TASK_INDEX_BITS)

/* An array is taken whole or not at all, so its last task decides, with the others queued. */
static bool last_job_passes(struct engine *engine, const struct job_request *request,
                            int32_t job_count, struct refusal *refusal)
{
    struct job_class *job_class = job_class_admit(engine, request, refusal);
    if (!job_class)
        return false;
    limits_count_queued(job_class->applicant->counters, job_count - 1);
    struct job_class *accepted = jobs_accept_request(engine, LAST_JOB_ID, request, refusal);
    limits_count_queued(job_class->applicant->counters, 1 - job_count);
    job_class_unref(engine, accepted);
    job_class_unref(engine, job_class);
    return accepted != NULL;
}

bool engine_would_accept(struct engine *engine, const struct job_request *request,
                         int32_t job_count, GError **error)
{
    struct refusal refusal = {0};
    if (!last_job_passes(engine, request, job_count, &refusal))
        return refusal_to_error(&refusal, error);
    g_free(refusal.detail);
    return true;
}

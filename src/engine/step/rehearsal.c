/* A submission that is put to the engine's own tests, and leaves no job behind. */
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/jobs.h"
#include "engine/view.h"

/* It arrives after any real job. */
#define LAST_JOB_ID (INT64_MAX >> TASK_INDEX_BITS)

/* The job is made to depend on itself. That is the last thing to be tested, so it is always
 * refused, and for that reason only if nothing else is wrong. */
static bool passes_up_to_dependencies(struct engine *engine, struct job_request request,
                                      struct refusal *refusal)
{
    request.dependencies = &(struct dependency){AFTER_OK, .target_id = LAST_JOB_ID};
    request.dependency_count = 1;
    guint action_count = engine->actions.count;
    jobs_submit(engine, &(struct event){EVENT_SUBMIT, 0, LAST_JOB_ID, &request}, NULL);
    g_assert(engine->actions.count == action_count + 1);
    const struct action *answer = &engine->actions.items[--engine->actions.count];
    g_assert(answer->kind == ACTION_REFUSE);
    return answer->reason == REASON_DEPENDENCY ||
           refuse(refusal, answer->reason, "%s", answer->detail);
}

/* An array is taken whole or not at all, so its last task decides, with the others queued. */
static bool last_job_passes(struct engine *engine, const struct job_request *request,
                            int32_t job_count, struct refusal *refusal)
{
    struct job_class *job_class = job_class_admit(engine, request, refusal);
    if (!job_class)
        return false;
    limits_count_queued(job_class->applicant->counters, job_count - 1);
    bool passes = passes_up_to_dependencies(engine, *request, refusal);
    limits_count_queued(job_class->applicant->counters, 1 - job_count);
    job_class_unref(engine, job_class);
    return passes;
}

bool engine_would_accept(struct engine *engine, const struct job_request *request,
                         int32_t job_count, GError **error)
{
    struct refusal refusal = {0};
    if (!last_job_passes(engine, request, job_count, &refusal) ||
        !dependencies_check(engine, LAST_JOB_ID, request, &refusal))
        return refusal_to_error(&refusal, error);
    g_free(refusal.detail);
    return true;
}

/* The part of a wait that no early end can shorten: a begin time, a delay after another job's
 * start, reservations, and the same for the jobs that it depends on. */
#include "engine/explain.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/planner/openings.h"

/* Beyond so many, a dependency counts as one that could be met at once. */
#define MOST_TERMS_FOLLOWED 500

struct inquiry {
    struct engine *engine;
    int32_t terms_left;
};

static int64_t start_s(struct inquiry *inquiry, const struct job *job);

/* Any task of an array will do for its target, as all must start or end. */
static int64_t term_met_s(struct inquiry *inquiry, const struct job *job, int32_t index)
{
    struct engine *engine = inquiry->engine;
    const struct dependency *term = &job->details->request->dependencies[index];
    int64_t due_s = TIME_NONE;
    enum outlook outlook = term_outlook(engine, job, index, &due_s);
    if (outlook != OUTLOOK_OPEN)
        return outlook == OUTLOOK_MET ? engine->now_s : TIME_NEVER;
    if (due_s != TIME_NONE)
        return due_s;
    const struct job *target =
        term->kind == AFTER_NAMESAKES ? first_namesake(job) : engine_job(engine, term->target_id);
    bool is_followed = target && !target->running && inquiry->terms_left-- > 0;
    return (is_followed ? start_s(inquiry, target) : engine->now_s) + term->delay_s;
}

static int64_t dependencies_met_s(struct inquiry *inquiry, const struct job *job)
{
    const struct job_request *request = job->details->request;
    int64_t met_s = term_met_s(inquiry, job, 0);
    for (int32_t i = 1; i < request->dependency_count; i++) {
        int64_t term_s = term_met_s(inquiry, job, i);
        met_s = request->any_dependency_suffices ? MIN(met_s, term_s) : MAX(met_s, term_s);
    }
    return met_s;
}

static int64_t start_s(struct inquiry *inquiry, const struct job *job)
{
    struct job_request request = job_request_of(job);
    int64_t from_s = MAX(inquiry->engine->now_s, request.begin_s);
    if (!job->dependencies_met && request.dependency_count > 0) {
        int64_t met_s = dependencies_met_s(inquiry, job);
        from_s = MAX(from_s, met_s);
    }
    if (!job->job_class || demand_of(job)->shape.cpus == 0 || from_s >= TIME_NEVER)
        return MIN(from_s, TIME_NEVER);
    return opening_next_s(inquiry->engine->planner, demand_of(job), from_s);
}

int64_t engine_soonest_start_s(struct engine *engine, int64_t job_id)
{
    return start_s(&(struct inquiry){engine, MOST_TERMS_FOLLOWED}, engine_job(engine, job_id));
}

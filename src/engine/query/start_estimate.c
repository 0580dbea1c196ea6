#include "engine/query/start_estimate.h"

#include "engine/explain.h"
#include "engine/query/backlog.h"
#include "engine/query/diagnosis.h"

/* About as many as a projection has the work to start. */
#define MOST_JOBS_COPIED 5000
/* Overdue jobs and moving priorities slowly make a kept start estimate wrong. */
#define KEPT_FOR_S 60
/* Whoever asks for more rough starts is listing the queue, and one sort serves them all. */
#define MOST_SINGLE_ROUGH_STARTS 8

struct start_estimates {
    int64_t version; /* the engine's, when they were made */
    int64_t made_s;
    GHashTable *starts;
    int64_t reached_s;        /* TIME_NEVER if a job that is not in `starts` never starts */
    GHashTable *rough_starts; /* NULL until many have been asked for */
    int rough_start_count;
};

static void start_estimates_free(struct start_estimates *estimates)
{
    g_hash_table_unref(estimates->starts);
    g_clear_pointer(&estimates->rough_starts, g_hash_table_unref);
    g_free(estimates);
}

static struct start_estimates *current_estimates(struct engine *engine)
{
    struct start_estimates *kept = engine->start_estimates;
    if (kept && kept->version == engine->version && engine->now_s < kept->made_s + KEPT_FOR_S)
        return kept;
    g_clear_pointer(&engine->start_estimates, start_estimates_free);
    g_auto(Abridgement) abridgement = abridge(engine, MOST_JOBS_COPIED, NULL);
    g_auto(Projection) projection = projection_new(engine, &abridgement);
    projection_run(&projection, 0, TIME_NEVER, PROJECTION_WORK);
    bool saw_all = !projection.is_cut_short && abridgement.jobs->len == engine->jobs.count;
    engine->start_estimates = g_new(struct start_estimates, 1);
    *engine->start_estimates = (struct start_estimates){
        engine->version, engine->now_s, g_hash_table_ref(projection.starts),
        saw_all ? TIME_NEVER : projection.engine->now_s};
    engine->free_start_estimates = start_estimates_free;
    return engine->start_estimates;
}

static bool is_in_backlog(struct engine *engine, struct job *job)
{
    return job->class_queue && diagnose(engine, job).reason != REASON_NODES_UNAVAILABLE;
}

static int64_t rough_start_s(struct engine *engine, struct start_estimates *estimates,
                             struct job *job)
{
    if (estimates->reached_s == TIME_NEVER || !is_in_backlog(engine, job))
        return TIME_NONE;
    if (!estimates->rough_starts && estimates->rough_start_count++ < MOST_SINGLE_ROUGH_STARTS) {
        struct backlog_place place = backlog_place_of(engine, job);
        return backlog_start_s(engine, estimates->starts, estimates->reached_s, &place);
    }
    if (!estimates->rough_starts) {
        estimates->rough_starts = starts_new();
        backlog_add_starts(engine, estimates->starts, estimates->reached_s,
                           estimates->rough_starts);
    }
    return starts_get_s(estimates->rough_starts, job->id);
}

int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id)
{
    struct job *job = engine_job(engine, job_id);
    if (!job || job->running)
        return job ? job->running->run.start_s : TIME_NONE;
    struct start_estimates *estimates = current_estimates(engine);
    int64_t start_s = starts_get_s(estimates->starts, job_id);
    if (start_s == TIME_NONE)
        start_s = job->booking ? job->booking->from_s : rough_start_s(engine, estimates, job);
    return start_s == TIME_NONE ? TIME_NONE : MAX(start_s, engine->now_s);
}

int64_t start_estimate_of_new_job_s(struct engine *engine, int64_t job_id,
                                    const struct job_request *request)
{
    g_auto(Abridgement) abridgement = abridge(engine, MOST_JOBS_COPIED, NULL);
    g_auto(Projection) projection = projection_new(engine, &abridgement);
    if (!projection_suppose(&projection, job_id, request))
        return TIME_NONE;
    struct job *job = engine_job(projection.engine, job_id);
    bool has_place = is_in_backlog(projection.engine, job);
    struct backlog_place place = {0};
    if (has_place)
        place = backlog_place_of(projection.engine, job);
    place.user = request->user; /* the copy's job may end */
    place.standing.arrival = INT64_MAX;

    projection_run(&projection, job_id, TIME_NEVER, PROJECTION_WORK);
    int64_t start_s = starts_get_s(projection.starts, job_id);
    if (start_s != TIME_NONE || !projection.is_cut_short || !has_place)
        return start_s;
    job = engine_job(projection.engine, job_id);
    if (job && job->booking && g_hash_table_size(abridgement.cuts) == 0)
        return job->booking->from_s;
    return backlog_start_s(engine, projection.starts, projection.engine->now_s, &place);
}

int64_t engine_estimate_size(const struct engine *engine)
{
    return (int64_t)engine->jobs.count + engine->policy->node_count;
}

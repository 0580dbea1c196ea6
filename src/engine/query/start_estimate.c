#include "engine/query/start_estimate.h"

#include "engine/explain.h"
#include "engine/query/backlog.h"
#include "engine/query/diagnosis.h"

/* About as many as a projection has the work to start. */
#define MOST_JOBS_COPIED 5000
/* Overdue jobs and moving priorities slowly make a kept start estimate wrong. */
#define KEPT_FOR_S 60
/* Whoever asks for more rough starts is listing the queue, and one sort serves them all. */
#define MOST_SINGLE_ROUGH_STARTS 2

struct start_estimates {
    int64_t version; /* the engine's, when they were made */
    int64_t stale_s; /* from then on they are not current */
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

struct estimation {
    struct abridgement abridgement;
    struct projection projection;
    bool has_all_jobs;
    struct backlog *backlog; /* NULL where rough starts wait until they are asked for */
    struct start_estimates estimates;
};

struct estimation *estimation_begin(struct engine *engine)
{
    struct estimation *estimation = g_new0(struct estimation, 1);
    estimation->abridgement = abridge(engine, MOST_JOBS_COPIED, NULL);
    estimation->projection = projection_begin(engine, &estimation->abridgement);
    estimation->has_all_jobs = estimation->abridgement.jobs->len == engine->jobs.count;
    estimation->estimates = (struct start_estimates){engine->version, engine->now_s + KEPT_FOR_S};
    return estimation;
}

void estimation_add_rough_starts(struct estimation *estimation, struct engine *engine)
{
    if (!estimation->has_all_jobs)
        estimation->backlog = backlog_copy(engine);
}

void estimation_abandon(struct estimation *estimation)
{
    g_clear_pointer(&estimation->backlog, backlog_free);
    projection_release(&estimation->projection);
    abridgement_release(&estimation->abridgement);
    g_free(estimation);
}

void estimation_run(void *data)
{
    struct estimation *estimation = data;
    struct projection *projection = &estimation->projection;
    projection_finish(projection);
    /* A job that is still there at its likely end has a new one. */
    int64_t first_end_s = MAX(min_heap_next_s(&projection->ends), projection->engine->now_s + 1);
    estimation->estimates.stale_s = MIN(estimation->estimates.stale_s, first_end_s);
    projection_run(projection, 0, TIME_NEVER, PROJECTION_WORK);
    bool saw_all = !projection->is_cut_short && estimation->has_all_jobs;
    estimation->estimates.starts = g_hash_table_ref(projection->starts);
    estimation->estimates.reached_s = saw_all ? TIME_NEVER : projection->engine->now_s;
    if (estimation->backlog)
        estimation->estimates.rough_starts = backlog_take_starts(
            estimation->backlog, projection->starts, estimation->estimates.reached_s);
    projection_release(projection);
    abridgement_release(&estimation->abridgement);
}

void estimation_end(struct estimation *estimation, struct engine *engine)
{
    struct start_estimates *estimates = g_memdup2(&estimation->estimates, sizeof *estimates);
    g_free(estimation);
    if (!engine) {
        start_estimates_free(estimates);
        return;
    }
    g_clear_pointer(&engine->start_estimates, start_estimates_free);
    engine->start_estimates = estimates;
    engine->free_start_estimates = start_estimates_free;
}

bool engine_has_estimates(const struct engine *engine)
{
    return engine->start_estimates != NULL;
}

bool engine_estimates_are_current(const struct engine *engine)
{
    const struct start_estimates *kept = engine->start_estimates;
    return kept && kept->version == engine->version && engine->now_s < kept->stale_s;
}

void engine_keep_estimates(struct engine *engine, bool keeps)
{
    engine->keeps_estimates = keeps;
}

static struct start_estimates *current_estimates(struct engine *engine)
{
    if (engine->keeps_estimates ? !engine->start_estimates
                                : !engine_estimates_are_current(engine)) {
        struct estimation *estimation = estimation_begin(engine);
        estimation_run(estimation);
        estimation_end(estimation, engine);
    }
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
    if (!estimates->rough_starts)
        estimates->rough_starts =
            backlog_take_starts(backlog_copy(engine), estimates->starts, estimates->reached_s);
    return starts_get_s(estimates->rough_starts, job->id);
}

/* The backlog knows nothing of reservations. A year without an opening is as far as is searched. */
static int64_t no_sooner_than_s(const struct engine *engine, int64_t rough_s, int64_t soonest_s)
{
    if (rough_s == TIME_NONE || soonest_s > engine->now_s + YEAR_S)
        return TIME_NONE;
    return MAX(rough_s, soonest_s);
}

static int64_t backlog_estimate_s(struct engine *engine, struct start_estimates *estimates,
                                  struct job *job)
{
    int64_t rough_s = rough_start_s(engine, estimates, job);
    if (rough_s == TIME_NONE)
        return TIME_NONE;
    return no_sooner_than_s(engine, rough_s, engine_soonest_start_s(engine, job->id));
}

int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id)
{
    struct job *job = engine_job(engine, job_id);
    if (!job || job->running)
        return job ? job->running->run.start_s : TIME_NONE;
    if (job->progress.held)
        return TIME_NONE;
    struct start_estimates *estimates = current_estimates(engine);
    int64_t start_s = starts_get_s(estimates->starts, job_id);
    if (start_s == TIME_NONE)
        start_s = job->booking ? job->booking->from_s : backlog_estimate_s(engine, estimates, job);
    return start_s == TIME_NONE ? TIME_NONE : MAX(start_s, engine->now_s);
}

struct new_job_estimate {
    struct abridgement abridgement;
    struct projection projection;
    int64_t job_id;
    const struct job_request *request;
    int32_t array_tasks;
    struct policy *policy; /* that `place` is under */
    struct backlog_place place;
    GHashTable *starts;
    int64_t reached_s; /* TIME_NONE unless `start_s` is yet to be found from the backlog */
    int64_t start_s;
    int64_t soonest_s;
};

struct new_job_estimate *new_job_estimate_begin(struct engine *engine, int64_t job_id,
                                                const struct job_request *request,
                                                int32_t array_tasks)
{
    struct new_job_estimate *estimate = g_new(struct new_job_estimate, 1);
    *estimate = (struct new_job_estimate){abridge(engine, MOST_JOBS_COPIED, NULL),
                                          .job_id = job_id,
                                          .request = request,
                                          .array_tasks = array_tasks,
                                          .policy = policy_ref(engine->policy),
                                          .reached_s = TIME_NONE,
                                          .start_s = TIME_NONE};
    estimate->projection = projection_begin(engine, &estimate->abridgement);
    estimate->starts = g_hash_table_ref(estimate->projection.starts);
    return estimate;
}

static void project_new_job(struct new_job_estimate *estimate)
{
    struct projection *projection = &estimate->projection;
    struct job *job = engine_job(projection->engine, estimate->job_id);
    estimate->soonest_s = engine_soonest_start_s(projection->engine, estimate->job_id);
    bool has_place = is_in_backlog(projection->engine, job);
    if (has_place)
        estimate->place = backlog_place_of(projection->engine, job);
    estimate->place.user = estimate->request->user; /* the copy's job may end */
    estimate->place.standing.arrival = INT64_MAX;

    projection_run(projection, estimate->job_id, TIME_NEVER, PROJECTION_WORK);
    estimate->start_s = starts_get_s(projection->starts, estimate->job_id);
    if (estimate->start_s != TIME_NONE || !projection->is_cut_short || !has_place)
        return;
    job = engine_job(projection->engine, estimate->job_id);
    if (job && job->booking && g_hash_table_size(estimate->abridgement.cuts) == 0)
        estimate->start_s = job->booking->from_s;
    else
        estimate->reached_s = projection->engine->now_s;
}

void new_job_estimate_run(struct new_job_estimate *estimate)
{
    projection_finish(&estimate->projection);
    if (projection_suppose(&estimate->projection, estimate->job_id, estimate->request,
                           estimate->array_tasks))
        project_new_job(estimate);
    projection_release(&estimate->projection);
    abridgement_release(&estimate->abridgement);
}

int64_t new_job_estimate_soonest_s(const struct new_job_estimate *estimate)
{
    return estimate->soonest_s;
}

int64_t new_job_estimate_end_s(struct new_job_estimate *estimate, struct engine *engine)
{
    int64_t start_s = estimate->start_s;
    if (engine && engine->policy == estimate->policy && estimate->reached_s != TIME_NONE)
        start_s = no_sooner_than_s(
            engine,
            backlog_start_s(engine, estimate->starts, estimate->reached_s, &estimate->place),
            estimate->soonest_s);
    g_hash_table_unref(estimate->starts);
    policy_unref(estimate->policy);
    g_free(estimate);
    return start_s;
}

int64_t engine_estimate_size(const struct engine *engine)
{
    return (int64_t)engine->jobs.count + engine->policy->node_count;
}

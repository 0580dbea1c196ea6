#include "engine/query/start_estimate.h"

#include "engine/explain.h"
#include "engine/lifecycle/runs.h"
#include "engine/queue/estimates.h"
#include "engine/step/rebuild.h"

/* The work is bounded by counts, never by a clock, so that the same state gives the same answer. */
#define MOST_JOBS 50000
#define MOST_WORK 400000 /* class queues and running jobs looked at, over all passes */
#define WORK_PER_PASS 20
/* Overdue jobs and moving priorities slowly make a kept start estimate wrong. */
#define KEPT_FOR_S 60

struct start_estimates {
    int64_t version; /* the engine's, when they were made */
    int64_t made_s;
    GHashTable *starts; /* struct start by job id */
};

struct start {
    int64_t job_id;
    int64_t time_s;
};

struct projection {
    struct bank *bank;
    struct engine *engine;
    struct min_heap ends; /* the tie is the job's id */
    GHashTable *starts;
    int64_t work;
};

static void start_estimates_free(struct start_estimates *start_estimates)
{
    g_hash_table_unref(start_estimates->starts);
    g_free(start_estimates);
}

static void expect_end(struct projection *projection, const struct job *job, int64_t end_s)
{
    min_heap_add(&projection->ends, end_s, job->id, GINT_TO_POINTER(job->running->run.number));
}

static void note_start(struct projection *projection, const struct job *job)
{
    expect_end(projection, job, estimates_likely_end_s(projection->engine, job));
    if (g_hash_table_contains(projection->starts, &job->id))
        return;
    struct start *start = g_new(struct start, 1);
    *start = (struct start){job->id, job->running->run.start_s};
    g_hash_table_add(projection->starts, start);
}

static bool step(struct projection *projection, const struct event *event)
{
    struct action_list actions;
    bool applied = engine_step(projection->engine, event, &actions, NULL);
    for (const struct action *action = actions.items; action != actions.items + actions.count;
         action++) {
        const struct job *job = engine_job(projection->engine, action->job_id);
        if (action->kind == ACTION_START)
            note_start(projection, job);
        else if (action->kind == ACTION_STOP)
            expect_end(projection, job, action->time_s + action->grace_s);
    }
    return applied;
}

static struct projection projection_new(struct engine *engine)
{
    struct projection projection = {
        .bank = bank_copy(engine->bank),
        .starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    struct engine *copy = engine_successor(engine, engine->policy, NULL, projection.bank);
    projection.engine = copy;
    copy->estimates->learns = false; /* its ends are imagined */
    for (guint i = 0; i < copy->running.count; i++) {
        const struct job *job = copy->running.items[i];
        expect_end(&projection, job, estimates_likely_end_s(copy, job));
    }
    return projection;
}

/* Returns the starts. */
static GHashTable *projection_end(struct projection *projection)
{
    engine_free(projection->engine);
    bank_free(projection->bank);
    min_heap_release(&projection->ends);
    return projection->starts;
}

static void finish_runs(struct projection *projection, int64_t time_s)
{
    struct min_heap_entry end;
    while (min_heap_take(&projection->ends, time_s, &end)) {
        const struct job *job = engine_job(projection->engine, end.tie);
        if (job && job->running && job->running->run.number == GPOINTER_TO_INT(end.item))
            step(projection, &(struct event){EVENT_FINISH, time_s, job->id,
                                             .outcome = JOB_COMPLETED, .end_s = time_s});
    }
}

/* Runs until nothing waits, or `job_id` (if not 0) has started, or time or work runs out. */
static void project(struct projection *projection, int64_t job_id, int64_t before_s)
{
    struct engine *engine = projection->engine;
    for (int64_t time_s = engine->now_s; time_s < before_s && projection->work < MOST_WORK;) {
        finish_runs(projection, time_s);
        step(projection, &(struct event){EVENT_TICK, time_s});
        if (engine->jobs.count == engine->running.count ||
            g_hash_table_contains(projection->starts, &job_id))
            return;
        projection->work += WORK_PER_PASS + engine->class_queues.count + engine->running.count +
                            WORK_PER_PASS * (int64_t)engine->booked.count;
        time_s = MIN(min_heap_next_s(&projection->ends), engine->wake_s);
    }
}

static int64_t start_in(GHashTable *starts, int64_t job_id)
{
    const struct start *start = g_hash_table_lookup(starts, &job_id);
    return start ? start->time_s : TIME_NONE;
}

static bool is_too_large(const struct engine *engine)
{
    return engine->jobs.count > MOST_JOBS;
}

int64_t start_estimate_if_s(struct engine *engine, int64_t job_id,
                            const struct job_request *request, int64_t before_s)
{
    if (is_too_large(engine))
        return TIME_NONE;
    struct projection projection = projection_new(engine);
    if (step(&projection, &(struct event){EVENT_UPDATE, engine->now_s, job_id, request}))
        project(&projection, job_id, before_s);
    g_autoptr(GHashTable) starts = projection_end(&projection);
    return start_in(starts, job_id);
}

int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    if (!job || job->running)
        return job ? job->running->run.start_s : TIME_NONE;
    const struct start_estimates *kept = engine->start_estimates;
    if (kept && (kept->version != engine->version || engine->now_s >= kept->made_s + KEPT_FOR_S))
        g_clear_pointer(&engine->start_estimates, start_estimates_free);
    if (!engine->start_estimates && !is_too_large(engine)) {
        struct projection projection = projection_new(engine);
        project(&projection, 0, TIME_NEVER);
        engine->start_estimates = g_new(struct start_estimates, 1);
        *engine->start_estimates =
            (struct start_estimates){engine->version, engine->now_s, projection_end(&projection)};
        engine->free_start_estimates = start_estimates_free;
    }
    int64_t start_s =
        engine->start_estimates ? start_in(engine->start_estimates->starts, job_id) : TIME_NONE;
    if (start_s == TIME_NONE && job->booking)
        start_s = job->booking->from_s;
    return start_s == TIME_NONE ? TIME_NONE : MAX(start_s, engine->now_s);
}

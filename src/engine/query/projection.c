#include "engine/query/projection.h"

#include "engine/lifecycle/runs.h"
#include "engine/queue/estimates.h"
#include "engine/step/rebuild.h"

#define WORK_PER_PASS 20
#define PHASES_PER_WORK 2
#define MOST_TASKS_SUPPOSED 1000

G_STATIC_ASSERT(sizeof(gsize) == sizeof(int64_t));

GHashTable *starts_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

void starts_put(GHashTable *starts, int64_t job_id, int64_t start_s)
{
    g_hash_table_insert(starts, GSIZE_TO_POINTER(job_id), GSIZE_TO_POINTER(start_s));
}

int64_t starts_get_s(GHashTable *starts, int64_t job_id)
{
    void *start_s = NULL;
    return g_hash_table_lookup_extended(starts, GSIZE_TO_POINTER(job_id), NULL, &start_s)
               ? (int64_t)GPOINTER_TO_SIZE(start_s)
               : TIME_NONE;
}

static void expect_end(struct projection *projection, const struct job *job, int64_t end_s)
{
    min_heap_add(&projection->ends, end_s, job->id, GINT_TO_POINTER(job->running->run.number));
}

/* Once a class queue has run dry that should not have, later starts may be in its jobs' places. */
static void note_start(struct projection *projection, const struct job *job)
{
    expect_end(projection, job, estimates_likely_end_s(projection->engine, job));
    if (projection->is_cut_short || starts_get_s(projection->starts, job->id) != TIME_NONE)
        return;
    starts_put(projection->starts, job->id, job->running->run.start_s);
    projection->is_cut_short =
        g_hash_table_contains(projection->abridgement->cuts, GSIZE_TO_POINTER(job->id));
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

struct projection projection_begin(struct engine *engine, const struct abridgement *abridgement)
{
    struct projection projection = {
        .bank = bank_copy(engine->bank), .abridgement = abridgement, .starts = starts_new()};
    projection.unfinished = engine_copy_begin(engine, abridgement->jobs, projection.bank);
    return projection;
}

void projection_finish(struct projection *projection)
{
    struct engine *copy = projection->engine = engine_copy_finish(&projection->unfinished);
    copy->estimates->learns = false; /* its ends are imagined */
    for (guint i = 0; i < copy->running.count; i++) {
        const struct job *job = copy->running.items[i];
        expect_end(projection, job, estimates_likely_end_s(copy, job));
    }
}

struct projection projection_new(struct engine *engine, const struct abridgement *abridgement)
{
    struct projection projection = projection_begin(engine, abridgement);
    projection_finish(&projection);
    return projection;
}

void projection_release(struct projection *projection)
{
    engine_copy_release(&projection->unfinished);
    engine_free(projection->engine);
    bank_free(projection->bank);
    min_heap_release(&projection->ends);
    g_hash_table_unref(projection->starts);
}

bool projection_suppose(struct projection *projection, int64_t job_id,
                        const struct job_request *request, int32_t array_tasks)
{
    struct engine *engine = projection->engine;
    enum event_kind kind = engine_job(engine, job_id) ? EVENT_UPDATE : EVENT_SUBMIT;
    if (!step(projection, &(struct event){kind, engine->now_s, job_id, request}) ||
        !engine_job(engine, job_id))
        return false;
    /* They only matter in that they may make it a scout. */
    int32_t flood = MIN(MIN(array_tasks, engine->policy->priority.scout_from), MOST_TASKS_SUPPOSED);
    for (int32_t i = 1; i < flood; i++)
        step(projection, &(struct event){EVENT_SUBMIT, engine->now_s, job_id + i, request});
    return true;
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

/* Next to nothing, unless there are many reservations. */
static int64_t work_of_searches(const struct planner *planner)
{
    return planner->search_steps + planner->reservations->phases_tried / PHASES_PER_WORK;
}

void projection_run(struct projection *projection, int64_t job_id, int64_t before_s,
                    int64_t most_work)
{
    struct engine *engine = projection->engine;
    int64_t work = 0;
    for (int64_t time_s = engine->now_s; time_s < before_s && !projection->is_cut_short;) {
        finish_runs(projection, time_s);
        step(projection, &(struct event){EVENT_TICK, time_s});
        if (engine->jobs.count == engine->running.count ||
            starts_get_s(projection->starts, job_id) != TIME_NONE)
            return;
        work += WORK_PER_PASS + engine->class_queues.count + engine->running.count +
                WORK_PER_PASS * (int64_t)engine->booked.count;
        projection->is_cut_short |= work + work_of_searches(engine->planner) >= most_work;
        time_s = MIN(min_heap_next_s(&projection->ends), engine->wake_s);
    }
}

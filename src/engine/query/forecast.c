#include "engine/query/forecast.h"

#include "engine/explain.h"
#include "engine/lifecycle/runs.h"
#include "engine/queue/estimates.h"
#include "engine/step/succession.h"

/* The work is bounded by counts, never by a clock, so that the same state gives the same answer. */
#define MOST_JOBS 50000
#define MOST_WORK 400000 /* class queues and running jobs looked at, over all passes */
#define WORK_PER_PASS 20
/* Overdue jobs and moving priorities slowly make a kept forecast wrong. */
#define KEPT_FOR_S 60

struct forecast {
    int64_t made_s;
    GHashTable *starts; /* struct start by job id */
};

struct start {
    int64_t job_id;
    int64_t time_s;
};

struct rehearsal {
    struct bank *bank;
    struct engine *engine;
    struct agenda ends; /* the tie is the job's id */
    GHashTable *starts;
    int64_t work;
};

void forecast_free(struct forecast *forecast)
{
    if (forecast)
        g_hash_table_unref(forecast->starts);
    g_free(forecast);
}

static void expect_end(struct rehearsal *rehearsal, const struct job *job, int64_t end_s)
{
    agenda_add(&rehearsal->ends, end_s, job->id, GINT_TO_POINTER(job->tenure->run.number));
}

static void note_start(struct rehearsal *rehearsal, const struct job *job)
{
    expect_end(rehearsal, job, estimates_likely_end_s(rehearsal->engine, job));
    if (g_hash_table_contains(rehearsal->starts, &job->id))
        return;
    struct start *start = g_new(struct start, 1);
    *start = (struct start){job->id, job->tenure->run.start_s};
    g_hash_table_add(rehearsal->starts, start);
}

static bool step(struct rehearsal *rehearsal, const struct event *event)
{
    struct action_list actions;
    bool applied = engine_step(rehearsal->engine, event, &actions, NULL);
    for (const struct action *action = actions.items; action != actions.items + actions.count;
         action++) {
        const struct job *job = engine_job(rehearsal->engine, action->job_id);
        if (action->kind == ACTION_START)
            note_start(rehearsal, job);
        else if (action->kind == ACTION_STOP)
            expect_end(rehearsal, job, action->time_s + action->grace_s);
    }
    return applied;
}

static struct rehearsal rehearsal_new(struct engine *engine)
{
    struct rehearsal rehearsal = {
        .bank = bank_copy(engine->bank),
        .starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    struct engine *copy = engine_successor(engine, engine->policy, NULL, rehearsal.bank);
    rehearsal.engine = copy;
    copy->estimates->learns = false; /* its ends are imagined */
    fairshare_copy_refresh(copy->fairshare, engine->fairshare, engine->now_s);
    for (guint i = 0; i < copy->running.count; i++) {
        const struct job *job = copy->running.items[i];
        expect_end(&rehearsal, job, estimates_likely_end_s(copy, job));
    }
    return rehearsal;
}

/* Returns the starts. */
static GHashTable *rehearsal_end(struct rehearsal *rehearsal)
{
    engine_free(rehearsal->engine);
    bank_free(rehearsal->bank);
    agenda_release(&rehearsal->ends);
    return rehearsal->starts;
}

static void finish_runs(struct rehearsal *rehearsal, int64_t time_s)
{
    struct agenda_entry end;
    while (agenda_take(&rehearsal->ends, time_s, &end)) {
        const struct job *job = engine_job(rehearsal->engine, end.tie);
        if (job && job->tenure && job->tenure->run.number == GPOINTER_TO_INT(end.item))
            step(rehearsal, &(struct event){EVENT_FINISH, time_s, job->id, .outcome = JOB_COMPLETED,
                                            .end_s = time_s});
    }
}

/* Runs until nothing waits, or `job_id` (if not 0) has started, or time or work runs out. */
static void rehearse(struct rehearsal *rehearsal, int64_t job_id, int64_t before_s)
{
    struct engine *engine = rehearsal->engine;
    for (int64_t time_s = engine->now_s; time_s < before_s && rehearsal->work < MOST_WORK;) {
        finish_runs(rehearsal, time_s);
        step(rehearsal, &(struct event){EVENT_TICK, time_s});
        if (engine->jobs.count == engine->running.count ||
            g_hash_table_contains(rehearsal->starts, &job_id))
            return;
        rehearsal->work += WORK_PER_PASS + engine->class_queues.count + engine->running.count +
                           WORK_PER_PASS * (int64_t)engine->booked.count;
        time_s = MIN(agenda_next_s(&rehearsal->ends), engine->wake_s);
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

int64_t forecast_start_if_s(struct engine *engine, int64_t job_id,
                            const struct job_request *request, int64_t before_s)
{
    if (is_too_large(engine))
        return TIME_NONE;
    struct rehearsal rehearsal = rehearsal_new(engine);
    if (step(&rehearsal, &(struct event){EVENT_UPDATE, engine->now_s, job_id, request}))
        rehearse(&rehearsal, job_id, before_s);
    g_autoptr(GHashTable) starts = rehearsal_end(&rehearsal);
    return start_in(starts, job_id);
}

int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    if (!job || job->tenure)
        return job ? job->tenure->run.start_s : TIME_NONE;
    if (engine->forecast && engine->now_s >= engine->forecast->made_s + KEPT_FOR_S)
        g_clear_pointer(&engine->forecast, forecast_free);
    if (!engine->forecast && !is_too_large(engine)) {
        struct rehearsal rehearsal = rehearsal_new(engine);
        rehearse(&rehearsal, 0, TIME_NEVER);
        engine->forecast = g_new(struct forecast, 1);
        *engine->forecast = (struct forecast){engine->now_s, rehearsal_end(&rehearsal)};
    }
    int64_t start_s = engine->forecast ? start_in(engine->forecast->starts, job_id) : TIME_NONE;
    if (start_s == TIME_NONE && job->booking)
        start_s = job->booking->from_s;
    return start_s == TIME_NONE ? TIME_NONE : MAX(start_s, engine->now_s);
}

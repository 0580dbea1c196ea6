#include "engine/lifecycle/expected_ends.h"

#define OVERSTAY_STEP_S 60
#define SPARE_ENTRIES 16

void expected_ends_watch(struct engine *engine, const struct job *job)
{
    struct min_heap *ends = &engine->expected_ends;
    min_heap_add(ends, job->running->allocation.until_s, job->id, NULL);
    /* Jobs that end early leave their entries behind, so now and then it starts afresh. */
    if (ends->count < 2 * (size_t)engine->running.count + SPARE_ENTRIES)
        return;
    ends->count = 0;
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *other = engine->running.items[i];
        min_heap_add(ends, other->running->allocation.until_s, other->id, NULL);
    }
}

static int64_t put_off_s(int64_t due_s, int64_t now_s)
{
    return due_s > now_s ? due_s
                         : due_s + ((now_s - due_s) / OVERSTAY_STEP_S + 1) * OVERSTAY_STEP_S;
}

static void set_ends(const struct job *job, int64_t now_s, struct allocation *allocation)
{
    const struct running_job *running = job->running;
    int64_t limit_end_s = run_planned_from_s(&running->run) + job->job_class->demand.access.limit_s;
    int64_t last_s = MIN(put_off_s(limit_end_s, now_s), put_off_s(running->stop_by_s, now_s));
    allocation->limit_until_s = last_s;
    allocation->until_s =
        running->estimated_end_s > now_s ? MIN(running->estimated_end_s, last_s) : last_s;
}

void expected_ends_impose(struct engine *engine, struct job *job)
{
    set_ends(job, engine->now_s, &job->running->allocation);
    planner_impose(engine->planner, &job->job_class->demand, &job->running->allocation);
    expected_ends_watch(engine, job);
}

void expected_ends_revise(struct engine *engine, struct job *job)
{
    planner_give_back(engine->planner, &job->job_class->demand, &job->running->allocation);
    expected_ends_impose(engine, job);
}

/* NULL if the entry is out of date. */
static struct job *job_of(const struct engine *engine, const struct min_heap_entry *entry)
{
    struct job *job = engine_job(engine, entry->tie);
    return job && job->running && job->running->allocation.until_s == entry->time_s ? job : NULL;
}

void expected_ends_catch_up(struct engine *engine)
{
    for (struct min_heap_entry due; min_heap_take(&engine->expected_ends, engine->now_s, &due);) {
        struct job *job = job_of(engine, &due);
        if (job)
            expected_ends_revise(engine, job);
    }
}

int64_t expected_ends_next_s(struct engine *engine)
{
    struct min_heap *ends = &engine->expected_ends;
    struct min_heap_entry stale;
    while (ends->count > 0 && !job_of(engine, &ends->entries[0]))
        min_heap_take(ends, TIME_NEVER, &stale);
    return min_heap_next_s(ends);
}

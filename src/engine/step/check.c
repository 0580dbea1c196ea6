/* The invariants that the engine's private headers list. */
#include "engine/lifecycle/expected_ends.h"
#include "engine/pass/backfill_state.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

static void check_job(const struct engine *engine, const struct job *job)
{
    g_assert(!job->running ||
             (!job->class_queue && engine->running.items[job->running->index] == job));
    g_assert(!job->class_queue || (job->job_class && job->progress.eligible_s != TIME_NONE));
    g_assert(!job->booking ||
             (job->class_queue && engine->booked.items[job->booking_index] == job));
    g_assert(!job->booking || job->booking_kind == BOOKING_FRESH || (!job->previous && !job->next));
}

static void check_jobs(const struct engine *engine)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    guint running_count = 0;
    guint booked_count = 0;
    int32_t evictor_count = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        check_job(engine, job);
        running_count += job->running != NULL;
        booked_count += job->booking != NULL;
        evictor_count += job_is_evictor(job);
    }
    g_assert(running_count == engine->running.count && booked_count == engine->booked.count);
    g_assert(evictor_count == engine->evictor_count);
}

static void check_class_queue(struct engine *engine, const struct class_queue *class_queue)
{
    g_assert(class_queue->first && engine->class_queues.items[class_queue->index] == class_queue);
    const struct fit_group *fit_group = class_queue->first->job_class->fit_group;
    g_assert(class_queue == (class_queue->order
                                 ? class_queue->order->entries[class_queue->place].class_queue
                                 : fit_group->loose.items[class_queue->place]));
    for (const struct job *job = class_queue->first; job; job = job->next) {
        const struct job *previous = job->previous;
        g_assert(job->class_queue == class_queue && (job->next || job == class_queue->last));
        g_assert(!previous ||
                 (previous->job_class == job->job_class && previous->arrival < job->arrival &&
                  priority_key(engine, previous) <= priority_key(engine, job)));
    }
}

static void check_pool(struct engine *engine, const struct job *job)
{
    const struct job_class *job_class = job->job_class;
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    const struct bitset *neighbours =
        engine->planner->cluster->partition_neighbours[job_class->applicant->partition_index];
    int64_t left =
        (int64_t)rules->catch_up_bookings *
        (job_class->applicant->pool == 0 ? rules->bookings
                                         : rules->pools[job_class->applicant->pool - 1].bookings);
    for (guint i = 0; i < engine->booked.count; i++) {
        const struct job *other = engine->booked.items[i];
        if (!job_is_evictor(other) &&
            other->job_class->applicant->pool == job_class->applicant->pool &&
            bitset_has(neighbours, other->job_class->applicant->partition_index))
            left -= backfill_booking_cost(engine, other);
    }
    g_assert(left == backfill_bookings_left(engine, job)[job_class->applicant->partition_index]);
}

static void check_finished_pass(struct engine *engine)
{
    g_assert(engine->wake_s > engine->now_s && expected_ends_next_s(engine) > engine->now_s);
    g_assert(engine->backfill->first_booked_s > engine->now_s);
    for (guint i = 0; i < engine->booked.count; i++) {
        const struct job *job = engine->booked.items[i];
        g_assert(job->booking->from_s >= MAX(engine->backfill->first_booked_s, job->promised_s));
    }
    if (engine->booked.count > 0)
        check_pool(engine, engine->booked.items[0]);
}

void engine_check(struct engine *engine)
{
    check_jobs(engine);
    for (guint i = 0; i < engine->class_queues.count; i++)
        check_class_queue(engine, engine->class_queues.items[i]);
    if (engine->pass_step == engine->step_count)
        check_finished_pass(engine);
}

#include "engine/queue/queue.h"

#include "engine/pass/incremental.h"
#include "engine/queue/fit_group.h"

static struct class_queue *open_class_queue(struct engine *engine, struct job_class *job_class)
{
    struct class_queue *class_queue = g_new(struct class_queue, 1);
    *class_queue = (struct class_queue){.index = pointers_add(&engine->class_queues, class_queue)};
    job_class->class_queue_count++;
    fit_group_add_class_queue(engine, job_class->fit_group, class_queue);
    return class_queue;
}

static void join_class_queue(struct class_queue *class_queue, struct job *job)
{
    job->class_queue = class_queue;
    job->previous = class_queue->last;
    job->next = NULL;
    *(class_queue->last ? &class_queue->last->next : &class_queue->first) = job;
    class_queue->last = job;
}

static void leave_class_queue(struct engine *engine, struct job *job)
{
    struct class_queue *class_queue = g_steal_pointer(&job->class_queue);
    if (job == class_queue->first)
        fit_group_loosen(job->job_class->fit_group, class_queue);
    *(job->previous ? &job->previous->next : &class_queue->first) = job->next;
    *(job->next ? &job->next->previous : &class_queue->last) = job->previous;
    if (class_queue->first)
        return;
    if (job->job_class->class_queue == class_queue)
        job->job_class->class_queue = NULL;
    job->job_class->class_queue_count--;
    fit_group_remove_class_queue(engine, job->job_class->fit_group, class_queue);
    ((struct class_queue *)pointers_remove(&engine->class_queues, class_queue->index))->index =
        class_queue->index;
    g_free(class_queue);
}

static bool may_follow(const struct job *job, const struct job *last)
{
    return last->arrival < job->arrival && last->progress.eligible_s <= job->progress.eligible_s;
}

void queue_add(struct engine *engine, struct job *job)
{
    struct job_class *job_class = job->job_class;
    if (!job_class->class_queue || !may_follow(job, job_class->class_queue->last))
        job_class->class_queue = open_class_queue(engine, job_class);
    join_class_queue(job_class->class_queue, job);
    incremental_note_eligible(engine, job);
    struct holding holding = holding_before_placement(&job_class->admitted);
    limits_count_eligible(job_class->counters, &holding, +1);
}

void queue_remove(struct engine *engine, struct job *job)
{
    if (!job->class_queue)
        return;
    queue_drop_booking(engine, job);
    leave_class_queue(engine, job);
    struct holding holding = holding_before_placement(&job->job_class->admitted);
    limits_count_eligible(job->job_class->counters, &holding, -1);
}

void queue_note_change(const struct job_class *job_class)
{
    if (job_class->class_queue_count == 1 && job_class->class_queue)
        fit_group_loosen(job_class->fit_group, job_class->class_queue);
    else if (job_class->class_queue_count > 0)
        fit_group_forget_order(job_class->fit_group);
}

void queue_book(struct engine *engine, struct job *job, const struct allocation *allocation)
{
    job->booking = g_memdup2(allocation, sizeof *allocation);
    job->booking_index = pointers_add(&engine->booked, job);
    job->promised_s = MIN(job->promised_s, allocation->from_s);
    planner_take(engine->planner, &job->job_class->admitted.demand, allocation);
    if (booking_is_kept(engine, job)) {
        leave_class_queue(engine, job);
        join_class_queue(open_class_queue(engine, job->job_class), job);
    }
}

struct allocation queue_lift_booking(struct engine *engine, struct job *job)
{
    struct allocation allocation = *job->booking;
    planner_give_back(engine->planner, &job->job_class->admitted.demand, job->booking);
    ((struct job *)pointers_remove(&engine->booked, job->booking_index))->booking_index =
        job->booking_index;
    g_clear_pointer(&job->booking, g_free);
    return allocation;
}

void queue_drop_booking(struct engine *engine, struct job *job)
{
    if (job->booking)
        g_free(queue_lift_booking(engine, job).placement.shares);
    job->evicting = false;
}

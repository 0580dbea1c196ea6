#include "engine/queue/queue.h"

#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"

#define BOOKINGS_PER_BLOCK 32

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
    class_queue->count++;
}

static void leave_class_queue(struct engine *engine, struct job *job)
{
    struct class_queue *class_queue = g_steal_pointer(&job->class_queue);
    if (job == class_queue->first)
        fit_group_loosen(job->job_class->fit_group, class_queue);
    *(job->previous ? &job->previous->next : &class_queue->first) = job->next;
    *(job->next ? &job->next->previous : &class_queue->last) = job->previous;
    if (--class_queue->count > 0)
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

static void count_eligible(struct engine *engine, const struct job *job, int sign)
{
    const struct job_class *job_class = job->job_class;
    struct holding holding = job_class_holding(job_class);
    limits_count_eligible(job_class->applicant->counters, &holding, sign);
    estimates_count_eligible(engine, job, sign);
    if (job_class->demand.shape.cpus > 0)
        fairshare_count_job(engine->fairshare, job_class->applicant->share_holder, sign);
}

/* Behind a like job with no booking it can do no better than that one, or gets its turn from it. */
static void note_newcomer(struct engine *engine, struct job *job)
{
    const struct job *previous = job->previous;
    if (previous && !previous->booking && !has_eviction_history(previous))
        return;
    if (engine->newcomer_count < MOST_NEWCOMERS)
        engine->newcomers[engine->newcomer_count] = job;
    engine->newcomer_count++;
}

void queue_add(struct engine *engine, struct job *job)
{
    struct job_class *job_class = job->job_class;
    if (!job_class->class_queue || !may_follow(job, job_class->class_queue->last))
        job_class->class_queue = open_class_queue(engine, job_class);
    join_class_queue(job_class->class_queue, job);
    note_newcomer(engine, job);
    count_eligible(engine, job, +1);
}

void queue_remove(struct engine *engine, struct job *job)
{
    if (!job->class_queue)
        return;
    queue_drop_booking(engine, job);
    leave_class_queue(engine, job);
    count_eligible(engine, job, -1);
    engine->queue_change_count++;
}

void queue_note_change(struct engine *engine, const struct job_class *job_class, guint class_count)
{
    if (job_class->class_queue_count == 0)
        return;
    /* To take one out of an order costs several times as much as to put one in. */
    bool are_few = class_count <= job_class->fit_group->class_queue_count / 2;
    if (are_few && job_class->class_queue_count == 1 && job_class->class_queue)
        fit_group_loosen(job_class->fit_group, job_class->class_queue);
    else
        fit_group_forget_order(job_class->fit_group);
    engine->queue_change_count++;
}

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation)
{
    return billing_of_placement(engine->policy, job->job_class->applicant->partition,
                                demand_of(job), &allocation->placement)
        .amounts;
}

/* An evictor counts as running, or another job could fill its limit while its victims leave. */
static void count_evictor(struct engine *engine, const struct job *job, int sign)
{
    const struct job_class *job_class = job->job_class;
    struct amounts amounts = amounts_of_allocation(engine, job, job->booking);
    struct holding booked = {&amounts, &job_class->demand, &job->booking->placement};
    struct holding asked = job_class_holding(job_class);
    limits_count_running(job_class->applicant->counters, &booked, sign);
    limits_count_eligible(job_class->applicant->counters, &asked, -sign);
    engine->evictor_count += sign;
}

static void give_own_class_queue(struct engine *engine, struct job *job)
{
    if (job->previous || job->next || job->class_queue == job->job_class->class_queue) {
        leave_class_queue(engine, job);
        join_class_queue(open_class_queue(engine, job->job_class), job);
    }
    fit_group_loosen(job->job_class->fit_group, job->class_queue);
}

static struct allocation *take_spare_booking(struct engine *engine)
{
    struct pointers *spare = &engine->spare_bookings;
    if (spare->count == 0) {
        struct allocation *block = g_new(struct allocation, BOOKINGS_PER_BLOCK);
        pointers_add(&engine->booking_blocks, block);
        for (int i = BOOKINGS_PER_BLOCK; i-- > 0;)
            pointers_add(spare, &block[i]);
    }
    return spare->items[--spare->count];
}

void queue_book(struct engine *engine, struct job *job, const struct allocation *allocation,
                enum booking_kind kind)
{
    job->booking = take_spare_booking(engine);
    *job->booking = *allocation;
    job->booking_kind = kind;
    job->booking_index = pointers_add(&engine->booked, job);
    planner_take(engine->planner, &job->job_class->demand, allocation);
    if (kind != BOOKING_FRESH)
        give_own_class_queue(engine, job);
    if (kind == BOOKING_EVICTOR)
        count_evictor(engine, job, +1);
}

struct allocation queue_lift_booking(struct engine *engine, struct job *job)
{
    struct allocation allocation = *job->booking;
    if (job->booking_kind == BOOKING_EVICTOR)
        count_evictor(engine, job, -1);
    planner_give_back(engine->planner, &job->job_class->demand, job->booking);
    ((struct job *)pointers_remove(&engine->booked, job->booking_index))->booking_index =
        job->booking_index;
    pointers_add(&engine->spare_bookings, g_steal_pointer(&job->booking));
    return allocation;
}

void queue_drop_booking(struct engine *engine, struct job *job)
{
    if (!job->booking)
        return;
    struct allocation allocation = queue_lift_booking(engine, job);
    allocation_release(&allocation);
}

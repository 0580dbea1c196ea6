#include "engine/queue/queue.h"

#include "engine/pass/resumption.h"
#include "engine/queue/footprint.h"

static struct lane *open_lane(struct engine *engine, struct job_class *job_class)
{
    struct lane *lane = g_new(struct lane, 1);
    *lane = (struct lane){.index = pointers_add(&engine->lanes, lane)};
    job_class->lane_count++;
    footprint_add_lane(engine, job_class->footprint, lane);
    return lane;
}

static void join_lane(struct lane *lane, struct job *job)
{
    job->lane = lane;
    job->previous = lane->last;
    job->next = NULL;
    *(lane->last ? &lane->last->next : &lane->first) = job;
    lane->last = job;
}

static void leave_lane(struct engine *engine, struct job *job)
{
    struct lane *lane = g_steal_pointer(&job->lane);
    if (job == lane->first)
        footprint_loosen(job->job_class->footprint, lane);
    *(job->previous ? &job->previous->next : &lane->first) = job->next;
    *(job->next ? &job->next->previous : &lane->last) = job->previous;
    if (lane->first)
        return;
    if (job->job_class->lane == lane)
        job->job_class->lane = NULL;
    job->job_class->lane_count--;
    footprint_remove_lane(engine, job->job_class->footprint, lane);
    ((struct lane *)pointers_remove(&engine->lanes, lane->index))->index = lane->index;
    g_free(lane);
}

static bool may_follow(const struct job *job, const struct job *last)
{
    return last->arrival < job->arrival && last->progress.eligible_s <= job->progress.eligible_s;
}

void queue_add(struct engine *engine, struct job *job)
{
    struct job_class *job_class = job->job_class;
    if (!job_class->lane || !may_follow(job, job_class->lane->last))
        job_class->lane = open_lane(engine, job_class);
    join_lane(job_class->lane, job);
    resumption_note_eligible(engine, job);
    limits_count_eligible(job_class->counters, &job_class->terms.amounts, +1);
}

void queue_remove(struct engine *engine, struct job *job)
{
    if (!job->lane)
        return;
    queue_drop_booking(engine, job);
    leave_lane(engine, job);
    limits_count_eligible(job->job_class->counters, &job->job_class->terms.amounts, -1);
}

void queue_note_change(const struct job_class *job_class)
{
    if (job_class->lane_count == 1 && job_class->lane)
        footprint_loosen(job_class->footprint, job_class->lane);
    else if (job_class->lane_count > 0)
        footprint_forget_order(job_class->footprint);
}

void queue_book(struct engine *engine, struct job *job, const struct claim *claim)
{
    job->booking = g_memdup2(claim, sizeof *claim);
    job->booking_index = pointers_add(&engine->booked, job);
    job->promised_s = MIN(job->promised_s, claim->from_s);
    planner_take(engine->planner, &job->job_class->terms.demand, claim);
    if (booking_is_kept(engine, job)) {
        leave_lane(engine, job);
        join_lane(open_lane(engine, job->job_class), job);
    }
}

struct claim queue_lift_booking(struct engine *engine, struct job *job)
{
    struct claim claim = *job->booking;
    planner_give_back(engine->planner, &job->job_class->terms.demand, job->booking);
    ((struct job *)pointers_remove(&engine->booked, job->booking_index))->booking_index =
        job->booking_index;
    g_clear_pointer(&job->booking, g_free);
    return claim;
}

void queue_drop_booking(struct engine *engine, struct job *job)
{
    if (job->booking)
        g_free(queue_lift_booking(engine, job).placement.shares);
    job->evicting = false;
}

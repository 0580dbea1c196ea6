#include "engine/queue/queue.h"

#include "engine/pass/resumption.h"
#include "engine/queue/footprint.h"

static struct lane *open_lane(struct engine *engine, struct cohort *cohort)
{
    struct lane *lane = g_new(struct lane, 1);
    *lane = (struct lane){.index = pointers_add(&engine->lanes, lane)};
    cohort->lane_count++;
    footprint_add_lane(engine, cohort->footprint, lane);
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
        footprint_loosen(job->cohort->footprint, lane);
    *(job->previous ? &job->previous->next : &lane->first) = job->next;
    *(job->next ? &job->next->previous : &lane->last) = job->previous;
    if (lane->first)
        return;
    if (job->cohort->lane == lane)
        job->cohort->lane = NULL;
    job->cohort->lane_count--;
    footprint_remove_lane(engine, job->cohort->footprint, lane);
    ((struct lane *)pointers_remove(&engine->lanes, lane->index))->index = lane->index;
    g_free(lane);
}

static bool may_follow(const struct job *job, const struct job *last)
{
    return last->arrival < job->arrival && last->progress.eligible_s <= job->progress.eligible_s;
}

void queue_add(struct engine *engine, struct job *job)
{
    struct cohort *cohort = job->cohort;
    if (!cohort->lane || !may_follow(job, cohort->lane->last))
        cohort->lane = open_lane(engine, cohort);
    join_lane(cohort->lane, job);
    resumption_note_eligible(engine, job);
    limits_count_eligible(cohort->counters, &cohort->terms.amounts, +1);
}

void queue_remove(struct engine *engine, struct job *job)
{
    if (!job->lane)
        return;
    queue_drop_booking(engine, job);
    leave_lane(engine, job);
    limits_count_eligible(job->cohort->counters, &job->cohort->terms.amounts, -1);
}

void queue_note_change(const struct cohort *cohort)
{
    if (cohort->lane_count == 1 && cohort->lane)
        footprint_loosen(cohort->footprint, cohort->lane);
    else if (cohort->lane_count > 0)
        footprint_forget_order(cohort->footprint);
}

void queue_book(struct engine *engine, struct job *job, const struct claim *claim)
{
    job->booking = g_memdup2(claim, sizeof *claim);
    job->booking_index = pointers_add(&engine->booked, job);
    job->promised_s = MIN(job->promised_s, claim->from_s);
    planner_take(engine->planner, &job->cohort->terms.demand, claim);
    if (booking_is_kept(engine, job)) {
        leave_lane(engine, job);
        join_lane(open_lane(engine, job->cohort), job);
    }
}

struct claim queue_lift_booking(struct engine *engine, struct job *job)
{
    struct claim claim = *job->booking;
    planner_give_back(engine->planner, &job->cohort->terms.demand, job->booking);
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

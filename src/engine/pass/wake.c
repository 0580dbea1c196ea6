#include "engine/pass/wake.h"

#include "engine/lifecycle/idle_meter.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/queue/queue.h"

static int64_t first_booked_start_s(const struct engine *engine)
{
    int64_t first_s = TIME_NEVER;
    for (guint i = 0; i < engine->booked.count; i++) {
        int64_t start_s = ((struct job *)engine->booked.items[i])->booking->from_s;
        if (start_s > engine->now_s)
            first_s = MIN(first_s, start_s);
    }
    return first_s;
}

/* On an empty machine. A standing reservation has edges for ever, so they cannot be the cue. */
static int64_t first_gap_s(struct engine *engine)
{
    int64_t first_s = TIME_NEVER;
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct job *job = ((struct class_queue *)engine->class_queues.items[i])->first;
        struct attempt attempt = {&job->job_class->admitted.demand, engine->now_s};
        struct allocation allocation;
        if (attempt.demand->shape.cpus == 0 ||
            blocker_ahead_of(engine, job).kind == BLOCKER_FUNDS ||
            !planner_fit_earliest(engine->planner, &attempt, &allocation))
            continue;
        g_free(allocation.placement.shares);
        if (allocation.from_s > engine->now_s)
            first_s = MIN(first_s, allocation.from_s);
    }
    return first_s;
}

/* When a job that another holds back may next have overtaken it. */
static int64_t next_reordering_s(struct engine *engine)
{
    bool may_help = engine->scan->order_matters && engine->class_queues.count > 1 &&
                    priority_moves_with_time(engine->policy);
    return may_help ? fairshare_next_refresh_s(engine->fairshare, engine->now_s) : TIME_NEVER;
}

static int64_t wake_for_queue_s(struct engine *engine)
{
    struct reservations *reservations = engine->planner->reservations;
    int64_t wake_s = bank_next_change_s(engine->bank);
    int64_t reordering_s = next_reordering_s(engine);
    if (engine->running.count + engine->booked.count == 0) {
        int64_t gap_s = reservations->count > 0 ? first_gap_s(engine) : TIME_NEVER;
        /* With no gap to wait for, nobody holds anybody back. */
        return MIN(wake_s, gap_s < TIME_NEVER ? MIN(gap_s, reordering_s) : gap_s);
    }

    int64_t booked_s = first_booked_start_s(engine);
    int64_t edge_s = reservations_next_edge_s(reservations, engine->now_s);
    wake_s = MIN(wake_s, MIN(booked_s, edge_s));
    /* A job that overstays moves bookings back, which may open a gap. */
    if (engine->scan->order_matters && engine->booked.count > 0)
        wake_s = MIN(wake_s, min_heap_next_s(&engine->expected_ends));
    return MIN(wake_s, reordering_s);
}

int64_t wake_after_pass_s(struct engine *engine)
{
    int64_t meters_s = idle_meters_open_until_s(engine);
    int64_t queue_s = engine->class_queues.count > 0 ? wake_for_queue_s(engine) : TIME_NEVER;
    return MIN(min_heap_next_s(&engine->timers), MIN(meters_s, queue_s));
}

#include "engine/pass/kept_bookings.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/blockers.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/preemption.h"
#include "engine/queue/queue.h"

struct kept_booking kept_booking_lift(struct engine *engine, struct job *job)
{
    enum booking_kind kind = job->booking_kind;
    int32_t cost = backfill_booking_cost(engine, job);
    return (struct kept_booking){queue_lift_booking(engine, job), kind, cost};
}

/* An evictor has counted as running, so it is judged by its booked nodes. While its victims leave
 * it is not judged at all: an elastic cap that has fallen may rise again when they have gone. */
struct blocker kept_booking_blocker(const struct engine *engine, const struct job *job,
                                    const struct kept_booking *kept)
{
    if (kept->kind != BOOKING_EVICTOR)
        return blocker_ahead_of(engine, job);
    if (victims_gone_s(engine, job) > engine->now_s)
        return (struct blocker){BLOCKER_NONE};
    return blocker_on(engine, job, &kept->allocation);
}

bool kept_booking_has_idle_nodes(const struct engine *engine, const struct job *job)
{
    const struct shape *shape = &job->job_class->demand.shape;
    for (guint i = 0; i < engine->running.count; i++) {
        const struct allocation *held =
            &((struct job *)engine->running.items[i])->running->allocation;
        if (held->cpus > 0 && shape_could_use(shape, engine->planner->cluster, &held->placement))
            return false;
    }
    return true;
}

enum outcome kept_booking_put_back(struct engine *engine, struct job *job,
                                   struct kept_booking *kept)
{
    queue_book(engine, job, &kept->allocation, kept->kind);
    kept->is_back = true;
    return BOOKED;
}

static bool still_holds(struct engine *engine, const struct job *job,
                        const struct kept_booking *kept)
{
    return kept->allocation.from_s >= engine->now_s &&
           planner_allocation_holds(engine->planner, &job->job_class->demand, &kept->allocation);
}

/* Books the earliest start, if that is by `latest_s`. An evictor's must be within its limits. */
static bool book_earliest(struct engine *engine, struct job *job, enum booking_kind kind,
                          int64_t latest_s)
{
    struct attempt attempt = {&job->job_class->demand, engine->now_s, .from_stock = true};
    struct allocation allocation;
    if (!planner_fit_earliest(engine->planner, &attempt, &allocation))
        return false;
    if (allocation.from_s > latest_s ||
        (kind == BOOKING_EVICTOR && blocker_on(engine, job, &allocation).kind != BLOCKER_NONE)) {
        g_free(allocation.placement.shares);
        return false;
    }
    queue_book(engine, job, &allocation, kind);
    return true;
}

/* For one that no longer holds. An evictor waits for its victims, but for nobody else. */
static bool book_again(struct engine *engine, struct job *job, enum booking_kind kind)
{
    return book_earliest(engine, job, kind,
                         kind == BOOKING_EVICTOR ? victims_gone_s(engine, job) : TIME_NEVER);
}

enum outcome kept_booking_improve(struct engine *engine, struct job *job, struct kept_booking *kept)
{
    if (!still_holds(engine, job, kept))
        return book_again(engine, job, kept->kind) ? BOOKED : WAITING;
    if (book_earliest(engine, job, kept->kind, kept->allocation.from_s - 1))
        return BOOKED;
    return kept_booking_put_back(engine, job, kept);
}

unsigned kept_booking_settle(struct engine *engine, const struct job *job,
                             struct kept_booking *kept)
{
    if (kept->is_back)
        return 0;
    g_free(kept->allocation.placement.shares);
    bool leaves_pool = kept->kind == BOOKING_KEPT && (!job->booking || job_is_evictor(job));
    return KEPT_BOOKING_CHANGED |
           (leaves_pool && backfill_return_booking(engine, job, kept->cost) ? POOL_REOPENED : 0);
}

static bool is_blocked(struct engine *engine, struct job *job)
{
    if (!job_is_evictor(job))
        return blocker_ahead_of(engine, job).kind != BLOCKER_NONE;
    /* Its own booking must not count against it. */
    struct kept_booking kept = kept_booking_lift(engine, job);
    bool blocked = kept_booking_blocker(engine, job, &kept).kind != BLOCKER_NONE;
    kept_booking_put_back(engine, job, &kept);
    return blocked;
}

static bool is_outdated(const struct engine *engine, const struct job *job)
{
    const struct allocation *booking = job->booking;
    return booking->from_s < engine->now_s ||
           booking->until_s - booking->from_s != job->job_class->demand.estimate_s;
}

/* For one that has named no nodes, or should name none: it keeps its time, if it fits then. */
static bool book_for_same_time(struct engine *engine, struct job *job,
                               const struct kept_booking *kept)
{
    struct attempt attempt = {demand_of(job), kept->allocation.from_s, .for_booking = true,
                              .from_stock = true};
    struct allocation allocation;
    if (kept->kind == BOOKING_EVICTOR || attempt.start_s < engine->now_s ||
        !planner_fit_at(engine->planner, &attempt, &allocation))
        return false;
    queue_book(engine, job, &allocation, kept->kind);
    return true;
}

/* The stock that it came from may be gone by now. */
static void repair_one(struct engine *engine, struct job *job, struct kept_booking *kept)
{
    struct allocation *old = &kept->allocation;
    bool had_nodes = old->placement.count > 0;
    bool keeps_nodes = had_nodes && !stocks_find(&engine->planner->stocks, &demand_of(job)->shape);
    old->until_s = old->from_s + demand_of(job)->estimate_s;
    if (keeps_nodes && still_holds(engine, job, kept)) {
        kept_booking_put_back(engine, job, kept);
        return;
    }
    g_free(old->placement.shares);
    bool keeps_time = !keeps_nodes && book_for_same_time(engine, job, kept);
    if (!keeps_time)
        book_again(engine, job, kept->kind);
    if (!keeps_time || had_nodes || !job->booking->stock)
        engine_act_remember(engine, job);
}

/* Earlier starts go first, so a job that is late through no fault of its own keeps its place, and
 * those from a stock that closes are sure to find nodes. */
static void repair(struct engine *engine)
{
    struct min_heap by_start = {0};
    g_autofree struct kept_booking *lifted = g_new(struct kept_booking, engine->booked.count);
    g_autofree struct job **jobs =
        g_memdup2(engine->booked.items, engine->booked.count * sizeof(void *));
    for (guint i = engine->booked.count; i-- > 0;) {
        lifted[i] = kept_booking_lift(engine, jobs[i]);
        min_heap_add(&by_start, lifted[i].allocation.from_s, jobs[i]->arrival, &lifted[i]);
    }
    stocks_settle(&engine->planner->stocks);
    for (struct min_heap_entry next; min_heap_take(&by_start, TIME_NEVER, &next);)
        repair_one(engine, jobs[(struct kept_booking *)next.item - lifted], next.item);
    min_heap_release(&by_start);
}

/* Jobs are judged in order of arrival, as an evictor that is dropped makes room for the next. */
static void drop_blocked(struct engine *engine)
{
    struct min_heap by_arrival = {0};
    for (guint i = 0; i < engine->booked.count; i++) {
        struct job *job = engine->booked.items[i];
        if (job->job_class->applicant->counters || job->array ||
            job_class_cost_at_limit(job->job_class) > 0)
            min_heap_add(&by_arrival, !job_is_evictor(job), job->arrival, job);
    }
    for (struct min_heap_entry next; min_heap_take(&by_arrival, TIME_NEVER, &next);) {
        if (!is_blocked(engine, next.item))
            continue;
        queue_drop_booking(engine, next.item);
        engine_act_remember(engine, next.item);
    }
    min_heap_release(&by_arrival);
}

void kept_bookings_review(struct engine *engine)
{
    bool needs_repair = engine->backfill->imposed_count != engine->planner->imposed_count;
    engine->backfill->imposed_count = engine->planner->imposed_count;
    for (guint i = engine->booked.count; i-- > 0;) {
        struct job *job = engine->booked.items[i];
        if (job->booking_kind == BOOKING_FRESH)
            queue_drop_booking(engine, job);
        else
            needs_repair |= is_outdated(engine, job);
    }
    if (engine->booked.count > 0)
        drop_blocked(engine);
    /* An evictor that a repair drops may have been all that kept a stock closed. */
    needs_repair &= engine->booked.count > 0;
    for (; !backfill_stocks_suit(engine) || needs_repair; needs_repair = false)
        repair(engine);
}

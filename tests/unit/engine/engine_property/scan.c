/* The plan as each scan begins and ends. */
#include "rules.h"

#include <string.h>

job_set running_jobs(const struct world *world)
{
    job_set running = 0;
    foreach_job (job, world)
        running |= job->phase == RUNNING ? JOB_BIT(job) : 0;
    return running;
}

bool has_flag(const struct auditor *auditor, const struct job *job, enum qos_flag flag)
{
    return terms_of(auditor, job)->qos->flags & flag;
}

bool is_evictor(const struct auditor *auditor, const struct job *job)
{
    const struct booking *booking = &auditor->opinions[job->id].booking;
    return booking->start_s != TIME_NONE && booking->kind == IS_EVICTOR;
}

/* -1 stands for `scheduling.bookings`. */
static int32_t pool_of(const struct auditor *auditor, const struct job *job)
{
    const struct scheduling_rules *rules = &auditor->world->policy->scheduling;
    for (int32_t i = 0; i < rules->pool_count; i++)
        if (is_listed(rules->pools[i].qos, terms_of(auditor, job)->qos->name))
            return i;
    return -1;
}

bool has_booking_left(const struct auditor *auditor, const struct job *job)
{
    const struct scheduling_rules *rules = &auditor->world->policy->scheduling;
    int32_t pool = pool_of(auditor, job);
    double left = pool < 0 ? rules->bookings : rules->pools[pool].bookings;
    foreach_job (other, auditor->world)
        if (auditor->opinions[other->id].booking.start_s != TIME_NONE && other != job &&
            !is_evictor(auditor, other) && !auditor->opinions[other->id].is_far_off &&
            terms_of(auditor, other)->partition_nodes & terms_of(auditor, job)->partition_nodes &&
            pool_of(auditor, other) == pool)
            left -= auditor->opinions[other->id].catches_up ? 1.0 / rules->catch_up_bookings : 1;
    return left > TOLERANCE;
}

bool may_book(const struct auditor *auditor, const struct job *job)
{
    const struct scheduling_rules *rules = &auditor->world->policy->scheduling;
    int64_t far_off_left = (int64_t)rules->bookings * rules->catch_up_bookings;
    for (int32_t pool = 0; pool < rules->pool_count; pool++)
        far_off_left += (int64_t)rules->pools[pool].bookings * rules->catch_up_bookings;
    foreach_job (other, auditor->world)
        far_off_left -= auditor->opinions[other->id].booking.start_s != TIME_NONE && other != job &&
                        !is_evictor(auditor, other) && auditor->opinions[other->id].is_far_off;
    return has_booking_left(auditor, job) && !has_flag(auditor, job, QOS_NO_BOOKING) &&
           (far_off_left > 0 || !auditor->opinions[job->id].is_far_off);
}

struct booking read_booking(const struct auditor *auditor, const struct job *job)
{
    struct peeked_booking peeked = peek_booking(auditor->world->engine, job->id);
    struct booking booking = {peeked.start_s, peeked.kind};
    placement_spread(peeked.placement, booking.on);
    booking.stock_nodes = peeked.stock_nodes;
    if (peeked.stock_nodes) {
        int first = __builtin_ctz(peeked.stock_nodes);
        booking.on[first].cores =
            peeked.stock_cpus / auditor->world->policy->nodes[first].hardware->threads_per_core;
    }
    return booking;
}

void check_in_plan(struct auditor *auditor, const struct job *job)
{
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(auditor->world), NULL);
    const struct allocation *allocation = plan.allocations;
    while (allocation->job != job)
        allocation++;
    const char *what = job->phase == RUNNING ? "run" : "booking";
    expect(auditor->world, plan_has_room_for(&plan, allocation),
           "the %s of job %d overlaps with other runs and bookings", what, job->id);
    expect(auditor->world, plan_honours_reservations(&plan, allocation),
           "the %s of job %d breaks a reservation", what, job->id);
    expect(auditor->world, plan_name_nodes(&plan),
           "with the %s of job %d, the bookings fit in number but not on nodes", what, job->id);
}

/* Whether a run has outlasted what the last scan expected of it. */
static bool a_run_has_overstayed(struct auditor *auditor)
{
    struct world *world = auditor->world;
    int64_t now_s = world->now_s;
    bool has_overstayed = false;
    world->now_s = auditor->scanned_s;
    foreach_job (job, world)
        has_overstayed |= job->phase == RUNNING && expected_end_s(auditor, job) <= now_s;
    world->now_s = now_s;
    return has_overstayed;
}

static void check_kept(struct auditor *auditor, const struct job *job, const struct booking *old,
                       bool was_blocked)
{
    const struct booking *booking = &auditor->opinions[job->id].booking;
    bool keeps_time = booking->start_s == old->start_s;
    bool is_same = keeps_time && booking->stock_nodes == old->stock_nodes &&
                   memcmp(booking->on, old->on, sizeof old->on) == 0;
    bool changes_form = keeps_time && !booking->stock_nodes != !old->stock_nodes;
    saw(auditor, SAW_BOOKING_KEPT, is_same && old->kind == IS_KEPT);
    saw(auditor, SAW_KEPT_BOOKING_GETS_NODES, changes_form && old->stock_nodes);
    saw(auditor, SAW_KEPT_BOOKING_JOINS_STOCK, changes_form && booking->stock_nodes);
    saw(auditor, SAW_KEPT_BOOKING_REPAIRED,
        !is_same && !changes_form && booking->start_s != TIME_NONE);
    expect(auditor->world,
           is_same || changes_form || auditor->disturbed ||
               (was_blocked && booking->start_s == TIME_NONE),
           "the kept booking of job %d is lost or moved for no reason", job->id);
    if (booking->start_s == TIME_NONE)
        return;
    expect(auditor->world, booking->start_s >= auditor->world->now_s,
           "job %d is booked for the past", job->id);
    if (!is_same || auditor->disturbed) {
        if (!booking->stock_nodes)
            check_placement(auditor, job, booking->on);
        check_in_plan(auditor, job);
    }
}

static void review_bookings(struct auditor *auditor)
{
    struct booking old[MOST_JOBS + 1];
    job_set kept = 0;
    job_set blocked = 0;
    foreach_job (job, auditor->world) {
        const struct opinion *opinion = &auditor->opinions[job->id];
        if (opinion->booking.start_s == TIME_NONE || opinion->booking.kind == IS_FRESH)
            continue;
        old[job->id] = opinion->booking;
        struct amounts amounts = is_evictor(auditor, job)
                                     ? booked_amounts(auditor, job, &opinion->booking)
                                     : opinion->terms.ahead;
        kept |= JOB_BIT(job);
        blocked |= blocks(auditor, job, &amounts) ? JOB_BIT(job) : 0;
    }
    foreach_job (job, auditor->world) {
        auditor->opinions[job->id].booking = read_booking(auditor, job);
        expect(auditor->world,
               kept & JOB_BIT(job) || auditor->opinions[job->id].booking.start_s == TIME_NONE,
               "job %d has a booking before its turn", job->id);
    }
    foreach_job (job, auditor->world)
        if (kept & JOB_BIT(job) && !auditor->world->fault)
            check_kept(auditor, job, &old[job->id], blocked & JOB_BIT(job));
}

static bool any_start_is_unconfirmed(const struct world *world)
{
    foreach_job (job, world)
        if (job->is_unconfirmed)
            return true;
    return false;
}

void check_scan_begins(void *context)
{
    struct auditor *auditor = context;
    struct world *world = auditor->world;
    world_catch_up(world);
    if (world->fault)
        return;
    auditor->disturbed |= a_run_has_overstayed(auditor);
    review_bookings(auditor);
    auditor->disturbed = false;
    auditor->scanned_s = world->now_s;
    auditor->round = (struct round){0};
    if (!any_start_is_unconfirmed(world))
        follow_lines(auditor, false, 0);
    foreach_job (job, world) {
        if (eligible_s(auditor, job) <= world->now_s) {
            auditor->round.to_come |= JOB_BIT(job);
            work_out_priority(auditor, job);
        }
        saw(auditor, SAW_WAIT_WHILE_HELD, job->phase == WAITING && job->held);
        saw(auditor, SAW_WAIT_INADMISSIBLE,
            job->phase == WAITING && auditor->opinions[job->id].is_inadmissible);
    }
}

void check_scan_ends(void *context)
{
    struct auditor *auditor = context;
    const struct round *round = &auditor->round;
    job_set left_out = round->to_come | (round->is_second ? 0 : round->over_soft_limit);
    foreach_job (job, auditor->world)
        expect(auditor->world, round->is_cut_short || !(left_out & JOB_BIT(job)),
               "job %d gets no turn", job->id);
}

void check_pass_ends(struct auditor *auditor)
{
    expect(auditor->world, !auditor->round.has_changed_anything,
           "a pass ends with a scan that changed something");
    check_elastic_cap(auditor);
    foreach_job (job, auditor->world) {
        struct opinion *opinion = &auditor->opinions[job->id];
        if (opinion->booking.start_s == TIME_NONE)
            continue;
        saw(auditor, SAW_CATCH_UP_BOOKING, opinion->catches_up && has_booking_left(auditor, job));
        opinion->promised_s = MIN(opinion->promised_s, opinion->booking.start_s);
        expect(auditor->world, engine_wake_s(auditor->world->engine) <= opinion->booking.start_s,
               "the engine would sleep past the booking of job %d", job->id);
    }
    auditor->had_event = false;
}

/* Goes over a finished pass: whether its starts, bookings and evictions were allowed. */
#include "pass.h"

#include <math.h>
#include <string.h>

static bool surely_waits_for_resources(const struct pass *pass, const struct job *job)
{
    if (blocks(pass->auditor, job, &opinion_of(pass, job)->terms.most, pass->running))
        return false;
    struct plan plan;
    job_set before = possibly_before(pass, job);
    plan_at_turn(pass, job, before, &plan);
    return !nodes_possibly_barred(pass, job, before) && plan_earliest_s(&plan, job) != TIME_NEVER;
}

static unsigned nodes_of_any_way(const struct terms *terms)
{
    unsigned nodes = 0;
    for (guint i = 0; i < terms->ways->len; i++)
        nodes |= nodes_of(&g_array_index(terms->ways, struct way, i));
    return nodes;
}

static void check_overtaking(const struct pass *pass, const struct job *job,
                             const struct job *passed)
{
    struct way way = way_of(job->on);
    bool competes = nodes_of(&way) & nodes_of_any_way(&opinion_of(pass, passed)->terms);
    bool is_forbidden = pass->rules->backfill == BACKFILL_NONE ||
                        has_flag(pass, job, QOS_NO_BACKFILL) ||
                        has_flag(pass, passed, QOS_NEXT_TO_RUN);
    bool is_booked = opinion_of(pass, passed)->booking.start_s != TIME_NONE;
    saw(pass->auditor, SAW_BACKFILL, competes && is_booked);
    saw(pass->auditor, SAW_BACKFILL_ACROSS_PARTITIONS,
        competes && is_booked && partition_nodes(pass, job) != partition_nodes(pass, passed));
    if (competes && is_forbidden && !keeps_its_place(pass, job) && !pass->may_have_taken_back)
        expect(pass->world, !surely_waits_for_resources(pass, passed),
               "job %d starts ahead of job %d, which a flag or `backfill: none` forbids", job->id,
               passed->id);
}

/* Bookings pack onto busy nodes, so one may choose other nodes than it did before the last starts.
 */
static bool a_booking_changed_nodes(const struct pass *pass)
{
    foreach_job (job, pass->world) {
        const struct booking *now = &opinion_of(pass, job)->booking;
        const struct booking *earlier = &opinion_of(pass, job)->earlier_booking;
        bool is_blocked_since =
            job->phase == WAITING && now->start_s == TIME_NONE &&
            blocks(pass->auditor, job, &opinion_of(pass, job)->terms.most, pass->running);
        bool is_as_early = now->start_s == earlier->start_s || is_blocked_since;
        if (pass->world->policy->node_count > 1 && earlier->start_s != TIME_NONE && is_as_early &&
            memcmp(now->on, earlier->on, sizeof now->on) != 0)
            return true;
    }
    return false;
}

static void check_started(const struct pass *pass, const struct job *job)
{
    expect(pass->world, !pass->world->is_probing || a_booking_changed_nodes(pass),
           "job %d could start, but the engine did not ask to be woken", job->id);
    foreach_job (passed, pass->world)
        if (pass->waiting & JOB_BIT(passed) && is_surely_before(pass->auditor, passed, job))
            check_overtaking(pass, job, passed);
}

static void check_booked(const struct pass *pass, const struct job *job)
{
    const struct opinion *opinion = opinion_of(pass, job);
    bool awaits_victims = opinion->may_hold_an_eviction && pass->stopping;
    int32_t rival_count = 0;
    foreach_job (other, pass->world)
        rival_count += pass->waiting & JOB_BIT(other) &&
                       !opinion_of(pass, other)->may_hold_an_eviction &&
                       opinion_of(pass, other)->booking.start_s != TIME_NONE &&
                       opinion_of(pass, other)->terms.partition == opinion->terms.partition &&
                       pool_of(pass, other) == pool_of(pass, job);
    bool is_from_older_rules = pass->auditor->reloaded && pass->rules->keep_bookings &&
                               opinion->earlier_booking.start_s != TIME_NONE;
    expect(pass->world,
           rival_count <= bookings_allowed(pass, job) || is_from_older_rules ||
               opinion->may_hold_an_eviction,
           "job %d books beyond what its pool has", job->id);
    expect(pass->world,
           !has_flag(pass, job, QOS_NO_BOOKING) || opinion_of(pass, job)->may_hold_an_eviction,
           "job %d books against its flag", job->id);
    expect(pass->world, !is_surely_blocked(pass, job) || awaits_victims,
           "job %d books while it is blocked", job->id);
    if (!awaits_victims)
        check_placement(pass->auditor, job, opinion->booking.on);
    saw(pass->auditor, SAW_BOOKING, true);
    saw(pass->auditor, SAW_BOOKING_IN_POOL, pool_of(pass, job) >= 0);
}

/* Runs and bookings must fit together; if they do not, a start has delayed a booking. */
static void check_whole_plan(const struct pass *pass)
{
    struct plan plan;
    plan_begin(&plan, pass->auditor, pass->running, 1);
    for (const struct allocation *run = plan.allocations; run < plan.allocations + plan.count;
         run++)
        if (pass->started & JOB_BIT(run->job))
            expect(pass->world, plan_has_room_for(&plan, run),
                   "job %d oversubscribes a node or a licence", run->job->id);

    plan_begin(&plan, pass->auditor, pass->running, 0);
    foreach_job (job, pass->world)
        plan_add_booking(&plan, job, &opinion_of(pass, job)->booking);
    for (const struct allocation *allocation = plan.allocations;
         allocation < plan.allocations + plan.count; allocation++) {
        if (!((pass->started | pass->waiting) & JOB_BIT(allocation->job)) ||
            allocation->end_s == allocation->start_s)
            continue;
        const char *what = allocation->job->phase == RUNNING ? "run" : "booking";
        expect(pass->world, plan_has_room_for(&plan, allocation),
               "the %s of job %d overlaps with other runs and bookings", what, allocation->job->id);
        expect(pass->world, plan_honours_reservations(&plan, allocation),
               "the %s of job %d breaks a reservation", what, allocation->job->id);
    }
}

/* Someone who may evict it must have booked its place, or have started. */
static void check_evicted(const struct pass *pass, const struct job *victim)
{
    bool has_a_taker = false;
    foreach_job (job, pass->world) {
        struct opinion *opinion = opinion_of(pass, job);
        if ((opinion->started || opinion->booking.start_s != TIME_NONE) &&
            may_preempt(pass->auditor, job, victim))
            has_a_taker = opinion->may_have_evicted = opinion->may_hold_an_eviction = true;
    }
    expect(pass->world, has_a_taker, "job %d is evicted for nobody who may evict it", victim->id);
}

/* No action shows it when a job takes back a start of this pass, or books places that come free
 * within the grace anyway. */
static void note_unseen_evictions(struct pass *pass, const struct job *job)
{
    struct opinion *opinion = opinion_of(pass, job);
    bool is_imminent = opinion->booking.start_s != TIME_NONE &&
                       opinion->booking.start_s <= pass->world->now_s + longest_grace_s(pass);
    if (!opinion->started && !is_imminent)
        return;
    foreach_job (other, pass->world) {
        bool takes_part = (pass->running | pass->waiting) & JOB_BIT(other);
        if (other == job || !takes_part)
            continue;
        bool is_victim = may_preempt(pass->auditor, job, other);
        bool is_leaving = pass->stopping & JOB_BIT(other) &&
                          (opinion->terms.qos->preempts || opinion->terms.partition->preempts);
        if (is_imminent && (is_victim || is_leaving))
            opinion->may_hold_an_eviction = true;
        if (is_victim && opinion_of(pass, other)->in_pass &&
            (pass->rules->backfill == BACKFILL_SHORTEST_FIRST ||
             !is_surely_before(pass->auditor, job, other))) {
            opinion->may_have_evicted = opinion->may_hold_an_eviction = true;
            opinion_of(pass, other)->was_evicted = pass->may_have_taken_back = true;
        }
    }
}

static void read_booking(struct pass *pass, const struct job *job)
{
    struct opinion *opinion = opinion_of(pass, job);
    struct job_view view;
    opinion->earlier_booking = opinion->booking;
    opinion->may_hold_an_eviction =
        opinion->may_hold_an_eviction && opinion->booking.start_s != TIME_NONE;
    opinion->booking.start_s = TIME_NONE;
    if (job->phase != WAITING || !engine_view_job(pass->world->engine, job->id, &view))
        return;
    opinion->booking.start_s = view.booked_s;
    placement_spread(view.placement, opinion->booking.on);
    if (view.booked_s != TIME_NONE &&
        memcmp(&opinion->booking, &opinion->earlier_booking, sizeof opinion->booking) != 0) {
        g_autofree char *where = placement_to_text(pass->world->policy, view.placement);
        g_string_append_printf(pass->world->story, "  job %d is booked for %lld on %s\n", job->id,
                               (long long)(view.booked_s - ORIGIN_S), where);
    }
    if (opinion->in_pass)
        expect(pass->world, fabs(view.priority.total - opinion->priority) < TOLERANCE,
               "job %d has priority %g, not %g", job->id, view.priority.total, opinion->priority);
    if (view.booked_s != TIME_NONE)
        expect(pass->world, eligible_s(pass->auditor, job) <= pass->world->now_s,
               "job %d books while it is not eligible", job->id);
}

/* An overdue job keeps its bonus unless others may have used up its pool's bookings first. */
static void settle_overdue_bonus(const struct pass *pass, const struct job *job)
{
    struct opinion *opinion = opinion_of(pass, job);
    int32_t taken = 0;
    foreach_job (other, pass->world) {
        const struct opinion *rival = opinion_of(pass, other);
        bool may_be_first = !rival->in_pass || rank_of(rival) > rank_of(opinion) ||
                            rival->priority > opinion->priority - TOLERANCE;
        taken += other != job && (keeps_its_place(pass, other) ||
                                  (may_be_first && rival->booking.start_s != TIME_NONE));
    }
    saw(pass->auditor, SAW_OVERDUE_JOB_BOOKS, opinion->booking.start_s != TIME_NONE);
    if (taken < bookings_allowed(pass, job))
        opinion->overdue_bonus = 0;
}

void check_pass(struct auditor *auditor)
{
    struct world *world = auditor->world;
    struct pass pass = {auditor, world, &world->policy->scheduling, running_jobs(world)};
    foreach_job (job, world) {
        struct opinion *opinion = opinion_of(&pass, job);
        if (opinion->in_pass)
            opinion->priority = weigh_factors(auditor, job);
        read_booking(&pass, job);
        pass.started |= opinion->started ? JOB_BIT(job) : 0;
        bool takes_part = opinion->in_pass || opinion->booking.start_s != TIME_NONE;
        pass.waiting |= takes_part && job->phase == WAITING ? JOB_BIT(job) : 0;
        pass.stopping |= job->phase == RUNNING && job->stop_as != JOB_PENDING ? JOB_BIT(job) : 0;
    }
    foreach_job (job, world)
        if (opinion_of(&pass, job)->in_pass && opinion_of(&pass, job)->overdue_bonus > 0)
            settle_overdue_bonus(&pass, job);
    foreach_job (job, world) {
        if (opinion_of(&pass, job)->evicted)
            check_evicted(&pass, job);
        if ((pass.started | pass.waiting) & JOB_BIT(job))
            note_unseen_evictions(&pass, job);
    }
    check_elastic_cap(auditor);
    check_whole_plan(&pass);
    foreach_job (job, world) {
        const struct opinion *opinion = opinion_of(&pass, job);
        if (opinion->started)
            check_started(&pass, job);
        if (opinion->booking.start_s != TIME_NONE && !world->fault)
            check_booked(&pass, job);
        if (opinion->in_pass && job->phase == WAITING) {
            check_waiting(&pass, job);
            check_booking_is_not_delayed(&pass, job);
        }
    }
}

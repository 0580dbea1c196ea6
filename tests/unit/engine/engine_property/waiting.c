/* Whether a job that still waits should have started, booked sooner or preempted. */
#include "pass.h"

static bool surely_has_a_booking_left(const struct pass *pass, const struct job *job,
                                      job_set before)
{
    unsigned nodes = partition_nodes(pass, job);
    int32_t taken = 0;
    foreach_job (other, pass->world) {
        const struct opinion *opinion = opinion_of(pass, other);
        bool books = before & JOB_BIT(other) && opinion->booking.start_s != TIME_NONE;
        bool keeps = other != job && keeps_its_place(pass, other) &&
                     !is_surely_before(pass->auditor, other, job);
        taken += (books || keeps) && pool_of(pass, other) == pool_of(pass, job) &&
                 partition_nodes(pass, other) & nodes;
    }
    return taken < bookings_allowed(pass, job) && !has_flag(pass, job, QOS_NO_BOOKING);
}

static void check_booking_is_earliest(const struct pass *pass, const struct job *job,
                                      job_set before)
{
    int64_t booked_s = opinion_of(pass, job)->booking.start_s;
    bool is_settled =
        booked_s != TIME_NONE && (!pass->rules->keep_bookings || keeps_its_place(pass, job));
    if (!is_settled && !surely_has_a_booking_left(pass, job, before))
        return;
    struct plan plan;
    plan_at_turn(pass, job, before, &plan);
    int64_t earliest_s = plan_earliest_s(&plan, job);
    if (booked_s == TIME_NONE)
        expect(pass->world, earliest_s == TIME_NEVER, "job %d should have booked %lld", job->id,
               (long long)(earliest_s - ORIGIN_S));
    else
        expect(pass->world, booked_s <= earliest_s, "job %d is booked for %lld, but fits at %lld",
               job->id, (long long)(booked_s - ORIGIN_S), (long long)(earliest_s - ORIGIN_S));
}

/* So that evictions cannot go on for ever, in a circle or in vain. */
static bool may_be_spared(const struct pass *pass, const struct job *job, const struct job *victim)
{
    const struct opinion *evictor = opinion_of(pass, job);
    return (evictor->was_evicted && opinion_of(pass, victim)->may_have_evicted) ||
           (evictor->may_have_evicted && opinion_of(pass, victim)->was_evicted);
}

static void check_preemption_is_used(const struct pass *pass, const struct job *job, job_set before,
                                     unsigned barred)
{
    job_set victims = 0;
    foreach_job (victim, pass->world)
        if (pass->running & ~pass->started & JOB_BIT(victim) &&
            may_preempt(pass->auditor, job, victim) && !may_be_spared(pass, job, victim))
            victims |= JOB_BIT(victim);
    if (!victims || pass->stopping)
        return;
    /* Nobody is evicted for what comes free within their grace anyway. */
    struct plan plan;
    plan_at_turn(pass, job, before, &plan);
    if (plan_earliest_s(&plan, job) <= pass->world->now_s + longest_grace_s(pass))
        return;
    struct pass without_victims = *pass;
    without_victims.running &= ~victims;
    plan_at_turn(&without_victims, job, before, &plan);
    plan.closed_nodes |= barred;
    expect(pass->world,
           !plan_fits(&plan, job, pass->world->now_s) ||
               !plan_fits(&plan, job, pass->world->now_s + longest_grace_s(pass)),
           "job %d could start by preempting, but evicts nobody", job->id);
}

static void note_why_it_waits(const struct pass *pass, const struct job *job, struct plan *plan)
{
    const struct auditor *auditor = pass->auditor;
    int64_t now_s = pass->world->now_s;
    plan_begin(plan, auditor, pass->running, MINUTE_S);
    if (plan_fits(plan, job, now_s)) {
        unsigned barred = nodes_possibly_barred(pass, job, possibly_before(pass, job));
        saw(auditor, SAW_WAIT_AS_NO_BACKFILL, barred && has_flag(pass, job, QOS_NO_BACKFILL));
        saw(auditor, SAW_WAIT_BEHIND_NEXT_TO_RUN, barred && barred != ~0U);
        return;
    }
    plan->ignores_reservations = true;
    bool fits = plan_fits(plan, job, now_s);
    saw(auditor, SAW_WAIT_FOR_RESERVATION, fits);
    plan->closed_nodes = 0;
    saw(auditor, SAW_WAIT_FOR_DRAINED_NODE, !fits && plan_fits(plan, job, now_s));
}

void check_waiting(const struct pass *pass, const struct job *job)
{
    const struct amounts *most = &opinion_of(pass, job)->terms.most;
    job_set in_order = possibly_before(pass, job);
    if (may_have_been_repeated(pass, in_order))
        in_order |=
            pass->started | (pass->rules->keep_bookings ? pass->waiting & ~JOB_BIT(job) : 0);
    unsigned blocked = blocks(pass->auditor, job, most, running_at_turn(pass, in_order));
    bool goes_last = blocked || pass->rules->backfill == BACKFILL_SHORTEST_FIRST;
    job_set before = goes_last ? (pass->started | pass->waiting) & ~JOB_BIT(job) : in_order;
    if (goes_last)
        blocked = blocks(pass->auditor, job, most, pass->running);
    saw(pass->auditor, SAW_WAIT_FOR_HARD_LIMIT, blocked & BY_HARD_LIMIT);
    saw(pass->auditor, SAW_WAIT_FOR_ELASTIC_LIMIT, blocked & BY_ELASTIC_LIMIT);
    saw(pass->auditor, SAW_WAIT_FOR_FUNDS, blocked & BY_FUNDS);
    if (blocked & ~(unsigned)BY_SOFT_LIMIT)
        return;

    struct plan plan;
    unsigned barred = nodes_possibly_barred(pass, job, before);
    plan_at_turn(pass, job, before, &plan);
    plan.closed_nodes |= barred;
    expect(pass->world, !plan_fits(&plan, job, pass->world->now_s),
           "job %d waits, though the rules would start it", job->id);
    /* A pass may be repeated, and then finds blocked a job that was free at its first turn. */
    bool stays_free = !blocks(pass->auditor, job, most, pass->running);
    if (stays_free && !barred && !opinion_of(pass, job)->may_hold_an_eviction)
        check_booking_is_earliest(pass, job, in_order);
    if (!blocked)
        check_preemption_is_used(pass, job, before, barred);
    note_why_it_waits(pass, job, &plan);
}

static bool is_first_in_line(const struct pass *pass, const struct job *job)
{
    job_set before = possibly_before(pass, job);
    foreach_job (other, pass->world)
        if (before & JOB_BIT(other) && opinion_of(pass, other)->booking.start_s != TIME_NONE)
            return false;
    return !(before & pass->started) && !may_have_been_repeated(pass, before);
}

void check_booking_is_not_delayed(const struct pass *pass, const struct job *job)
{
    const struct opinion *opinion = opinion_of(pass, job);
    if (opinion->earlier_booking.start_s == TIME_NONE || pass->auditor->disturbed ||
        pass->may_have_taken_back ||
        blocks(pass->auditor, job, &opinion->terms.most, pass->running) ||
        nodes_possibly_barred(pass, job, possibly_before(pass, job)) ||
        (!pass->rules->keep_bookings && !is_first_in_line(pass, job)))
        return;
    saw(pass->auditor, SAW_BOOKING_KEPT, pass->rules->keep_bookings);
    expect(pass->world,
           opinion->booking.start_s != TIME_NONE &&
               opinion->booking.start_s <= opinion->earlier_booking.start_s,
           "the booking of job %d is lost or set back", job->id);
}

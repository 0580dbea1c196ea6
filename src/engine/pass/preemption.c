#include "engine/pass/preemption.h"

#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/runs.h"
#include "engine/queue/queue.h"

/* A trial of evictions on the timeline, which is put back as it was. */
struct trial {
    struct engine *engine;
    struct job *job;
    const struct bitset *barred;
    GPtrArray *leaving;      /* running jobs that have already been told to stop */
    GPtrArray *candidates;   /* the first to go first */
    GPtrArray *victims;      /* candidates that are lifted from the timeline */
    bool takes_back_at_once; /* a start of this pass is given no grace */
};

static bool may_evict(const struct engine *engine, const struct job *job, const struct job *victim)
{
    /* Otherwise rules that go round in a circle could evict for ever. */
    if (job->was_evicted && victim->details->evicted_for_run > 0)
        return false;
    /* And so could a job that a limit blocks each time that its victim has gone. */
    if (victim->was_evicted && job->details->evicted_for_run > job->progress.run_count)
        return false;
    const struct applicant *applicant = job->job_class->applicant;
    const struct run *run = &victim->running->run;
    return name_list_has(applicant->qos->preempts, run->qos) ||
           partition_is_among(engine->policy, run->partition, applicant->partition->preempts);
}

/* A reserved count is kept out of the whole cluster, so a job on any node can be in the way. */
static bool has_reserved_counts(const struct engine *engine)
{
    return reservations_have_counts_from(engine->planner->reservations, engine->now_s);
}

static bool is_in_the_way(const struct engine *engine, const struct job *job,
                          const struct job *other, bool on_any_node)
{
    const struct demand *demand = &job->job_class->demand;
    const struct allocation *allocation = &other->running->allocation;
    return allocation->cpus > 0 &&
           (on_any_node ||
            shape_could_use(&demand->shape, engine->planner->cluster, &allocation->placement) ||
            demands_share_a_license(demand, &other->job_class->demand));
}

static int compare_victims(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;
    if (a->job_class->applicant->qos->priority != b->job_class->applicant->qos->priority)
        return a->job_class->applicant->qos->priority < b->job_class->applicant->qos->priority ? -1
                                                                                               : 1;
    if (a->running->run.start_s != b->running->run.start_s)
        return a->running->run.start_s > b->running->run.start_s ? -1 : 1;
    return a->arrival > b->arrival ? -1 : 1;
}

static void find_candidates(struct trial *trial)
{
    const struct pointers *running = &trial->engine->running;
    bool on_any_node = has_reserved_counts(trial->engine);
    for (guint i = 0; i < running->count; i++) {
        struct job *other = running->items[i];
        bool leaving = run_is_stopping(other);
        if ((leaving || may_evict(trial->engine, trial->job, other)) &&
            is_in_the_way(trial->engine, trial->job, other, on_any_node))
            g_ptr_array_add(leaving ? trial->leaving : trial->candidates, other);
    }
    g_ptr_array_sort(trial->candidates, compare_victims);
}

static void lift(const struct trial *trial, const struct job *other)
{
    planner_give_back(trial->engine->planner, &other->job_class->demand,
                      &other->running->allocation);
}

static void put_back(const struct trial *trial, const struct job *other)
{
    planner_take(trial->engine->planner, &other->job_class->demand, &other->running->allocation);
}

static int64_t grace_for_s(const struct trial *trial, const struct job *victim)
{
    bool goes_at_once = trial->takes_back_at_once && run_is_unconfirmed(trial->engine, victim);
    return goes_at_once ? 0 : victim->job_class->applicant->qos->grace_s;
}

/* When the victims, and those already leaving, will all be gone. Reservations go by limits, not
 * estimates, so this does too. */
static int64_t all_gone_s(const struct trial *trial)
{
    int64_t now_s = trial->engine->now_s;
    int64_t gone_s = now_s;
    for (guint i = 0; i < trial->leaving->len; i++)
        gone_s = MAX(gone_s,
                     ((struct job *)trial->leaving->pdata[i])->running->allocation.limit_until_s);
    for (guint i = 0; i < trial->victims->len; i++) {
        const struct job *victim = trial->victims->pdata[i];
        int64_t victim_gone_s = now_s + grace_for_s(trial, victim);
        gone_s = MAX(gone_s, MIN(victim_gone_s, victim->running->allocation.limit_until_s));
    }
    return gone_s;
}

/* Even with no grace, a run that has really begun takes a moment to end. */
static int64_t booked_start_s(const struct trial *trial)
{
    int64_t gone_s = all_gone_s(trial);
    for (guint i = 0; gone_s == trial->engine->now_s && i < trial->victims->len; i++)
        if (!trial->takes_back_at_once ||
            !run_is_unconfirmed(trial->engine, trial->victims->pdata[i]))
            gone_s++;
    return gone_s;
}

static struct attempt attempt_at(const struct trial *trial, int64_t start_s)
{
    return (struct attempt){&trial->job->job_class->demand, start_s, trial->barred,
                            .for_booking = true};
}

/* Frees the allocation unless the job's limits and funds allow it. */
static bool is_allowed(const struct trial *trial, const struct allocation *allocation)
{
    if (blocker_on(trial->engine, trial->job, allocation).kind == BLOCKER_NONE)
        return true;
    g_free(allocation->placement.shares);
    return false;
}

static bool plan_at(const struct trial *trial, int64_t start_s, struct allocation *allocation)
{
    struct attempt attempt = attempt_at(trial, start_s);
    return planner_fit_at(trial->engine->planner, &attempt, allocation) &&
           is_allowed(trial, allocation);
}

static bool fits_at(const struct trial *trial, int64_t start_s)
{
    struct allocation allocation;
    if (!plan_at(trial, start_s, &allocation))
        return false;
    g_free(allocation.placement.shares);
    return true;
}

static bool fits_when_gone(const struct trial *trial)
{
    int64_t gone_s = all_gone_s(trial);
    int64_t start_s = booked_start_s(trial);
    return fits_at(trial, gone_s) && (start_s == gone_s || fits_at(trial, start_s));
}

/* Only jobs that leave count, not those that may happen to end during the grace. */
static bool is_enough(const struct trial *trial)
{
    struct attempt attempt = attempt_at(trial, all_gone_s(trial));
    int64_t now_s = trial->engine->now_s;
    return fits_when_gone(trial) &&
           (attempt.start_s == now_s ||
            planner_has_idle_room(trial->engine->planner, &attempt, now_s));
}

/* Lifts candidates, twice as many each time, until the job fits. */
static bool lift_enough(struct trial *trial)
{
    while (!is_enough(trial)) {
        guint count = trial->victims->len;
        if (count == trial->candidates->len)
            return false;
        for (guint i = count; i < MIN(2 * count + 1, trial->candidates->len); i++) {
            lift(trial, trial->candidates->pdata[i]);
            g_ptr_array_add(trial->victims, trial->candidates->pdata[i]);
        }
    }
    return true;
}

/* Spares each victim that is not needed, the most deserving first. */
static void spare_the_rest(struct trial *trial)
{
    for (guint i = trial->victims->len; i-- > 0;) {
        struct job *victim = g_ptr_array_steal_index(trial->victims, i);
        put_back(trial, victim);
        if (fits_when_gone(trial))
            continue;
        lift(trial, victim);
        g_ptr_array_insert(trial->victims, (gint)i, victim);
    }
}

/* Leaves the timeline as it was, and the victims in their list. */
static bool choose_victims(struct trial *trial, struct allocation *allocation)
{
    g_ptr_array_set_size(trial->victims, 0);
    for (guint i = 0; i < trial->leaving->len; i++)
        lift(trial, trial->leaving->pdata[i]);
    bool fits = lift_enough(trial);
    if (fits) {
        spare_the_rest(trial);
        fits = plan_at(trial, booked_start_s(trial), allocation);
    }
    for (guint i = 0; i < trial->victims->len; i++)
        put_back(trial, trial->victims->pdata[i]);
    for (guint i = 0; i < trial->leaving->len; i++)
        put_back(trial, trial->leaving->pdata[i]);
    return fits;
}

/* A start of this pass is also tried as the next tick would find it, with its grace. Otherwise that
 * tick could evict it after all. */
static bool choose_victims_either_way(struct trial *trial, struct allocation *allocation)
{
    trial->takes_back_at_once = true;
    if (choose_victims(trial, allocation))
        return true;
    trial->takes_back_at_once = false;
    for (guint i = 0; i < trial->candidates->len; i++)
        if (run_is_unconfirmed(trial->engine, trial->candidates->pdata[i]))
            return choose_victims(trial, allocation);
    return false;
}

/* Nobody is evicted for resources that come free anyway before the grace is over. If they do, this
 * puts those in the allocation's place. */
static bool comes_free_anyway(const struct trial *trial, struct allocation *allocation)
{
    struct attempt attempt = attempt_at(trial, trial->engine->now_s);
    int64_t gone_s = all_gone_s(trial);
    struct allocation unaided;
    if (gone_s == attempt.start_s ||
        !planner_fit_earliest(trial->engine->planner, &attempt, &unaided) ||
        !is_allowed(trial, &unaided))
        return false;
    bool is_in_time = unaided.from_s <= gone_s;
    g_free(is_in_time ? allocation->placement.shares : unaided.placement.shares);
    if (is_in_time)
        *allocation = unaided;
    return is_in_time;
}

/* Returns whether it took back a start. */
static bool evict(const struct trial *trial)
{
    bool took_back = false;
    for (guint i = 0; i < trial->victims->len; i++) {
        struct job *victim = trial->victims->pdata[i];
        if (run_is_unconfirmed(trial->engine, victim)) {
            runs_take_back(trial->engine, victim);
            took_back = true;
        } else {
            runs_stop(trial->engine, victim, JOB_PREEMPTED,
                      victim->job_class->applicant->qos->grace_s);
        }
        job_own_details(trial->job)->evicted_for_run = trial->job->progress.run_count + 1;
    }
    return took_back;
}

int64_t victims_gone_s(const struct engine *engine, const struct job *job)
{
    int64_t gone_s = engine->now_s;
    bool on_any_node = has_reserved_counts(engine);
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *other = engine->running.items[i];
        if (run_is_stopping(other) && is_in_the_way(engine, job, other, on_any_node))
            gone_s = MAX(gone_s, other->running->allocation.limit_until_s);
    }
    return gone_s;
}

struct eviction preempt_for(struct engine *engine, struct job *job, const struct bitset *barred)
{
    g_autoptr(GPtrArray) leaving = g_ptr_array_new();
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    struct trial trial = {engine, job, barred, leaving, candidates, victims};
    find_candidates(&trial);
    struct eviction eviction = {.had_candidates = leaving->len + candidates->len > 0};
    struct allocation allocation;
    eviction.is_booked = eviction.had_candidates && choose_victims_either_way(&trial, &allocation);
    if (!eviction.is_booked)
        return eviction;
    if (!comes_free_anyway(&trial, &allocation))
        eviction.took_back = evict(&trial);
    queue_book(engine, job, &allocation, BOOKING_EVICTOR);
    return eviction;
}

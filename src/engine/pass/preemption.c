#include "engine/pass/preemption.h"

#include "engine/lifecycle/runs.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/queue/queue.h"

/* A trial of evictions on the timeline, which is put back as it was. */
struct trial {
    struct engine *engine;
    struct job *job;
    const struct bitset *barred;
    GPtrArray *leaving;    /* running jobs that have already been told to stop */
    GPtrArray *candidates; /* the first to go first */
    GPtrArray *victims;    /* candidates that are lifted from the timeline */
};

static bool may_evict(const struct engine *engine, const struct job *job, const struct job *victim)
{
    /* Otherwise rules that go round in a circle could evict for ever. */
    if (job->was_evicted && victim->has_evicted)
        return false;
    /* And so could a job that a limit blocks each time that its victim has gone. */
    if (victim->was_evicted && job->evicted_for_run > job->progress.run_count)
        return false;
    const struct admitted_request *admitted = &job->job_class->admitted;
    const struct run *run = &victim->running->run;
    return name_list_has(admitted->qos->preempts, run->qos) ||
           partition_is_among(engine->policy, run->partition, admitted->partition->preempts);
}

static bool is_in_the_way(const struct engine *engine, const struct job *job,
                          const struct job *other)
{
    const struct demand *demand = &job->job_class->admitted.demand;
    const struct allocation *allocation = &other->running->allocation;
    return allocation->cpus > 0 &&
           (engine->planner->reservations->has_counts ||
            shape_could_use(&demand->shape, engine->planner->cluster, &allocation->placement) ||
            demands_share_a_license(demand, &other->job_class->admitted.demand));
}

static int compare_victims(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;
    if (a->job_class->admitted.qos->priority != b->job_class->admitted.qos->priority)
        return a->job_class->admitted.qos->priority < b->job_class->admitted.qos->priority ? -1 : 1;
    if (a->running->run.start_s != b->running->run.start_s)
        return a->running->run.start_s > b->running->run.start_s ? -1 : 1;
    return a->arrival > b->arrival ? -1 : 1;
}

static void find_candidates(struct trial *trial)
{
    const struct pointers *running = &trial->engine->running;
    for (guint i = 0; i < running->count; i++) {
        struct job *other = running->items[i];
        bool leaving = run_is_stopping(other);
        if ((leaving || may_evict(trial->engine, trial->job, other)) &&
            is_in_the_way(trial->engine, trial->job, other))
            g_ptr_array_add(leaving ? trial->leaving : trial->candidates, other);
    }
    g_ptr_array_sort(trial->candidates, compare_victims);
}

static void lift(const struct trial *trial, const struct job *other)
{
    planner_give_back(trial->engine->planner, &other->job_class->admitted.demand,
                      &other->running->allocation);
}

static void put_back(const struct trial *trial, const struct job *other)
{
    planner_take(trial->engine->planner, &other->job_class->admitted.demand,
                 &other->running->allocation);
}

static int64_t grace_for_s(const struct engine *engine, const struct job *victim)
{
    return run_is_unconfirmed(engine, victim) ? 0 : victim->job_class->admitted.qos->grace_s;
}

/* When the victims, and those already leaving, will all be gone. */
static int64_t all_gone_s(const struct trial *trial)
{
    int64_t now_s = trial->engine->now_s;
    int64_t gone_s = now_s;
    for (guint i = 0; i < trial->leaving->len; i++)
        gone_s = MAX(gone_s, ((struct job *)trial->leaving->pdata[i])->running->allocation.until_s);
    for (guint i = 0; i < trial->victims->len; i++) {
        const struct job *victim = trial->victims->pdata[i];
        int64_t victim_gone_s = now_s + grace_for_s(trial->engine, victim);
        gone_s = MAX(gone_s, MIN(victim_gone_s, victim->running->allocation.until_s));
    }
    return gone_s;
}

static bool fits_at(const struct trial *trial, int64_t start_s)
{
    struct attempt attempt = {&trial->job->job_class->admitted.demand, start_s, trial->barred};
    struct allocation allocation;
    if (!planner_fit_at(trial->engine->planner, &attempt, &allocation))
        return false;
    struct amounts amounts = amounts_of_allocation(trial->engine, trial->job, &allocation);
    struct blocker blocker =
        blocker_for(trial->engine, trial->job, &amounts, &allocation.placement);
    g_free(allocation.placement.shares);
    return blocker.kind == BLOCKER_NONE;
}

static bool plan_booking(const struct trial *trial, int64_t start_s, struct allocation *allocation)
{
    struct attempt attempt = {&trial->job->job_class->admitted.demand, start_s, trial->barred,
                              .for_booking = true};
    return fits_at(trial, start_s) && planner_fit_at(trial->engine->planner, &attempt, allocation);
}

static bool has_room_now(const struct trial *trial)
{
    return planner_has_idle_room(trial->engine->planner, &trial->job->job_class->admitted.demand);
}

/* Only jobs that leave count, not those that may happen to end during the grace. */
static bool is_enough(const struct trial *trial)
{
    int64_t now_s = trial->engine->now_s;
    int64_t gone_s = all_gone_s(trial);
    return fits_at(trial, gone_s) && (gone_s == now_s || has_room_now(trial));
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
        if (fits_at(trial, all_gone_s(trial)))
            continue;
        lift(trial, victim);
        g_ptr_array_insert(trial->victims, (gint)i, victim);
    }
}

static void evict(const struct trial *trial)
{
    for (guint i = 0; i < trial->victims->len; i++) {
        struct job *victim = trial->victims->pdata[i];
        if (run_is_unconfirmed(trial->engine, victim)) {
            runs_take_back(trial->engine, victim);
            trial->engine->scan->must_restart = true;
        } else {
            runs_stop(trial->engine, victim, JOB_PREEMPTED,
                      victim->job_class->admitted.qos->grace_s);
        }
        trial->job->has_evicted = true;
        trial->job->evicted_for_run = trial->job->progress.run_count + 1;
        /* A victim that is to leave early may be in nobody's way now. */
        trial->engine->scan->kept_one_moved = true;
    }
}

bool awaits_victims(const struct engine *engine, const struct job *job)
{
    for (guint i = 0; job->evicting && i < engine->running.count; i++)
        if (run_is_stopping(engine->running.items[i]) &&
            is_in_the_way(engine, job, engine->running.items[i]))
            return true;
    return false;
}

bool preempt_for(struct engine *engine, struct job *job, const struct bitset *barred)
{
    g_autoptr(GPtrArray) leaving = g_ptr_array_new();
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    struct trial trial = {engine, job, barred, leaving, candidates, victims};
    find_candidates(&trial);
    if (leaving->len + candidates->len == 0)
        return false;

    for (guint i = 0; i < leaving->len; i++)
        lift(&trial, leaving->pdata[i]);
    struct allocation allocation;
    bool fits = lift_enough(&trial);
    if (fits) {
        spare_the_rest(&trial);
        fits = plan_booking(&trial, all_gone_s(&trial), &allocation);
    }
    for (guint i = 0; i < victims->len; i++)
        put_back(&trial, victims->pdata[i]);
    for (guint i = 0; i < leaving->len; i++)
        put_back(&trial, leaving->pdata[i]);
    if (!fits)
        return false;

    /* Nobody is evicted for resources that come free anyway before the grace is over. */
    if (victims->len > 0 && fits_at(&trial, allocation.from_s)) {
        g_free(allocation.placement.shares);
        struct attempt unaided = {&job->job_class->admitted.demand, engine->now_s, barred};
        if (!planner_fit_earliest(engine->planner, &unaided, &allocation))
            return false;
    } else {
        evict(&trial);
    }
    job->evicting = true;
    queue_book(engine, job, &allocation);
    return true;
}

#include "engine/queue/priority.h"

#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

#include <string.h>

static double share_of_largest(double own, double largest)
{
    return largest > 0 ? MAX(own, 0) / largest : 0;
}

void priority_fix_factors(const struct engine *engine, const struct job_class *job_class,
                          double *factors)
{
    const struct policy *policy = engine->policy;
    double top_qos = 0;
    double top_partition = 0;
    for (int32_t i = 0; i < policy->qos_count; i++)
        top_qos = MAX(top_qos, policy->qos[i].priority);
    for (int32_t i = 0; i < policy->partition_count; i++)
        top_partition = MAX(top_partition, policy->partitions[i].priority);

    factors[FACTOR_QOS] = share_of_largest(job_class->admitted.qos->priority, top_qos);
    factors[FACTOR_PARTITION] =
        share_of_largest(job_class->admitted.partition->priority, top_partition);
    factors[FACTOR_SIZE] =
        (double)job_class->request->cpus / (double)engine->planner->cluster->cpus;
}

const struct qos *shown_qos(const struct engine *engine, struct job_class *job_class)
{
    if (!job_class->overdraft_qos)
        return job_class->admitted.qos;
    int64_t sign_changes = bank_counts(engine->bank).sign_changes;
    if (!job_class->shown_qos || job_class->sign_changes != sign_changes) {
        bool overdrawn = bank_funds(engine->bank, job_class->admitted.who.account).balance < 0;
        job_class->shown_qos = overdrawn ? job_class->overdraft_qos : job_class->admitted.qos;
        job_class->sign_changes = sign_changes;
    }
    return job_class->shown_qos;
}

static int64_t age_of_s(const struct engine *engine, const struct job *job)
{
    return job->class_queue ? engine->now_s - job->progress.eligible_s : 0;
}

bool priority_is_overdue(const struct engine *engine, const struct job *job)
{
    return engine->policy->priority.weights[FACTOR_URGENCY] != 0 && job->class_queue &&
           estimates_overdue_s(engine, job) <= engine->now_s;
}

/* What a priority is worked out for, which need not be how the job stands now. */
struct standpoint {
    int64_t age_s;
    bool is_overdue;
};

static struct standpoint present_standpoint(const struct engine *engine, const struct job *job)
{
    return (struct standpoint){age_of_s(engine, job), priority_is_overdue(engine, job)};
}

static inline double factor_of(struct engine *engine, const struct job_class *job_class, int factor,
                               struct standpoint standpoint)
{
    double age_s = (double)standpoint.age_s;
    double limit_s = (double)job_class->admitted.demand.access.limit_s;
    switch (factor) {
    case FACTOR_FAIRSHARE:
        return fairshare_factor(engine->fairshare, job_class->share_holder, engine->now_s);
    case FACTOR_AGE:
        return MIN(1, age_s / (double)MAX(engine->policy->priority.max_age_s, 1));
    case FACTOR_EXPANSION:
        return 1 - limit_s / (limit_s + age_s);
    case FACTOR_URGENCY:
        return standpoint.is_overdue ? 1 : job_class->urgency;
    default:
        return job_class->fit_group->fixed_factors[factor];
    }
}

static double boost_of(const struct engine *engine, struct job_class *job_class)
{
    const struct qos *shown = shown_qos(engine, job_class);
    return job_class->admitted.qos->boost + (shown == job_class->admitted.qos ? 0 : shown->boost);
}

static double total_of(struct engine *engine, struct job_class *job_class,
                       struct standpoint standpoint)
{
    double total = boost_of(engine, job_class) - job_class->nice;
    for (unsigned left = engine->weighted_factors; left; left &= left - 1) {
        int factor = __builtin_ctz(left);
        total += engine->policy->priority.weights[factor] *
                 factor_of(engine, job_class, factor, standpoint);
    }
    return total;
}

unsigned priority_weighted_factors(const struct policy *policy)
{
    unsigned factors = 0;
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        factors |= policy->priority.weights[factor] != 0 ? 1U << factor : 0;
    return factors;
}

struct priority_breakdown priority_of(struct engine *engine, const struct job *job)
{
    struct standpoint now = present_standpoint(engine, job);
    struct priority_breakdown priority = {.boost = boost_of(engine, job->job_class),
                                          .nice = job->job_class->nice,
                                          .total = total_of(engine, job->job_class, now)};
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        priority.factors[factor] = factor_of(engine, job->job_class, factor, now);
    return priority;
}

static int64_t key_of(double priority)
{
    /* Apart from the sign bit, doubles are ordered as their bits are. */
    int64_t bits = 0;
    memcpy(&bits, &priority, sizeof bits);
    return bits < 0 ? bits & INT64_MAX : -bits;
}

int64_t priority_key(struct engine *engine, const struct job *job)
{
    return key_of(total_of(engine, job->job_class, present_standpoint(engine, job)));
}

int64_t priority_backfill_key(struct engine *engine, const struct job *job)
{
    return key_of(total_of(engine, job->job_class, (struct standpoint){age_of_s(engine, job)}));
}

bool priority_goes_before(struct engine *engine, const struct job *a, const struct job *b)
{
    if (rank_of_job(a) != rank_of_job(b))
        return rank_of_job(a) < rank_of_job(b);
    int64_t a_key = priority_key(engine, a);
    int64_t b_key = priority_key(engine, b);
    return a_key != b_key ? a_key < b_key : a->arrival < b->arrival;
}

struct steady_key priority_steady_key(struct engine *engine, const struct job *job)
{
    const struct priority_rules *rules = &engine->policy->priority;
    int64_t aged_s = job->progress.eligible_s + rules->max_age_s;
    struct steady_key steady = {.until_s = TIME_NEVER};
    steady.rises = rules->weights[FACTOR_AGE] != 0 && rules->weights[FACTOR_EXPANSION] == 0 &&
                   engine->now_s < aged_s;
    if (steady.rises)
        steady.until_s = aged_s;
    struct standpoint standpoint = present_standpoint(engine, job);
    if (rules->weights[FACTOR_URGENCY] != 0 && !standpoint.is_overdue)
        steady.until_s = MIN(steady.until_s, estimates_overdue_s(engine, job));
    /* As when the engine was made. Later jobs then had an age below zero. */
    if (steady.rises)
        standpoint.age_s = engine->made_s - job->progress.eligible_s;
    steady.key = key_of(total_of(engine, job->job_class, standpoint));
    return steady;
}

int64_t priority_epoch(struct engine *engine)
{
    const double *weights = engine->policy->priority.weights;
    int64_t epoch = engine->estimates->overdue_change_count;
    if (engine->has_overdraft_qos)
        epoch += bank_counts(engine->bank).sign_changes;
    if (weights[FACTOR_EXPANSION] != 0)
        epoch += engine->now_s - engine->made_s;
    if (weights[FACTOR_FAIRSHARE] != 0)
        epoch += fairshare_refresh(engine->fairshare, engine->now_s);
    return epoch;
}

GPtrArray *priority_order(struct engine *engine)
{
    struct min_heap by_rank[RANK_COUNT] = {0};
    for (guint i = 0; i < engine->class_queues.count; i++)
        for (struct job *job = ((struct class_queue *)engine->class_queues.items[i])->first; job;
             job = job->next)
            min_heap_add(&by_rank[rank_of_job(job)], priority_key(engine, job), job->arrival, job);

    GPtrArray *order = g_ptr_array_new();
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        struct min_heap_entry entry;
        while (min_heap_take(&by_rank[rank], INT64_MAX, &entry))
            g_ptr_array_add(order, entry.item);
        min_heap_release(&by_rank[rank]);
    }
    return order;
}

bool priority_moves_with_time(const struct policy *policy)
{
    const double *weights = policy->priority.weights;
    return weights[FACTOR_FAIRSHARE] != 0 || weights[FACTOR_AGE] != 0 ||
           weights[FACTOR_EXPANSION] != 0 || weights[FACTOR_URGENCY] != 0;
}

#include "engine/queue/priority.h"

#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"
#include "model/policy_index.h"

#include <string.h>

static double share_of_largest(double own, double largest)
{
    return largest > 0 ? MAX(own, 0) / largest : 0;
}

void priority_fix_factors(const struct engine *engine, struct fit_group *fit_group)
{
    double *factors = fit_group->fixed_factors;
    const struct policy_index *index = engine->policy->index;
    factors[FACTOR_QOS] = share_of_largest(fit_group->qos->priority, index->top_qos_priority);
    factors[FACTOR_PARTITION] =
        share_of_largest(fit_group->partition->priority, index->top_partition_priority);
    factors[FACTOR_SIZE] =
        (double)fit_group->request->cpus / (double)engine->planner->cluster->cpus;
}

const struct qos *shown_qos(const struct engine *engine, struct applicant *applicant)
{
    if (!applicant->overdraft_qos)
        return applicant->qos;
    int64_t sign_changes = bank_counts(engine->bank).sign_changes;
    if (!applicant->shown_qos || applicant->sign_changes != sign_changes) {
        bool overdrawn = bank_funds(engine->bank, applicant->who.account).balance < 0;
        applicant->shown_qos = overdrawn ? applicant->overdraft_qos : applicant->qos;
        applicant->sign_changes = sign_changes;
    }
    return applicant->shown_qos;
}

bool priority_is_overdue(const struct engine *engine, const struct job *job)
{
    return engine->policy->priority.weights[FACTOR_URGENCY] != 0 && job->class_queue &&
           estimates_overdue_s(engine, job) <= engine->now_s;
}

bool priority_is_behind(struct engine *engine, const struct job *job)
{
    int32_t holder = job->job_class->applicant->share_holder;
    return fairshare_burden(engine->fairshare, holder, engine->now_s)->is_behind;
}

double priority_burden(struct engine *engine, const struct job *job)
{
    int32_t holder = job->job_class->applicant->share_holder;
    return fairshare_whole_burden(engine->fairshare, holder, engine->now_s);
}

static double share_of_max_age(const struct engine *engine, int64_t time_s)
{
    return (double)time_s / (double)MAX(engine->policy->priority.max_age_s, 1);
}

static int64_t last_refresh_s(const struct engine *engine)
{
    return fairshare_last_refresh_s(engine->policy, engine->now_s);
}

static int64_t age_at_s(const struct job *job, int64_t time_s)
{
    return job->class_queue ? MAX(time_s - job->progress.eligible_s, 0) : 0;
}

/* An overdue first in line has full age, even as of the last refresh, and goes on ageing so that
 * none passes an earlier one. */
static int64_t overdue_ages_from_s(const struct engine *engine, const struct job *job)
{
    return estimates_overdue_s(engine, job) - engine->policy->priority.max_age_s -
           engine->policy->fairshare.every_s;
}

/* What a priority is worked out for, which need not be how the job stands now. */
struct standpoint {
    int64_t time_s;
    bool is_overdue;
};

static void renew_shares(struct engine *engine, struct applicant *applicant, int64_t version)
{
    int32_t holder = applicant->share_holder;
    applicant->shares = (struct standing_in_shares){
        version, fairshare_factor(engine->fairshare, holder, engine->now_s),
        fairshare_burden(engine->fairshare, holder, engine->now_s)->usage_factor};
}

static inline const struct standing_in_shares *shares_of(struct engine *engine,
                                                         const struct job *job)
{
    struct applicant *applicant = job->job_class->applicant;
    int64_t version = fairshare_refresh(engine->fairshare, engine->now_s);
    if (applicant->shares.version != version)
        renew_shares(engine, applicant, version);
    return &applicant->shares;
}

__attribute__((always_inline)) static inline double
factor_of(struct engine *engine, const struct job *job, int factor, struct standpoint standpoint)
{
    struct job_class *job_class = job->job_class;
    double limit_s = (double)job_class->demand.access.limit_s;
    bool has_all = standpoint.is_overdue && engine->lines;
    switch (factor) {
    case FACTOR_FAIRSHARE:
        return has_all ? engine->policy->priority.weights[factor] >= 0
                       : shares_of(engine, job)->fairshare_factor;
    case FACTOR_USAGE:
        return has_all ? 1 : shares_of(engine, job)->usage_factor;
    case FACTOR_AGE:
        if (has_all)
            return share_of_max_age(engine, standpoint.time_s - overdue_ages_from_s(engine, job));
        return MIN(1, share_of_max_age(engine, age_at_s(job, standpoint.time_s)));
    case FACTOR_EXPANSION:
        return has_all ? 1 : 1 - limit_s / (limit_s + (double)age_at_s(job, standpoint.time_s));
    case FACTOR_URGENCY:
        return standpoint.is_overdue ? 1 : estimates_urgency(engine, job_class);
    default:
        return job_class->fit_group->fixed_factors[factor];
    }
}

static double boost_of(const struct engine *engine, struct job_class *job_class)
{
    const struct qos *shown = shown_qos(engine, job_class->applicant);
    return job_class->applicant->qos->boost +
           (shown == job_class->applicant->qos ? 0 : shown->boost);
}

/* `factors` has a bit for each that is to count. */
static double total_of(struct engine *engine, const struct job *job, unsigned factors,
                       struct standpoint standpoint)
{
    double total = boost_of(engine, job->job_class) - job->job_class->applicant->nice;
    const double *weights = engine->policy->priority.weights;
#pragma GCC unroll 16
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        if (factors & 1U << factor)
            total += weights[factor] * factor_of(engine, job, factor, standpoint);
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
    struct standpoint now = {engine->now_s, priority_is_overdue(engine, job)};
    struct priority_breakdown priority = {.boost = boost_of(engine, job->job_class),
                                          .nice = job->job_class->applicant->nice,
                                          .total =
                                              total_of(engine, job, engine->weighted_factors, now)};
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        priority.factors[factor] = factor_of(engine, job, factor, now);
    return priority;
}

/* Rounds to a multiple of 2^-22. Sums of such numbers are exact, so a tie stays one over time. */
static double on_grid(double priority)
{
    return priority + 0x1.8p30 - 0x1.8p30;
}

static int64_t key_of(double priority)
{
    /* Apart from the sign bit, doubles are ordered as their bits are. */
    int64_t bits = 0;
    memcpy(&bits, &priority, sizeof bits);
    return bits < 0 ? bits & INT64_MAX : -bits;
}

static double total_but_age(struct engine *engine, const struct job *job, bool is_overdue)
{
    unsigned factors = engine->weighted_factors & ~(1U << FACTOR_AGE);
    int64_t time_s = factors & 1U << FACTOR_EXPANSION ? last_refresh_s(engine) : TIME_NONE;
    return on_grid(total_of(engine, job, factors, (struct standpoint){time_s, is_overdue}));
}

/* All jobs gain age alike, so the key leaves the present time out, and counts only from when each
 * has aged. That moves on at each refresh for a job that has reached `max_age`. */
static int64_t key_with_age(struct engine *engine, const struct job *job, bool is_overdue)
{
    const struct priority_rules *rules = &engine->policy->priority;
    double total = total_but_age(engine, job, is_overdue);
    if (rules->weights[FACTOR_AGE] == 0)
        return key_of(total);
    int64_t since_s = job->progress.eligible_s;
    if (since_s < engine->now_s - rules->max_age_s) /* which spares most keys a division */
        since_s = MAX(since_s, last_refresh_s(engine) - rules->max_age_s);
    if (is_overdue && engine->lines)
        since_s = overdue_ages_from_s(engine, job);
    return key_of(total - on_grid(rules->weights[FACTOR_AGE] * share_of_max_age(engine, since_s)));
}

int64_t priority_key(struct engine *engine, const struct job *job)
{
    return key_with_age(engine, job, priority_is_overdue(engine, job));
}

int64_t priority_backfill_key(struct engine *engine, const struct job *job)
{
    return key_with_age(engine, job, false);
}

struct steady_key priority_steady_key(struct engine *engine, const struct job *job)
{
    const struct priority_rules *rules = &engine->policy->priority;
    struct steady_key steady = {.until_s = TIME_NEVER};
    bool is_overdue = priority_is_overdue(engine, job);
    if (rules->weights[FACTOR_AGE] != 0 && !(is_overdue && engine->lines)) {
        int64_t aged_s = fairshare_next_refresh_s(engine->fairshare,
                                                  job->progress.eligible_s + rules->max_age_s);
        steady.has_max_age = aged_s <= engine->now_s;
        steady.until_s = steady.has_max_age ? TIME_NEVER : aged_s;
    }
    if (rules->weights[FACTOR_URGENCY] != 0 && !is_overdue)
        steady.until_s = MIN(steady.until_s, estimates_overdue_s(engine, job));
    steady.key = steady.has_max_age ? key_of(total_but_age(engine, job, is_overdue))
                                    : key_with_age(engine, job, is_overdue);
    return steady;
}

struct epoch priority_epoch(struct engine *engine)
{
    const double *weights = engine->policy->priority.weights;
    struct epoch epoch = {engine->estimates->overdue_change_count};
    if (engine->has_overdraft_qos)
        epoch.of_all += bank_counts(engine->bank).sign_changes;
    if (weights[FACTOR_EXPANSION] != 0)
        epoch.of_all += last_refresh_s(engine);
    if (weights[FACTOR_USAGE] != 0)
        epoch.of_all += fairshare_refresh(engine->fairshare, engine->now_s);
    else if (weights[FACTOR_FAIRSHARE] != 0)
        epoch.of_ranks = fairshare_refresh(engine->fairshare, engine->now_s);
    return epoch;
}

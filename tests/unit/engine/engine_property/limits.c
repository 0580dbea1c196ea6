/* Limits and funds, summed afresh over the jobs each time. */
#include "rules.h"

#include <math.h>
#include <string.h>

#define foreach_limit(each, policy)                                                                \
    for (const struct limit *(each) = (policy)->limits;                                            \
         (each) && (each) < (policy)->limits + (policy)->limit_count; (each)++)

static bool binds(const struct policy *policy, const struct limit *limit, struct who who)
{
    const struct qos *qos = policy_qos(policy, who.qos);
    if (qos && qos->flags & QOS_RUN_NOW && !is_listed(limit->where.qos, who.qos))
        return false;
    return every_list_matches(policy, &limit->where, who) &&
           !any_list_matches(policy, &limit->except, who);
}

static bool shares_the_cap(const struct policy *policy, const struct limit *limit, struct who who,
                           struct who other)
{
    if (limit->per == PER_JOB || !binds(policy, limit, other))
        return false;
    if (limit->per == PER_USER)
        return strcmp(who.user, other.user) == 0;
    return limit->per == PER_ALL || strcmp(who.account, other.account) == 0;
}

static double amount_in(const struct amounts *amounts, enum measure measure)
{
    const double values[MEASURE_COUNT] = {
        [MEASURE_CPUS] = (double)amounts->cpus,         [MEASURE_GPUS] = (double)amounts->gpus,
        [MEASURE_MEMORY] = (double)amounts->memory_mib, [MEASURE_NODES] = (double)amounts->nodes,
        [MEASURE_BILLING] = amounts->billing,           [MEASURE_RUNNING_JOBS] = 1,
    };
    return values[measure];
}

struct amounts booked_amounts(const struct auditor *auditor, const struct job *job,
                              const struct booking *booking)
{
    struct way way = way_of(booking->on);
    return amounts_of(auditor->world->policy, job->request, terms_of(auditor, job), &way);
}

/* False for a job that neither runs nor has booked as an evictor. */
static bool counts_as_running(const struct auditor *auditor, const struct job *job,
                              struct amounts *amounts)
{
    if (job->phase == RUNNING)
        *amounts = job->run.amounts;
    else if (is_evictor(auditor, job))
        *amounts = booked_amounts(auditor, job, &auditor->opinions[job->id].booking);
    return job->phase == RUNNING || is_evictor(auditor, job);
}

static double used_beside(const struct auditor *auditor, const struct job *job,
                          const struct limit *limit, enum measure measure)
{
    double used = 0;
    struct amounts amounts = {0};
    foreach_job (other, auditor->world)
        if (other != job && counts_as_running(auditor, other, &amounts) &&
            shares_the_cap(auditor->world->policy, limit, who_is(auditor, job),
                           who_is(auditor, other)))
            used += amount_in(&amounts, measure);
    return used;
}

static bool is_too_long(const struct limit *limit, const struct terms *terms)
{
    const struct cap *cap = &limit->caps[MEASURE_TIME];
    return cap->given && (double)terms->time_limit_s > cap->max;
}

bool exceeds_a_limit(const struct policy *policy, struct who who, const struct terms *terms,
                     const struct amounts *amounts)
{
    foreach_limit (limit, policy)
        for (enum measure measure = 0; measure <= MEASURE_RUNNING_JOBS; measure++) {
            const struct cap *cap = &limit->caps[measure];
            bool too_large = cap->given && amount_in(amounts, measure) > cap->max + TOLERANCE;
            if ((too_large || is_too_long(limit, terms)) && !limit->soft &&
                binds(policy, limit, who))
                return true;
        }
    return false;
}

bool queue_is_full(const struct auditor *auditor, const struct job *job, struct who who)
{
    const struct policy *policy = auditor->world->policy;
    foreach_limit (limit, policy) {
        const struct cap *cap = &limit->caps[MEASURE_QUEUED_JOBS];
        int32_t count = 1;
        foreach_job (other, auditor->world)
            count += other != job && other->phase == WAITING &&
                     terms_of(auditor, other)->partition &&
                     shares_the_cap(policy, limit, who, who_is(auditor, other));
        if (cap->given && count > cap->max && binds(policy, limit, who))
            return true;
    }
    return false;
}

static unsigned limit_blocks(const struct auditor *auditor, const struct limit *limit,
                             const struct job *job, const struct amounts *amounts,
                             const struct amounts *earmarked)
{
    unsigned found = 0;
    for (enum measure measure = 0; measure <= MEASURE_RUNNING_JOBS; measure++) {
        const struct cap *cap = &limit->caps[measure];
        double wanted = amount_in(amounts, measure);
        if (!cap->given || wanted == 0)
            continue;
        double used = used_beside(auditor, job, limit, measure) +
                      (earmarked ? amount_in(earmarked, measure) : 0);
        if (used + wanted > cap->max + TOLERANCE)
            found |= limit->soft ? BY_SOFT_LIMIT : BY_HARD_LIMIT;
        else if (cap->elastic && used + wanted > auditor->elastic_cap + TOLERANCE &&
                 used_beside(auditor, job, limit, MEASURE_RUNNING_JOBS) > 0)
            found |= BY_ELASTIC_LIMIT;
    }
    return found;
}

static bool lacks_funds(const struct auditor *auditor, const struct job *job,
                        const struct amounts *amounts)
{
    const struct terms *terms = terms_of(auditor, job);
    double cost = cost_at_limit(terms, amounts);
    if (terms->partition->payment != PAYMENT_PREPAID || cost == 0)
        return false;
    struct funds funds = bank_funds(auditor->world->bank, payer_of(terms));
    double available = (double)(funds.balance + funds.credit_limit);
    struct amounts held;
    foreach_job (other, auditor->world) {
        const struct terms *others = terms_of(auditor, other);
        if (other == job || !counts_as_running(auditor, other, &held))
            continue;
        if (other->phase == RUNNING && g_strcmp0(other->run.payer, payer_of(terms)) == 0)
            available -= (double)auditor->opinions[other->id].hold;
        else if (other->phase != RUNNING && others->partition->payment == PAYMENT_PREPAID &&
                 strcmp(payer_of(others), payer_of(terms)) == 0)
            available -= round(cost_at_limit(others, &held) * MICRO_PER_UNIT);
    }
    return round(cost * MICRO_PER_UNIT) > available;
}

static bool is_throttled(const struct auditor *auditor, const struct job *job)
{
    int32_t count = 0;
    foreach_job (other, auditor->world)
        count += other != job && other->request->array_id &&
                 (other->phase == RUNNING || is_evictor(auditor, other));
    return job->request->array_id && count >= job->request->array_throttle;
}

unsigned blocks(const struct auditor *auditor, const struct job *job, const struct amounts *amounts)
{
    const struct policy *policy = auditor->world->policy;
    unsigned found = lacks_funds(auditor, job, amounts) ? BY_FUNDS : 0;
    found |= job->request->array_id && is_throttled(auditor, job) ? BY_THROTTLE : 0;
    foreach_limit (limit, policy)
        if (binds(policy, limit, who_is(auditor, job)))
            found |= limit_blocks(auditor, limit, job, amounts, NULL);
    return found;
}

static const struct audited_earmark *first_earmark(const struct auditor *auditor,
                                                   const struct limit *limit, const struct job *job)
{
    const struct round *round = &auditor->round;
    for (const struct audited_earmark *earmark = round->earmarks;
         earmark < round->earmarks + round->earmark_count; earmark++)
        if (shares_the_cap(auditor->world->policy, limit, who_is(auditor, job),
                           who_is(auditor, earmark->job)))
            return earmark;
    return NULL;
}

int64_t earmarked_from_s(const struct auditor *auditor, const struct job *job)
{
    const struct policy *policy = auditor->world->policy;
    int64_t from_s = TIME_NEVER;
    foreach_limit (limit, policy) {
        if (limit->soft || !binds(policy, limit, who_is(auditor, job)))
            continue;
        const struct audited_earmark *earmark = first_earmark(auditor, limit, job);
        if (earmark && earmark->job != job &&
            limit_blocks(auditor, limit, job, &terms_of(auditor, job)->ahead,
                         &terms_of(auditor, earmark->job)->ahead))
            from_s = MIN(from_s, earmark->from_s);
    }
    return from_s;
}

/* The CPUs that would be added if every account's eligible jobs grew to the cap. */
static double growth_under(const struct auditor *auditor, const struct limit *limit, double cap)
{
    static const char *const accounts[] = {"science", "physics", "arts", "ada", "bob", "cy", "dan"};
    double growth = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        double used = 0;
        double wanted = 0;
        struct amounts amounts = {0};
        foreach_job (job, auditor->world) {
            bool runs = counts_as_running(auditor, job, &amounts);
            if ((!runs && eligible_s(auditor, job) > auditor->world->now_s) ||
                strcmp(who_is(auditor, job).account, accounts[i]) != 0 ||
                !binds(auditor->world->policy, limit, who_is(auditor, job)))
                continue;
            used += runs ? (double)amounts.cpus : 0;
            wanted += runs ? 0 : (double)terms_of(auditor, job)->ahead.cpus;
        }
        growth += CLAMP(cap - used, 0, wanted);
    }
    return growth;
}

/* The generator writes one elastic rule at most, for CPUs and all partitions. */
void check_elastic_cap(struct auditor *auditor)
{
    struct world *world = auditor->world;
    double up_cpus = 0;
    double idle_cpus = 0;
    for (int32_t node = 0; node < world->policy->node_count; node++) {
        const struct hardware *hardware = world->policy->nodes[node].hardware;
        int32_t idle_cores = hardware->cores;
        foreach_job (job, world)
            idle_cores -= job->phase == RUNNING ? job->on[node].cores : 0;
        up_cpus += world->drained[node] ? 0 : hardware_cpus(hardware);
        idle_cpus += world->drained[node] ? 0 : MAX(idle_cores, 0) * hardware->threads_per_core;
    }
    foreach_limit (limit, world->policy) {
        const struct cap *cap = &limit->caps[MEASURE_CPUS];
        double value = auditor->elastic_cap;
        double room =
            idle_cpus - up_cpus * cap->keep_idle_fraction - cap->keep_idle_count + TOLERANCE;
        if (!cap->elastic)
            continue;
        expect(world, value >= cap->min && value <= cap->max, "the elastic cap is %g", value);
        expect(world,
               value == cap->min || growth_under(auditor, limit, fmin(value, up_cpus)) <= room,
               "an elastic cap of %g leaves too little idle", value);
        expect(world, value == cap->max || growth_under(auditor, limit, value + 1) > room,
               "an elastic cap above %g would leave enough idle", value);
    }
}

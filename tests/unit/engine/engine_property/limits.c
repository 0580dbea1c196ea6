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

static double used_of(const struct auditor *auditor, const struct limit *limit, struct who who,
                      enum measure measure, job_set running)
{
    double used = 0;
    foreach_job (other, auditor->world)
        if (running & JOB_BIT(other) &&
            shares_the_cap(auditor->world->policy, limit, who, who_is(auditor, other)))
            used += amount_in(&other->run.amounts, measure);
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
                             struct who who, const struct amounts *amounts, job_set running)
{
    unsigned found = 0;
    for (enum measure measure = 0; measure <= MEASURE_RUNNING_JOBS; measure++) {
        const struct cap *cap = &limit->caps[measure];
        double wanted = amount_in(amounts, measure);
        if (!cap->given || wanted == 0)
            continue;
        double used = used_of(auditor, limit, who, measure, running);
        if (used + wanted > cap->max + TOLERANCE)
            found |= limit->soft ? BY_SOFT_LIMIT : BY_HARD_LIMIT;
        else if (cap->elastic && used + wanted > auditor->elastic_cap + TOLERANCE &&
                 used_of(auditor, limit, who, MEASURE_RUNNING_JOBS, running) > 0)
            found |= BY_ELASTIC_LIMIT;
    }
    return found;
}

static bool lacks_funds(const struct auditor *auditor, const struct terms *terms,
                        const struct amounts *amounts, job_set running)
{
    double cost = cost_at_limit(terms, amounts);
    if (terms->partition->payment != PAYMENT_PREPAID || cost == 0)
        return false;
    struct funds funds = bank_funds(auditor->world->bank, payer_of(terms));
    micro_units available = funds.balance + funds.credit_limit;
    foreach_job (other, auditor->world)
        if (running & JOB_BIT(other) && g_strcmp0(other->run.payer, payer_of(terms)) == 0)
            available -= auditor->opinions[other->id].hold;
    return round(cost * MICRO_PER_UNIT) > (double)available;
}

unsigned blocks(const struct auditor *auditor, const struct job *job, const struct amounts *amounts,
                job_set running)
{
    const struct policy *policy = auditor->world->policy;
    struct who who = who_is(auditor, job);
    unsigned found = lacks_funds(auditor, terms_of(auditor, job), amounts, running) ? BY_FUNDS : 0;
    foreach_limit (limit, policy)
        if (binds(policy, limit, who))
            found |= limit_blocks(auditor, limit, who, amounts, running & ~JOB_BIT(job));
    return found;
}

/* The CPUs in use if every account got what it wants up to the cap, and kept what it has. */
static double cpus_in_use(const struct auditor *auditor, const struct limit *limit, double cap,
                          bool counts_all_demand)
{
    static const char *const accounts[] = {"science", "physics", "arts", "ada", "bob", "cy", "dan"};
    double in_use = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        double running = 0;
        double wanted = 0;
        foreach_job (job, auditor->world) {
            const struct opinion *opinion = &auditor->opinions[job->id];
            if ((job->phase != RUNNING && eligible_s(auditor, job) > auditor->world->now_s) ||
                strcmp(who_is(auditor, job).account, accounts[i]) != 0)
                continue;
            bool waited = opinion->started || job->phase == WAITING;
            if (!binds(auditor->world->policy, limit, who_is(auditor, job)))
                in_use += (double)(waited ? opinion->terms.most.cpus * counts_all_demand
                                          : job->run.amounts.cpus);
            else if (!waited || (opinion->started && counts_all_demand))
                running += (double)(waited ? opinion->terms.most.cpus : job->run.amounts.cpus);
            else if (counts_all_demand)
                wanted += (double)opinion->terms.most.cpus;
            else if (opinion->started)
                wanted += (double)opinion->terms.least.cpus;
        }
        in_use += fmax(running, fmin(running + wanted, cap));
    }
    return in_use;
}

static double cpus_to_fill(const struct world *world, const struct cap *cap, bool counts_drained)
{
    double cpus = 0;
    for (int32_t node = 0; node < world->policy->node_count; node++)
        if (counts_drained || !world->drained[node])
            cpus += hardware_cpus(world->policy->nodes[node].hardware);
    return cpus - cpus * cap->keep_idle_fraction - cap->keep_idle_count;
}

/* The generator writes one elastic rule at most, for CPUs and all jobs. What counts as demand is
 * the engine's choice, so its cap is checked against the most and the least that could. */
void check_elastic_cap(struct auditor *auditor)
{
    struct world *world = auditor->world;
    foreach_limit (limit, world->policy) {
        const struct cap *cap = &limit->caps[MEASURE_CPUS];
        if (!cap->elastic)
            continue;
        double value = auditor->elastic_cap;
        expect(world, value >= cap->min && value <= cap->max, "the elastic cap is %g", value);
        expect(world,
               value == cap->min ||
                   cpus_to_fill(world, cap, false) < cpus_to_fill(world, cap, true) ||
                   cpus_in_use(auditor, limit, value, false) <=
                       cpus_to_fill(world, cap, true) + TOLERANCE,
               "an elastic cap of %g leaves too little idle", value);
        expect(world,
               value == cap->max || cpus_in_use(auditor, limit, value + 1, true) >
                                        cpus_to_fill(world, cap, false) + TOLERANCE,
               "an elastic cap above %g would leave enough idle", value);
    }
}

/* Slurm still applies its own limits to the jobs that mete starts. These are the ones that bind. */
#include "formats/slurm/import.h"
#include "model/access.h"
#include "model/gres.h"
#include "model/run.h"

#include <math.h>

typedef bool membership(const struct policy *policy, const char *name, name_list names);

static bool is_listed(G_GNUC_UNUSED const struct policy *policy, const char *name, name_list names)
{
    return name_list_has(names, name);
}

static bool is_under(const struct policy *policy, const char *name, name_list names)
{
    return selector_matches_any(policy, &(struct selector){.accounts = names},
                                &(struct identity){.account = name});
}

/* A list that was not given stands for everyone. */
static bool includes(const struct policy *policy, name_list wider, name_list narrower,
                     membership *is_member)
{
    for (name_list name = narrower; wider && name && *name; name++)
        if (!is_member(policy, *name, wider))
            return false;
    return !wider || narrower;
}

/* Whether an exception of ours frees no job that their rule binds. */
static bool spares_none(const struct policy *policy, name_list spared, name_list their_spared,
                        name_list their_bound, membership *is_member)
{
    if (!spared || (their_spared && includes(policy, their_spared, spared, is_member)))
        return true;
    for (name_list name = their_bound; name && *name; name++)
        if (is_member(policy, *name, spared))
            return false;
    for (name_list name = spared; their_bound && *name; name++)
        if (is_member(policy, *name, their_bound))
            return false;
    return their_bound != NULL;
}

static bool matches_as_many(const struct policy *ours, const struct limit *rule,
                            const struct limit *theirs)
{
    const struct selector *where = &rule->where;
    const struct selector *except = &rule->except;
    const struct selector *bound = &theirs->where;
    const struct selector *freed = &theirs->except;
    return !where->groups && !except->groups &&
           includes(ours, where->users, bound->users, is_listed) &&
           includes(ours, where->qos, bound->qos, is_listed) &&
           includes(ours, where->accounts, bound->accounts, is_under) &&
           includes(ours, where->partitions, bound->partitions, partition_is_among) &&
           spares_none(ours, except->users, freed->users, bound->users, is_listed) &&
           spares_none(ours, except->qos, freed->qos, bound->qos, is_listed) &&
           spares_none(ours, except->accounts, freed->accounts, bound->accounts, is_under) &&
           spares_none(ours, except->partitions, freed->partitions, bound->partitions,
                       partition_is_among);
}

static bool is_one_leaf(const struct policy *policy, name_list accounts)
{
    for (int32_t i = 0; accounts && i < policy->account_count; i++)
        if (g_strcmp0(policy->accounts[i].parent, accounts[0]) == 0)
            return false;
    return accounts && !accounts[1];
}

/* Whether our rule adds up all the jobs that theirs does. */
static bool adds_as_many(const struct policy *slurm, const struct limit *rule,
                         const struct limit *theirs)
{
    name_list users = theirs->where.users;
    if (rule->per == PER_JOB_NODE || theirs->per == PER_JOB_NODE)
        return theirs->per == PER_JOB_NODE;
    return rule->per == theirs->per || rule->per == PER_ALL || theirs->per == PER_JOB ||
           (rule->per == PER_USER && users && !users[1]) ||
           (rule->per == PER_ACCOUNT && is_one_leaf(slurm, theirs->where.accounts));
}

static double partition_cap(const struct partition *partition, enum measure measure)
{
    if (partition && measure == MEASURE_TIME && partition->max_time_s != TIME_NEVER)
        return (double)partition->max_time_s;
    if (partition && measure == MEASURE_CPUS && partition->max_cpus != NO_MAXIMUM)
        return (double)partition->max_cpus;
    return INFINITY;
}

static bool caps_the_same(const struct limit *rule, const struct limit *theirs)
{
    return rule->resource.scope == theirs->resource.scope &&
           gres_is_of(theirs->resource.name, rule->resource.name);
}

static char *amount_describe(const struct limit *limit, enum measure measure, double amount)
{
    return measure == MEASURE_RESOURCE ? resource_describe(&limit->resource, amount)
                                       : measure_describe(measure, amount);
}

/* The most that our policy lets the jobs under their rule have. */
static double our_cap(const struct policy *slurm, const struct policy *ours,
                      const struct limit *theirs, enum measure measure)
{
    double cap = theirs->per == PER_JOB ? 0 : INFINITY;
    name_list partitions = theirs->where.partitions;
    if (partitions)
        cap = MAX(cap, partition_cap(policy_partition(ours, partitions[0]), measure));
    for (int32_t i = 0; !partitions && i < ours->partition_count; i++)
        if (!ours->partitions[i].route)
            cap = MAX(cap, partition_cap(&ours->partitions[i], measure));
    for (const struct limit *rule = ours->limits; rule && rule < ours->limits + ours->limit_count;
         rule++)
        if (rule->caps[measure].given && rule->caps[measure].max < cap && !rule->soft &&
            (measure != MEASURE_RESOURCE || caps_the_same(rule, theirs)) &&
            adds_as_many(slurm, rule, theirs) && matches_as_many(ours, rule, theirs))
            cap = rule->caps[measure].max;
    return cap;
}

static void compare(const struct policy *slurm, const struct policy *ours,
                    const struct limit *theirs, GPtrArray *sentences)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct cap *cap = &theirs->caps[measure];
        double allowed = cap->given ? our_cap(slurm, ours, theirs, measure) : 0;
        if (allowed <= cap->max)
            continue;
        g_autofree char *tight = amount_describe(theirs, measure, cap->max);
        g_autofree char *loose = isinf(allowed) ? NULL : amount_describe(theirs, measure, allowed);
        g_ptr_array_add(sentences,
                        g_strdup_printf("%s: Slurm allows %s %s%s, and the policy %s", theirs->name,
                                        tight, theirs->per == PER_ALL ? "in " : "for each ",
                                        theirs->per == PER_JOB_NODE ? "job on each node"
                                                                    : limit_scope_name(theirs->per),
                                        loose ? loose : "has no such cap"));
    }
}

GPtrArray *slurm_tighter_limits(const struct slurm_import *theirs, const struct policy *ours)
{
    const struct policy *slurm = theirs->policy;
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (int32_t i = 0; i < slurm->partition_count; i++) {
        const struct partition *partition = &slurm->partitions[i];
        g_autofree char *name = g_strdup_printf("partition-%s-MaxTime", partition->name);
        struct limit max_time = {
            name, PER_JOB, {.partitions = (const char *[]){partition->name, NULL}}};
        max_time.caps[MEASURE_TIME] =
            (struct cap){partition->max_time_s != TIME_NEVER, (double)partition->max_time_s};
        compare(slurm, ours, &max_time, sentences);
    }
    for (int32_t i = 0; i < slurm->limit_count; i++)
        compare(slurm, ours, &slurm->limits[i], sentences);
    for (guint i = 0; i < theirs->omissions->len; i++) {
        const struct slurm_omission *omission = theirs->omissions->pdata[i];
        if (omission->is_limit)
            g_ptr_array_add(sentences, slurm_omission_describe(omission));
    }
    return sentences;
}

/* When a job is eligible, and where it stands in a pass. */
#include "rules.h"

#include <math.h>
#include <string.h>

#define NO_LONGER_POSSIBLE (TIME_NEVER + 1)

static int64_t namesakes_ended_s(const struct world *world, const struct job *job)
{
    int64_t time_s = TIME_NONE;
    for (const struct job *other = world->jobs + 1; other < job; other++) {
        if (other->phase == UNSEEN || other->phase == REFUSED ||
            strcmp(other->request->user, job->request->user) != 0)
            continue;
        time_s = MAX(time_s, other->phase == ENDED ? other->end_s : TIME_NEVER);
    }
    return time_s;
}

/* The delay begins again if the target does, unless it was seen to have passed by then. */
static int64_t started_long_enough_s(const struct job *target, int64_t delay_s, int64_t asked_s)
{
    int64_t met_s = TIME_NEVER;
    for (guint i = 0; i < target->starts_s->len; i++)
        if (g_array_index(target->starts_s, int64_t, i) < MAX(met_s, asked_s))
            met_s = g_array_index(target->starts_s, int64_t, i) + delay_s;
    return met_s;
}

static int64_t term_met_s(const struct world *world, const struct job *job,
                          const struct dependency *term)
{
    const struct job *target = &world->jobs[term->target_id];
    if (term->kind == AFTER_NAMESAKES)
        return namesakes_ended_s(world, job);
    if (term->kind == AFTER_START)
        return started_long_enough_s(target, term->delay_s, job->submit_s);
    if (target->phase != ENDED)
        return TIME_NEVER;
    bool succeeded = target->ended_as == JOB_COMPLETED;
    bool is_met = term->kind == AFTER_ANY || succeeded == (term->kind == AFTER_OK);
    return is_met ? target->end_s : NO_LONGER_POSSIBLE;
}

static int64_t dependencies_met_s(const struct world *world, const struct job *job)
{
    int64_t time_s = TIME_NONE;
    for (int32_t i = 0; i < job->request->dependency_count; i++) {
        int64_t met_s = term_met_s(world, job, &job->script->dependencies[i]);
        time_s =
            i && job->request->any_dependency_suffices ? MIN(time_s, met_s) : MAX(time_s, met_s);
    }
    return time_s;
}

bool dependency_has_failed(const struct world *world, const struct job *job)
{
    return dependencies_met_s(world, job) == NO_LONGER_POSSIBLE;
}

int64_t eligible_s(const struct auditor *auditor, const struct job *job)
{
    if (job->phase != WAITING || job->held || !terms_of(auditor, job)->partition)
        return TIME_NEVER;
    int64_t met_s = dependencies_met_s(auditor->world, job);
    return MAX(MAX(job->waiting_since_s, job->request->begin_s), MIN(met_s, TIME_NEVER));
}

void work_out_factors(struct auditor *auditor, const struct job *job)
{
    const struct policy *policy = auditor->world->policy;
    struct opinion *opinion = &auditor->opinions[job->id];
    const struct terms *terms = &opinion->terms;
    double top_qos = 0;
    double top_partition = 0;
    for (int32_t i = 0; i < policy->qos_count; i++)
        top_qos = fmax(top_qos, policy->qos[i].priority);
    for (int32_t i = 0; i < policy->partition_count; i++)
        top_partition = fmax(top_partition, policy->partitions[i].priority);
    double waited_s = (double)(auditor->world->now_s - eligible_s(auditor, job));
    double limit_s = (double)MIN(terms->time_limit_s, YEAR_S);

    double *factors = opinion->factors;
    factors[FACTOR_AGE] = fmin(1, waited_s / (double)policy->priority.max_age_s);
    factors[FACTOR_QOS] = top_qos > 0 ? terms->qos->priority / top_qos : 0;
    factors[FACTOR_PARTITION] = top_partition > 0 ? terms->partition->priority / top_partition : 0;
    factors[FACTOR_SIZE] = fmin(1, job->request->cpus / (double)policy_cpu_count(policy));
    factors[FACTOR_EXPANSION] = 1 - limit_s / (limit_s + waited_s);
    double urgency = plain_urgency(auditor, job);
    factors[FACTOR_URGENCY] = is_overdue(auditor, job) ? 1 : urgency;
    opinion->overdue_bonus =
        policy->priority.weights[FACTOR_URGENCY] * (factors[FACTOR_URGENCY] - urgency);

    /* Fair-share has tests of its own, against recorded answers. */
    struct job_view view;
    if (policy->priority.weights[FACTOR_FAIRSHARE] != 0 &&
        engine_view_job(auditor->world->engine, job->id, &view))
        factors[FACTOR_FAIRSHARE] = view.priority.factors[FACTOR_FAIRSHARE];
}

double weigh_factors(const struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    const struct qos *overdraft = overdraft_qos(auditor, job);
    double priority =
        opinion->terms.qos->boost + (overdraft ? overdraft->boost : 0) - job->request->nice;
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        priority += auditor->world->policy->priority.weights[factor] * opinion->factors[factor];
    return priority;
}

int rank_of(const struct opinion *opinion)
{
    unsigned flags = opinion->terms.qos->flags;
    return flags & QOS_RUN_NOW ? 2 : (flags & QOS_NEXT_TO_RUN) != 0;
}

bool is_surely_before(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    const struct opinion *first = &auditor->opinions[a->id];
    const struct opinion *second = &auditor->opinions[b->id];
    if (!first->in_pass || !second->in_pass)
        return false;
    if (rank_of(first) != rank_of(second))
        return rank_of(first) > rank_of(second);
    if (first->overdue_bonus > 0)
        return first->priority - first->overdue_bonus > second->priority + TOLERANCE;
    if (fabs(first->priority - second->priority) > TOLERANCE)
        return first->priority > second->priority;
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        if (auditor->world->policy->priority.weights[factor] != 0 &&
            first->factors[factor] != second->factors[factor])
            return false;
    return a->id < b->id;
}

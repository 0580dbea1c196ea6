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

static void work_out_factors(struct auditor *auditor, const struct job *job, double *factors)
{
    const struct policy *policy = auditor->world->policy;
    const struct terms *terms = terms_of(auditor, job);
    double top_qos = 0;
    double top_partition = 0;
    for (int32_t i = 0; i < policy->qos_count; i++)
        top_qos = fmax(top_qos, policy->qos[i].priority);
    for (int32_t i = 0; i < policy->partition_count; i++)
        top_partition = fmax(top_partition, policy->partitions[i].priority);
    int64_t refresh_s = auditor->world->now_s - auditor->world->now_s % policy->fairshare.every_s;
    double waited_s = (double)(refresh_s - eligible_s(auditor, job));
    double limit_s = (double)MIN(terms->time_limit_s, YEAR_S);

    factors[FACTOR_AGE] = fmin(1, waited_s / (double)policy->priority.max_age_s);
    factors[FACTOR_QOS] = top_qos > 0 ? terms->qos->priority / top_qos : 0;
    factors[FACTOR_PARTITION] = top_partition > 0 ? terms->partition->priority / top_partition : 0;
    factors[FACTOR_SIZE] = fmin(1, job->request->cpus / (double)policy_cpu_count(policy));
    factors[FACTOR_EXPANSION] = 1 - limit_s / (limit_s + fmax(waited_s, 0));
    /* Fair-share has tests of its own, against recorded answers. */
    if (policy->priority.weights[FACTOR_FAIRSHARE] != 0)
        factors[FACTOR_FAIRSHARE] = peek_fairshare_factor(auditor->world->engine, job->id);
    if (policy->priority.weights[FACTOR_URGENCY] != 0)
        factors[FACTOR_URGENCY] = plain_urgency(auditor, job);
}

void work_out_priority(struct auditor *auditor, const struct job *job)
{
    struct world *world = auditor->world;
    const struct priority_rules *rules = &world->policy->priority;
    struct opinion *opinion = &auditor->opinions[job->id];
    const struct qos *overdraft = overdraft_qos(auditor, job);
    work_out_factors(auditor, job, opinion->factors);
    opinion->overdue_bonus = is_overdue(auditor, job) ? rules->weights[FACTOR_URGENCY] *
                                                            (1 - opinion->factors[FACTOR_URGENCY])
                                                      : 0;
    opinion->priority = opinion->terms.qos->boost + (overdraft ? overdraft->boost : 0) -
                        job->request->nice + opinion->overdue_bonus;
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        opinion->priority += rules->weights[factor] * opinion->factors[factor];

    /* What is shown goes by the present. */
    double waited_s = (double)(world->now_s - eligible_s(auditor, job));
    double age = fmin(1, waited_s / (double)rules->max_age_s);
    double expansion = waited_s / (waited_s + (double)MIN(opinion->terms.time_limit_s, YEAR_S));
    double shown =
        opinion->priority + rules->weights[FACTOR_AGE] * (age - opinion->factors[FACTOR_AGE]) +
        rules->weights[FACTOR_EXPANSION] * (expansion - opinion->factors[FACTOR_EXPANSION]);
    expect(world, fabs(peek_priority(world->engine, job->id) - shown) < TOLERANCE,
           "job %d should have priority %g", job->id, shown);
}

/* A scan takes the stages from 0 up, and within one the highest priority first. */
struct standing {
    int stage;
    double priority;
    bool is_overdue;
};

static struct standing standing_of(const struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    int stage =
        has_flag(auditor, job, QOS_RUN_NOW) ? 0 : 2 - has_flag(auditor, job, QOS_NEXT_TO_RUN);
    if (opinion->booking.start_s != TIME_NONE || has_booking_left(auditor, job))
        return (struct standing){stage, opinion->priority, opinion->overdue_bonus > 0};
    if (stage < 2 || auditor->world->policy->scheduling.backfill != BACKFILL_SHORTEST_FIRST)
        return (struct standing){stage, opinion->priority - opinion->overdue_bonus};
    if (has_flag(auditor, job, QOS_NO_BACKFILL))
        return (struct standing){4};
    return (struct standing){3, -(double)estimate_s(auditor, job)};
}

bool is_surely_before(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    struct standing first = standing_of(auditor, a);
    struct standing second = standing_of(auditor, b);
    if (first.stage != second.stage)
        return first.stage < second.stage;
    if (fabs(first.priority - second.priority) > TOLERANCE)
        return first.priority > second.priority;
    for (int factor = 0; first.stage <= 2 && factor < FACTOR_COUNT; factor++) {
        bool counts = auditor->world->policy->priority.weights[factor] != 0 &&
                      !(factor == FACTOR_URGENCY && first.is_overdue && second.is_overdue);
        if (counts &&
            auditor->opinions[a->id].factors[factor] != auditor->opinions[b->id].factors[factor])
            return false;
    }
    return a->id < b->id;
}

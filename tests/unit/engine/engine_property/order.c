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

static void work_out_factors(struct auditor *auditor, const struct job *job, int64_t time_s,
                             double *factors)
{
    const struct policy *policy = auditor->world->policy;
    const struct terms *terms = terms_of(auditor, job);
    double top_qos = 0;
    double top_partition = 0;
    for (int32_t i = 0; i < policy->qos_count; i++)
        top_qos = fmax(top_qos, policy->qos[i].priority);
    for (int32_t i = 0; i < policy->partition_count; i++)
        top_partition = fmax(top_partition, policy->partitions[i].priority);
    double waited_s = (double)(time_s - eligible_s(auditor, job));
    double limit_s = (double)MIN(terms->time_limit_s, YEAR_S);

    factors[FACTOR_AGE] = fmin(1, waited_s / (double)policy->priority.max_age_s);
    factors[FACTOR_QOS] = top_qos > 0 ? terms->qos->priority / top_qos : 0;
    factors[FACTOR_PARTITION] = top_partition > 0 ? terms->partition->priority / top_partition : 0;
    factors[FACTOR_SIZE] = fmin(1, job->request->cpus / (double)policy_cpu_count(policy));
    factors[FACTOR_EXPANSION] = 1 - limit_s / (limit_s + fmax(waited_s, 0));
    /* Fair-share has tests of its own, against recorded answers. */
    struct peeked_shares shares = peek_shares(auditor->world->engine, job->id);
    factors[FACTOR_FAIRSHARE] = shares.fairshare_factor;
    factors[FACTOR_USAGE] = shares.usage_factor;
    if (policy->priority.weights[FACTOR_URGENCY] != 0)
        factors[FACTOR_URGENCY] = plain_urgency(auditor, job);
}

static void raise_for_overdue(const struct auditor *auditor, const struct job *job, int64_t time_s,
                              double *factors)
{
    const struct policy *policy = auditor->world->policy;
    factors[FACTOR_URGENCY] = 1;
    if (!has_lines(auditor))
        return;
    factors[FACTOR_FAIRSHARE] = factors[FACTOR_USAGE] = factors[FACTOR_EXPANSION] = 1;
    factors[FACTOR_AGE] =
        1 + (double)(time_s - overdue_s(auditor, job) + policy->fairshare.every_s) /
                (double)policy->priority.max_age_s;
}

static struct rating rate(struct auditor *auditor, const struct job *job, int64_t time_s,
                          bool as_overdue)
{
    const struct qos *overdraft = overdraft_qos(auditor, job);
    struct rating rating = {.priority = terms_of(auditor, job)->qos->boost +
                                        (overdraft ? overdraft->boost : 0) - job->request->nice};
    work_out_factors(auditor, job, time_s, rating.factors);
    if (as_overdue)
        raise_for_overdue(auditor, job, time_s, rating.factors);
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        rating.priority +=
            auditor->world->policy->priority.weights[factor] * rating.factors[factor];
    return rating;
}

/* The plan knows only where a job surely fits, so this cannot tell who else should be far off. */
static void check_far_off(struct auditor *auditor, const struct job *job, int64_t from_s)
{
    if (!auditor->opinions[job->id].is_far_off)
        return;
    struct plan plan;
    plan_begin(&plan, auditor, 0);
    expect(auditor->world,
           auditor->world->policy->scheduling.catch_up_bookings > 1 &&
               !plan_fits(&plan, job, from_s) &&
               !plan_fits(&plan, job, from_s + overdue_after_s(auditor)),
           "job %d counts as far off, though no reservation puts it off", job->id);
}

void work_out_priority(struct auditor *auditor, const struct job *job)
{
    struct world *world = auditor->world;
    const struct policy *policy = world->policy;
    struct opinion *opinion = &auditor->opinions[job->id];
    int64_t refresh_s = world->now_s - world->now_s % policy->fairshare.every_s;
    opinion->is_overdue =
        policy->priority.weights[FACTOR_URGENCY] != 0 && overdue_s(auditor, job) <= world->now_s;
    opinion->is_scout = is_scout(auditor, job);
    opinion->length =
        policy->priority.weights[FACTOR_URGENCY] != 0 ? predicted_length(auditor, job) : 0;
    opinion->catches_up = policy->scheduling.catch_up_bookings > 1 &&
                          (opinion->is_overdue || peek_shares(world->engine, job->id).catches_up);
    opinion->is_far_off = job->request->cpus > 0 && peek_is_far_off(world->engine, job->id);
    check_far_off(auditor, job, refresh_s + policy->fairshare.every_s);
    opinion->ordinary = rate(auditor, job, refresh_s, false);
    opinion->for_booking =
        opinion->is_overdue ? rate(auditor, job, refresh_s, true) : opinion->ordinary;
    saw(auditor, SAW_OVERDUE_FIRST_IN_LINE, opinion->is_overdue && has_lines(auditor));

    /* What is shown goes by the present. */
    double shown = rate(auditor, job, world->now_s, opinion->is_overdue).priority;
    expect(world, fabs(peek_priority(world->engine, job->id) - shown) < TOLERANCE,
           "job %d should have priority %g", job->id, shown);
}

/* A scan takes the stages from 0 up, and within one the highest priority first. */
struct position {
    int stage;
    struct rating rating;
};

static struct position position_of(const struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    int stage =
        has_flag(auditor, job, QOS_RUN_NOW) ? 0 : 2 - has_flag(auditor, job, QOS_NEXT_TO_RUN);
    if (opinion->booking.start_s != TIME_NONE || has_booking_left(auditor, job))
        return (struct position){stage, opinion->for_booking};
    if (stage < 2 || auditor->world->policy->scheduling.backfill != BACKFILL_SHORTEST_FIRST)
        return (struct position){stage, opinion->ordinary};
    if (has_flag(auditor, job, QOS_NO_BACKFILL))
        return (struct position){4};
    return (struct position){3, {.priority = -(double)estimate_s(auditor, job)}};
}

static bool is_surely_ahead(const struct auditor *auditor, const struct job *a,
                            struct position first, const struct job *b, struct position second)
{
    if (first.stage != second.stage)
        return first.stage < second.stage;
    if (fabs(first.rating.priority - second.rating.priority) > TOLERANCE)
        return first.rating.priority > second.rating.priority;
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        if (auditor->world->policy->priority.weights[factor] != 0 &&
            first.rating.factors[factor] != second.rating.factors[factor])
            return false;
    return place_of(auditor, a) < place_of(auditor, b);
}

bool is_surely_before(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    return is_surely_ahead(auditor, a, position_of(auditor, a), b, position_of(auditor, b));
}

bool is_surely_more_urgent(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    return is_surely_ahead(auditor, a, (struct position){0, auditor->opinions[a->id].ordinary}, b,
                           (struct position){0, auditor->opinions[b->id].ordinary});
}

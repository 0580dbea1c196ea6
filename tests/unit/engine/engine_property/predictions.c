/* Predicted run times, urgency and overdue jobs, worked out from the runs that have ended. */
#include "rules.h"

#include <math.h>
#include <string.h>

#define REMEMBERED 16

struct chance {
    double run_s;
    double weight;
};

/* Returns how many there are. The first is the limit. */
static int list_chances(const struct auditor *auditor, const struct job *job,
                        struct chance *chances)
{
    int64_t limit_s = limit_of_s(auditor, job);
    int count = 0;
    chances[count++] = (struct chance){(double)limit_s, 0.2};
    for (int32_t i = auditor->ended_count; i-- > 0 && count <= REMEMBERED;) {
        const struct job *past = &auditor->ended[i].job;
        if (strcmp(past->request->user, job->request->user) != 0)
            continue;
        double weight = pow(0.8, count - 1);
        if (MIN(past->run.time_limit_s, YEAR_S) != limit_s)
            weight *= 0.03;
        else if (past->request->cpus != job->request->cpus ||
                 past->request->gpus != job->request->gpus)
            weight *= 0.2;
        int64_t run_s = past->ended_as == JOB_TIMEOUT ? limit_s : past->end_s - past->run.start_s;
        chances[count++] = (struct chance){(double)CLAMP(run_s, 1, limit_s), weight};
    }
    return count;
}

static int by_run_time(const void *left, const void *right)
{
    double gap_s = ((const struct chance *)left)->run_s - ((const struct chance *)right)->run_s;
    return (gap_s > 0) - (gap_s < 0);
}

static double quantile_s(const struct auditor *auditor, const struct job *job, double share)
{
    struct chance chances[REMEMBERED + 1];
    int count = list_chances(auditor, job, chances);
    qsort(chances, (size_t)count, sizeof *chances, by_run_time);
    double total = 0;
    for (int i = 0; i < count; i++)
        total += chances[i].weight;
    int i = 0;
    for (double below = chances[0].weight; below < share * total - 1e-9 && i + 1 < count;)
        below += chances[++i].weight;
    return chances[i].run_s;
}

int64_t predicted_s(const struct auditor *auditor, const struct job *job)
{
    return (int64_t)quantile_s(auditor, job, 0.9);
}

static double width_of(const struct auditor *auditor, const struct job *job)
{
    const struct policy *policy = auditor->world->policy;
    double gpus = 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        struct resources capacity = node_capacity(policy, node);
        gpus += (double)resources_count(&capacity);
    }
    const struct amounts *ahead = &terms_of(auditor, job)->ahead;
    double share_of_gpus = (double)ahead->gpus / fmax(gpus, 1);
    return fmax(fmax(1, (double)ahead->cpus), share_of_gpus * (double)policy_cpu_count(policy));
}

/* NULL if none of the user's runs has ended. */
static const struct past_run_of_job *last_of_user(const struct auditor *auditor,
                                                  const struct job *job)
{
    for (int32_t i = auditor->ended_count; i-- > 0;)
        if (strcmp(auditor->ended[i].job.request->user, job->request->user) == 0)
            return &auditor->ended[i];
    return NULL;
}

static double surprise_of_user(const struct auditor *auditor, const struct job *job)
{
    const struct past_run_of_job *last = last_of_user(auditor, job);
    return last ? last->surprise : 0;
}

static bool asks_the_same(const struct auditor *auditor, const struct job_request *a,
                          const struct job_request *b)
{
    return applicant_keys_equal(a, b) && fit_keys_equal(a, b) &&
           a->time_limit_s == b->time_limit_s &&
           (auditor->world->policy->scheduling.estimates != ESTIMATES_EXACT ||
            a->known_runtime_s == b->known_runtime_s);
}

static bool is_predicted_alike(const struct auditor *auditor, const struct job *other,
                               const struct job *job)
{
    return strcmp(other->request->user, job->request->user) == 0 &&
           other->request->cpus == job->request->cpus &&
           other->request->gpus == job->request->gpus &&
           MIN(other->run.time_limit_s, YEAR_S) == limit_of_s(auditor, job);
}

static bool was_ranked(const struct auditor *auditor, const struct job *job)
{
    return auditor->opinions[job->id].ranked_run == job->run_count;
}

static bool remembers_a_long_scout(const struct auditor *auditor, const struct job *job)
{
    for (int32_t i = auditor->ended_count, seen = 0; i-- > 0 && seen < REMEMBERED;) {
        const struct job *past = &auditor->ended[i].job;
        seen += strcmp(past->request->user, job->request->user) == 0;
        if (is_predicted_alike(auditor, past, job) && auditor->ended[i].was_scout &&
            past->end_s - past->run.start_s > 60)
            return true;
    }
    return false;
}

bool is_scout(const struct auditor *auditor, const struct job *job)
{
    const struct priority_rules *rules = &auditor->world->policy->priority;
    if (rules->scout_from == 0 || rules->weights[FACTOR_URGENCY] == 0 ||
        remembers_a_long_scout(auditor, job))
        return false;
    int eligible = 0;
    foreach_job (other, auditor->world) {
        if (other->phase == RUNNING && is_predicted_alike(auditor, other, job))
            return false;
        eligible += eligible_s(auditor, other) <= auditor->world->now_s &&
                    asks_the_same(auditor, other->request, job->request);
    }
    return eligible >= rules->scout_from;
}

static double sure_length(double run_s)
{
    return pow(fmax(run_s, 10), 1.5);
}

double predicted_length(const struct auditor *auditor, const struct job *job)
{
    struct chance chances[REMEMBERED + 1];
    int count = list_chances(auditor, job, chances);
    double total = 0;
    double run_s = 0;
    double inverse = 0.01 / 10;
    for (int i = 0; i < count; i++) {
        total += chances[i].weight;
        run_s += chances[i].weight * chances[i].run_s;
        inverse += chances[i].weight / fmax(chances[i].run_s, 10);
    }
    if (is_scout(auditor, job))
        return fmax(sqrt(run_s / total) / fmax(inverse / total, 0.5 / 10), sure_length(0));
    return fmax(sqrt(run_s / total) / (inverse / total),
                sure_length(quantile_s(auditor, job, 0.6)));
}

static double length_to_rank(const struct auditor *auditor, const struct job *job)
{
    double surprise = surprise_of_user(auditor, job);
    saw(auditor, SAW_USER_WHO_MISLEADS, surprise > 2);
    return fmin(predicted_length(auditor, job) * pow(4, fmax(surprise - 2, 0)),
                sure_length((double)limit_of_s(auditor, job)));
}

double plain_urgency(const struct auditor *auditor, const struct job *job)
{
    return 1 - log2(pow(width_of(auditor, job), 0.75) * length_to_rank(auditor, job)) / 48;
}

bool is_brief(const struct auditor *auditor, const struct job *job)
{
    double brief_s = (double)auditor->world->policy->scheduling.slack.brief_s;
    double usual_s = is_scout(auditor, job) ? 10 : fmax(quantile_s(auditor, job, 0.6), 10);
    double repaid = sure_length(usual_s) * pow(4, fmax(surprise_of_user(auditor, job) - 2, 0));
    return brief_s > 0 &&
           fmin(repaid, sure_length((double)limit_of_s(auditor, job))) <= sure_length(brief_s);
}

void note_ranked_start(struct auditor *auditor, const struct job *job)
{
    struct opinion *opinion = &auditor->opinions[job->id];
    opinion->ranked_run = job->run_count;
    opinion->ranked_length = opinion->length;
    opinion->ran_as_scout = opinion->is_scout;
}

int64_t longest_wait_of_two_users_s(const struct auditor *auditor)
{
    int64_t longest_s = 0;
    for (int32_t i = 0; i < auditor->ended_count; i++)
        for (int32_t k = 0; k < i; k++) {
            const struct past_run_of_job *a = &auditor->ended[i];
            const struct past_run_of_job *b = &auditor->ended[k];
            int64_t both_s = MIN(a->waited_s, b->waited_s);
            if (both_s > longest_s && strcmp(a->job.request->user, b->job.request->user) != 0)
                longest_s = both_s;
        }
    return longest_s;
}

int64_t overdue_after_s(const struct auditor *auditor)
{
    const struct overdue_rule *rule = &auditor->world->policy->priority.overdue;
    int64_t share_s = (int64_t)(rule->share * (double)longest_wait_of_two_users_s(auditor));
    return CLAMP(share_s, rule->min_s, rule->max_s);
}

int64_t overdue_s(const struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    int64_t after_s = overdue_after_s(auditor);
    if (!has_lines(auditor))
        return eligible_s(auditor, job) + after_s;
    return opinion->is_first_in_line ? MAX(eligible_s(auditor, job), opinion->clock_s) + after_s
                                     : TIME_NEVER;
}

static double run_so_far_s(const struct auditor *auditor, const struct job *job)
{
    return (double)CLAMP(auditor->world->now_s - job->run.start_s, 1, limit_of_s(auditor, job));
}

static double doublings_beyond_rank(const struct auditor *auditor, const struct job *job)
{
    double ranked = was_ranked(auditor, job) ? auditor->opinions[job->id].ranked_length : 0;
    return ranked > 0 ? fmax(log2(sure_length(run_so_far_s(auditor, job)) / ranked), -2) : 0;
}

static struct past_run_of_job run_that_ends(const struct auditor *auditor, const struct job *job,
                                            enum job_state state)
{
    int64_t now_s = auditor->world->now_s;
    double run_s = run_so_far_s(auditor, job);
    double doublings = doublings_beyond_rank(auditor, job);
    if (run_s <= 120)
        doublings = fmax(doublings, fmin(4 * doublings, 6));
    const struct past_run_of_job *last = last_of_user(auditor, job);
    double past_cpu_s =
        last ? last->work_cpu_s * pow(0.5, (double)(now_s - last->job.end_s) / (7.0 * DAY_S)) : 0;
    double own_cpu_s = run_s * MAX(job->request->cpus, 1);
    const struct opinion *opinion = &auditor->opinions[job->id];
    struct past_run_of_job past = {*job, opinion->waited_s,
                                   was_ranked(auditor, job) && opinion->ran_as_scout,
                                   past_cpu_s + own_cpu_s};
    past.surprise =
        (past_cpu_s * surprise_of_user(auditor, job) + own_cpu_s * doublings) / past.work_cpu_s;
    past.job.end_s = now_s;
    past.job.ended_as = state;
    return past;
}

void learn_from(struct auditor *auditor, const struct job *job, enum job_state state)
{
    const struct policy *policy = auditor->world->policy;
    bool learns = policy->live || policy->scheduling.estimates == ESTIMATES_PREDICTED ||
                  policy->priority.weights[FACTOR_URGENCY] != 0;
    if (!learns || state == JOB_PREEMPTED || state == JOB_NODE_FAIL ||
        (state == JOB_REQUEUED && doublings_beyond_rank(auditor, job) <= 2))
        return;
    g_assert(auditor->ended_count < MOST_PAST_RUNS);
    struct past_run_of_job past = run_that_ends(auditor, job, state);
    auditor->ended[auditor->ended_count++] = past;
    /* Estimates change, so a booking may no longer fit where it was. */
    auditor->disturbed |= policy->scheduling.estimates == ESTIMATES_PREDICTED;
}

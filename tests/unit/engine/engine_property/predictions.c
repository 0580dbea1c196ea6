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
    int64_t limit_s = MIN(terms_of(auditor, job)->time_limit_s, YEAR_S);
    int count = 0;
    chances[count++] = (struct chance){(double)limit_s, 0.2};
    for (int32_t i = auditor->ended_count; i-- > 0 && count <= REMEMBERED;) {
        const struct job *past = auditor->ended[i];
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

int64_t predicted_s(const struct auditor *auditor, const struct job *job)
{
    struct chance chances[REMEMBERED + 1];
    int count = list_chances(auditor, job, chances);
    qsort(chances, (size_t)count, sizeof *chances, by_run_time);
    double total = 0;
    for (int i = 0; i < count; i++)
        total += chances[i].weight;
    int i = 0;
    for (double below = chances[0].weight; below < 0.9 * total - 1e-9 && i + 1 < count;)
        below += chances[++i].weight;
    return (int64_t)chances[i].run_s;
}

static double width_of(const struct auditor *auditor, const struct job *job)
{
    const struct policy *policy = auditor->world->policy;
    double gpus = 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        struct resources capacity = node_capacity(policy, node);
        gpus += resources_count(&capacity);
    }
    const struct amounts *ahead = &terms_of(auditor, job)->ahead;
    double share_of_gpus = (double)ahead->gpus / fmax(gpus, 1);
    return fmax(fmax(1, (double)ahead->cpus), share_of_gpus * (double)policy_cpu_count(policy));
}

double plain_urgency(const struct auditor *auditor, const struct job *job)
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
    double cost = pow(width_of(auditor, job), 0.75) * sqrt(run_s / total) / (inverse / total);
    return 1 - log2(cost) / 48;
}

bool is_overdue(const struct auditor *auditor, const struct job *job)
{
    const struct overdue_rule *rule = &auditor->world->policy->priority.overdue;
    int64_t share_s = (int64_t)(rule->share * (double)auditor->longest_wait_s);
    return auditor->world->now_s - eligible_s(auditor, job) >=
           CLAMP(share_s, rule->min_s, rule->max_s);
}

void learn_from(struct auditor *auditor, const struct job *job, enum job_state state)
{
    const struct policy *policy = auditor->world->policy;
    bool learns = policy->live || policy->scheduling.estimates == ESTIMATES_PREDICTED ||
                  policy->priority.weights[FACTOR_URGENCY] != 0;
    if (!learns || state == JOB_PREEMPTED || state == JOB_REQUEUED || state == JOB_NODE_FAIL)
        return;
    auditor->ended[auditor->ended_count++] = job;
    auditor->longest_wait_s = MAX(auditor->longest_wait_s, auditor->opinions[job->id].waited_s);
    /* Estimates change, so a booking may no longer fit where it was. */
    auditor->disturbed |= policy->scheduling.estimates == ESTIMATES_PREDICTED;
}

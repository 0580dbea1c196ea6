#include "replay/tally.h"

#include "analysis/measures.h"
#include "analysis/ranks.h"

#include <math.h>

struct tally {
    struct mean means[JOB_MEAN_COUNT];
    int64_t unfinished;
    int64_t near_misses;
    double cpu_s;
    double charge;
    double money;
};

const char *job_mean_key(enum job_mean mean)
{
    static const char *const keys[] = {"mean_wait_s", "mean_bounded_slowdown",
                                       "new_work_mean_wait_s"};
    return keys[mean];
}

double mean_value(struct mean mean)
{
    return mean.count > 0 ? mean.sum / mean.count : NAN;
}

static void mean_add(struct mean *mean, double value)
{
    mean->sum += value;
    mean->count++;
}

void means_add(struct mean *means, const struct outcome *job)
{
    if (!outcome_has_wait(job))
        return;
    mean_add(&means[MEAN_WAIT], (double)job->wait_s);
    mean_add(&means[MEAN_SLOWDOWN], slowdown(job->wait_s, job->runtime_s, SLOWDOWN_BOUND_S));
    if (job->new_work)
        mean_add(&means[MEAN_NEW_WORK_WAIT], (double)job->wait_s);
}

static void tally_add(struct tally *tally, const struct outcome *job)
{
    means_add(tally->means, job);
    tally->unfinished += !job->finished && !job->is_extra_run;
    tally->near_misses += job->near_misses;
    tally->cpu_s += job->cpu_s;
    tally->charge += job->charge;
    tally->money += job->money;
}

static json_t *tally_to_json(const struct tally *tally, const struct spread *waits,
                             bool is_recorded)
{
    json_t *row = json_object();
    json_put_count(row, "finished", waits->count);
    json_put_count(row, "unfinished", tally->unfinished);
    for (enum job_mean mean = 0; mean < JOB_MEAN_COUNT; mean++)
        json_put_figure(row, job_mean_key(mean), mean_value(tally->means[mean]));
    json_put_figure(row, "median_wait_s", waits->median);
    json_put_figure(row, "p95_wait_s", waits->p95);
    json_put_figure(row, "max_wait_s", waits->max);
    json_put_figure(row, "cpu_hours", tally->cpu_s / HOUR_S);
    if (is_recorded)
        return row;
    json_put_count(row, "near_misses", tally->near_misses);
    json_put_figure(row, "charge", tally->charge);
    json_put_figure(row, "money", tally->money);
    return row;
}

json_t *tally_groups(const struct outcomes *outcomes, struct job_range range,
                     struct grouping groups)
{
    size_t count = range.end - range.first;
    const uint32_t *group_of = groups.of_job ? groups.of_job + range.first : NULL;
    g_autofree struct tally *tallies = g_new0(struct tally, groups.count);
    g_autofree double *waits_s = g_new(double, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct outcome *job = &outcomes->jobs[range.first + i];
        tally_add(&tallies[group_of ? group_of[i] : 0], job);
        waits_s[i] = outcome_has_wait(job) ? (double)job->wait_s : NAN;
    }
    g_autofree struct spread *waits = spreads_by_group(waits_s, group_of, count, groups.count);
    json_t *rows = json_array();
    for (uint32_t group = 0; group < groups.count; group++)
        json_array_append_new(rows,
                              tally_to_json(&tallies[group], &waits[group], outcomes->is_recorded));
    return rows;
}

/* Jain's index of the part of each user's time in the system that their jobs spent running. Unlike
 * a slowdown that part is bounded, so one user's one short job cannot decide the index. */
static double fairness(const struct outcomes *outcomes, struct job_range range,
                       struct grouping users)
{
    g_autofree struct mean *running = g_new0(struct mean, users.count);
    for (size_t i = range.first; i < range.end; i++) {
        const struct outcome *job = &outcomes->jobs[i];
        if (outcome_has_wait(job)) {
            running[users.of_job[i]].sum += (double)job->runtime_s;
            running[users.of_job[i]].count += (double)(job->wait_s + job->runtime_s);
        }
    }
    struct mean parts = {0};
    double squares = 0;
    for (uint32_t user = 0; user < users.count; user++) {
        double part = mean_value(running[user]);
        if (!isnan(part)) {
            mean_add(&parts, part);
            squares += part * part;
        }
    }
    return squares > 0 ? parts.sum * parts.sum / (parts.count * squares) : NAN;
}

json_t *tally_whole(const struct outcomes *outcomes, struct window window, struct grouping users)
{
    g_autoptr(Json) rows = tally_groups(outcomes, window.jobs, (struct grouping){NULL, 1});
    json_t *whole = json_incref(json_array_get(rows, 0));
    json_put_figure(whole, "utilization",
                    run_log_utilization(outcomes->log, outcomes->cluster_cpus, window.time));
    json_put_figure(whole, "fairness", fairness(outcomes, window.jobs, users));
    return whole;
}

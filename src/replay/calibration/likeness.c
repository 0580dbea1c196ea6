#include "replay/calibration/likeness.h"

#include <math.h>

#define OFF_SHARE 0.25
/* Any scheduler takes a few seconds. */
#define OFF_S 5
#define SHORT_WAIT_S 300.0
#define EXACT_SHARE 0.02

struct likeness likeness_of(const struct workload *workload, const struct outcomes *outcomes)
{
    return likeness_within(workload, outcomes, (struct job_range){0, outcomes->count});
}

struct likeness likeness_within(const struct workload *workload, const struct outcomes *outcomes,
                                struct job_range range)
{
    struct likeness sums = {0};
    for (size_t i = range.first; i < range.end; i++) {
        const struct workload_job *job = workload_at(workload, i);
        if (job->start_s < job->submit_s || !outcome_has_wait(&outcomes->jobs[i]))
            continue;
        double recorded_s = (double)(job->start_s - job->submit_s);
        double replayed_s = (double)outcomes->jobs[i].wait_s;
        sums.jobs++;
        sums.recorded_mean_s += recorded_s;
        sums.replayed_mean_s += replayed_s;
        sums.mean_error_s += outcome_error_s(&outcomes->jobs[i], job);
        sums.typical_factor += fabs(log((replayed_s + SHORT_WAIT_S) / (recorded_s + SHORT_WAIT_S)));
    }
    double jobs = (double)MAX(sums.jobs, 1);
    return (struct likeness){sums.jobs, sums.recorded_mean_s / jobs, sums.replayed_mean_s / jobs,
                             sums.mean_error_s / jobs, exp(sums.typical_factor / jobs)};
}

static double exact_within_s(double recorded_wait_s)
{
    return EXACT_SHARE * recorded_wait_s + 1;
}

bool likeness_is_exact(const struct likeness *likeness)
{
    return likeness->mean_error_s <= exact_within_s(likeness->recorded_mean_s);
}

double likeness_most_exact_error_s(const struct workload *workload)
{
    double error_s = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct workload_job *job = workload_at(workload, i);
        if (job->start_s >= job->submit_s && !job->is_extra_run)
            error_s += exact_within_s((double)(job->start_s - job->submit_s));
    }
    return error_s;
}

bool likeness_is_off(const struct likeness *likeness)
{
    return fabs(likeness->replayed_mean_s - likeness->recorded_mean_s) >
           MAX(OFF_S, OFF_SHARE * likeness->recorded_mean_s);
}

json_t *likeness_to_json(const struct likeness *likeness)
{
    if (likeness->jobs == 0)
        return json_null();
    return json_pack("{sf sf so sb}", "recorded_mean_wait_s", likeness->recorded_mean_s,
                     "replayed_mean_wait_s", likeness->replayed_mean_s, "ratio",
                     json_figure(likeness->replayed_mean_s / likeness->recorded_mean_s), "is_off",
                     likeness_is_off(likeness));
}

#include "replay/estimate_check.h"

#include "analysis/ranks.h"
#include "engine/explain.h"
#include "engine/view.h"

#include <math.h>

#define MOST_SAMPLES 4000

struct sample {
    bool waited;
    int64_t asked_s;
    int64_t estimated_s;
    int64_t start_s; /* TIME_NONE until it first starts */
};

struct estimate_check {
    int64_t stride; /* sample N is of job 1 + N * stride */
    int64_t count;  /* of those that have arrived */
    struct sample samples[MOST_SAMPLES];
};

struct estimate_check *estimate_check_new(int64_t job_count)
{
    struct estimate_check *check = g_new0(struct estimate_check, 1);
    check->stride = MAX(1, (job_count + MOST_SAMPLES - 1) / MOST_SAMPLES);
    return check;
}

void estimate_check_free(struct estimate_check *check)
{
    g_free(check);
}

void estimate_check_ask(struct estimate_check *check, struct engine *engine, int64_t last_job_id)
{
    for (int64_t job_id; (job_id = 1 + check->count * check->stride) <= last_job_id;
         check->count++) {
        struct job_view view;
        if (engine_view_job(engine, job_id, &view) && view.state == JOB_PENDING)
            check->samples[check->count] = (struct sample){
                true, engine_now_s(engine), engine_estimated_start_s(engine, job_id), TIME_NONE};
    }
}

void estimate_check_note_start(struct estimate_check *check, int64_t job_id, int64_t start_s)
{
    struct sample *sample = &check->samples[(job_id - 1) / check->stride];
    if ((job_id - 1) % check->stride == 0 && sample->waited && sample->start_s == TIME_NONE)
        sample->start_s = start_s;
}

json_t *estimate_check_to_json(const struct estimate_check *check)
{
    g_autofree double *errors_s = g_new(double, MOST_SAMPLES);
    g_autofree double *waits_s = g_new(double, MOST_SAMPLES);
    size_t count = 0;
    int64_t missing = 0;
    double late = 0;
    for (const struct sample *sample = check->samples; sample < check->samples + check->count;
         sample++) {
        if (!sample->waited || sample->start_s == TIME_NONE)
            continue;
        if (sample->estimated_s == TIME_NONE) {
            missing++;
            continue;
        }
        late += sample->start_s > sample->estimated_s;
        waits_s[count] = (double)(sample->start_s - sample->asked_s);
        errors_s[count++] = fabs((double)(sample->start_s - sample->estimated_s));
    }
    struct spread errors = spread_of(errors_s, count);
    json_t *json = json_object();
    json_put_count(json, "jobs", errors.count);
    json_put_count(json, "missing", missing);
    json_put_figure(json, "median_wait_s", spread_of(waits_s, count).median);
    json_put_figure(json, "median_error_s", errors.median);
    json_put_figure(json, "mean_error_s", errors.mean);
    json_put_figure(json, "p95_error_s", errors.p95);
    json_put_figure(json, "late_fraction", count ? late / (double)count : NAN);
    return json;
}

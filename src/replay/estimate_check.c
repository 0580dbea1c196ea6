#include "replay/estimate_check.h"

#include "analysis/start_score.h"
#include "engine/view.h"

#define MOST_SAMPLES 4000

struct estimate_check {
    int64_t stride; /* sample N is of job 1 + N * stride */
    /* Of those jobs that have arrived. The id is 0 unless the job waited, and had an estimate. */
    GArray *samples;
    int64_t missing;
    struct track_record *record;
};

struct estimate_check *estimate_check_new(int64_t job_count)
{
    struct estimate_check *check = g_new(struct estimate_check, 1);
    *check = (struct estimate_check){
        .stride = MAX(1, (job_count + MOST_SAMPLES - 1) / MOST_SAMPLES),
        .samples = g_array_new(false, false, sizeof(struct start_sample)),
        .record = track_record_new(),
    };
    return check;
}

void estimate_check_free(struct estimate_check *check)
{
    g_array_unref(check->samples);
    track_record_free(check->record);
    g_free(check);
}

static struct start_sample ask(struct estimate_check *check, struct engine *engine, int64_t job_id)
{
    struct start_sample sample = {.start_s = TIME_NONE};
    struct job_progress progress;
    if (estimated_start_of(engine, job_id, &sample.estimate)) {
        sample.job_id = job_id;
        sample.range = track_record_range(check->record, &sample.estimate);
        track_record_follow(check->record, engine, job_id);
    } else if (engine_job_progress(engine, job_id, &progress)) {
        check->missing += !engine_job_is_running(engine, job_id);
    }
    return sample;
}

void estimate_check_ask(struct estimate_check *check, struct engine *engine, int64_t last_job_id)
{
    for (int64_t job_id; (job_id = 1 + check->samples->len * check->stride) <= last_job_id;) {
        struct start_sample sample = ask(check, engine, job_id);
        g_array_append_val(check->samples, sample);
    }
}

void estimate_check_note_start(struct estimate_check *check, int64_t job_id, int64_t start_s)
{
    int64_t index = (job_id - 1) / check->stride;
    if (index >= check->samples->len)
        return;
    struct start_sample *sample = &g_array_index(check->samples, struct start_sample, index);
    if (sample->job_id == job_id && sample->start_s == TIME_NONE) {
        sample->start_s = start_s;
        track_record_settle(check->record, job_id, start_s);
    }
}

json_t *estimate_check_to_json(const struct estimate_check *check)
{
    json_t *json = start_score_to_json(check->samples);
    json_put_count(json, "missing", check->missing);
    return json;
}

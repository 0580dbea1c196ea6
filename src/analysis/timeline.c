/* What was in use, and jobs in the queue, each as its exact mean over equal steps of time. */
#include "analysis/parts.h"
#include "base/calendar.h"

#include <math.h>

#define STEPS_MAX 200

struct axis {
    int64_t first_s;
    int64_t last_s;
    int64_t origin_s; /* of the first step, which may lie before first_s */
    int64_t step_s;
    size_t count;
};

/* An amount over time. A span costs the same however many steps it covers. */
struct load {
    double partial[STEPS_MAX + 3]; /* amount times seconds */
    double rise[STEPS_MAX + 3];    /* of the amount that lasts through whole steps */
};

static void load_change(struct load *load, const struct axis *axis, int64_t time_s, double amount)
{
    int64_t offset_s = CLAMP(time_s, axis->first_s, axis->last_s) - axis->origin_s;
    size_t step = offset_s / axis->step_s;
    load->partial[step] += amount * (double)(axis->step_s - offset_s % axis->step_s);
    load->rise[step + 1] += amount;
}

static void load_add(struct load *load, const struct axis *axis, int64_t from_s, int64_t until_s,
                     double amount)
{
    if (from_s == TIME_NONE || until_s <= from_s || amount == 0)
        return;
    load_change(load, axis, from_s, amount);
    load_change(load, axis, until_s, -amount);
}

/* Puts the mean of each step under `key`, and returns the mean over all. */
static double put_means(json_t *out, const char *key, const struct load *load,
                        const struct axis *axis)
{
    json_t *means = json_array();
    double level = 0;
    double total = 0;
    for (size_t step = 0; step < axis->count; step++) {
        int64_t from_s = axis->origin_s + (int64_t)step * axis->step_s;
        int64_t length_s = MIN(from_s + axis->step_s, axis->last_s) - MAX(from_s, axis->first_s);
        level += load->rise[step];
        double area = level * (double)axis->step_s + load->partial[step];
        json_array_append_new(means, json_figure(ratio(area, (double)length_s)));
        total += area;
    }
    json_object_set_new(out, key, means);
    return total / (double)(axis->last_s - axis->first_s);
}

static void choose_steps(struct axis *axis, GTimeZone *zone)
{
    static const int64_t steps_s[] = {1,      10,         MINUTE_S, 5 * MINUTE_S, 15 * MINUTE_S,
                                      HOUR_S, 6 * HOUR_S, DAY_S,    7 * DAY_S};
    int64_t span_s = axis->last_s - axis->first_s;
    axis->step_s = 1;
    for (size_t i = 1; span_s > axis->step_s * STEPS_MAX; i++)
        axis->step_s = i < G_N_ELEMENTS(steps_s) ? steps_s[i] : 2 * axis->step_s;
    int64_t midnight_s = calendar_instant(calendar_day(axis->first_s, zone), 0, zone);
    axis->origin_s = axis->first_s - MAX(0, axis->first_s - midnight_s) % axis->step_s;
    axis->count = (axis->last_s - axis->origin_s + axis->step_s - 1) / axis->step_s;
}

/* When it stopped waiting. One that still waited when the file was written waits to the end. */
static int64_t left_queue_s(const struct row *row)
{
    if (row->ran)
        return row->start_s;
    return row->unfinished ? TIME_NEVER : row_last_s(row);
}

static json_t *describe_timeline(const struct job_frame *job_frame, struct axis *axis, json_t *out)
{
    choose_steps(axis, job_frame->setting.zone);
    struct load in_use[HELD_COUNT] = {0};
    struct load queue = {0};
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        if (!row->matches)
            continue;
        for (enum held held = 0; held < HELD_COUNT; held++)
            load_add(&in_use[held], axis, row_start_s(row), row_last_s(row),
                     row_amount(row, held) / held_keys[held].unit);
        load_add(&queue, axis, row->submit_s, left_queue_s(row), !row->ran_again);
    }
    json_t *timeline = json_object();
    json_put_count(timeline, "origin", axis->origin_s);
    json_put_count(timeline, "step_s", axis->step_s);
    const uint32_t needed[] = {FIELD_START, FIELD_MEMORY, FIELD_GPUS};
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (job_frame->fields & needed[held])
            json_put_figure(out, held_keys[held].mean_in_use,
                            put_means(timeline, held_keys[held].in_use, &in_use[held], axis));
    if (job_frame->fields & FIELD_SUBMIT)
        json_put_figure(out, "mean_queue_length",
                        put_means(timeline, "queue_length", &queue, axis));
    return timeline;
}

void add_timeline(const struct job_frame *job_frame, json_t *out)
{
    /* It is the whole input's time, so that one user's share is of the same as everyone's. */
    struct axis axis = {job_frame->covered.from_s, job_frame->covered.until_s};
    bool is_dated = axis.first_s <= axis.last_s;
    json_object_set_new(out, "first", json_seconds(is_dated ? axis.first_s : TIME_NONE));
    json_object_set_new(out, "last", json_seconds(is_dated ? axis.last_s : TIME_NONE));
    json_object_set_new(out, "earliest",
                        json_seconds(is_dated ? job_frame->extent.from_s : TIME_NONE));
    json_object_set_new(out, "latest",
                        json_seconds(is_dated ? job_frame->extent.until_s : TIME_NONE));
    for (enum held held = 0; held < HELD_COUNT; held++) {
        double capacity = job_frame->site.capacity[held] / held_keys[held].unit;
        json_put_figure(out, held_keys[held].capacity, capacity > 0 ? capacity : NAN);
    }
    if (axis.first_s < axis.last_s && job_frame->fields & FIELD_START)
        json_object_set_new(out, "timeline", describe_timeline(job_frame, &axis, out));
}

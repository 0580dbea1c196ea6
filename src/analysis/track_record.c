#include "analysis/track_record.h"

#include "engine/explain.h"
#include "engine/view.h"

#include <math.h>
#include <stdlib.h>

#define MOST_SETTLED 1000
#define MOST_OPEN 1000
#define FEWEST_TO_LEARN_FROM 10
#define NEIGHBOURS 60
/* Added to lengths before they are compared as ratios, which say little of very short ones. */
#define SHORT_S (5 * MINUTE_S)
/* A job that has waited longer has been passed over, and errs in its own way. */
#define NEWCOMER_S (10 * MINUTE_S)
#define LONGEST_LIMIT_S (30 * DAY_S)
/* How far one start inside or outside its range moves the share of neighbours that ranges span.
 * With more, the misses of one flood would stretch the next ranges to their wildest neighbour. */
#define LEARNING_RATE 0.005
#define LEAST_SPAN 0.5

enum {
    BY_WAIT,
    BY_CPUS,
    BY_LIMIT,
    BY_WAITED,
    DIMENSIONS
};

/* Logarithms, weighted so that distances add up. Halving or doubling a weight changes little. */
struct position {
    double along[DIMENSIONS];
};

struct settled {
    struct start_sample sample;
    struct position position;
};

struct track_record {
    GArray *settled;      /* struct settled, in the order of their starts */
    GArray *open;         /* struct start_sample */
    GHashTable *followed; /* the ids in `open` */
};

struct neighbour {
    double distance;
    const struct start_sample *sample;
};

bool estimate_has_range(const struct estimated_start *estimate)
{
    return estimate->start_s != TIME_NONE &&
           estimate->start_s - estimate->from_s < UNLIMITED_PLAN_S / 2;
}

bool estimated_start_of(struct engine *engine, int64_t job_id, struct estimated_start *estimate)
{
    struct job_view view;
    if (!engine_view_terms(engine, job_id, &view) || view.run)
        return false;
    int64_t start_s = engine_estimated_start_s(engine, job_id);
    int64_t soonest_s = engine_soonest_start_s(engine, job_id);
    int64_t waits_since_s = MAX(view.progress.submit_s, view.request.begin_s);
    *estimate = (struct estimated_start){MIN(soonest_s, start_s), start_s,
                                         MAX(engine_now_s(engine) - waits_since_s, 0),
                                         view.request.cpus, view.time_limit_s};
    return estimate_has_range(estimate);
}

struct track_record *track_record_new(void)
{
    struct track_record *record = g_new(struct track_record, 1);
    *record = (struct track_record){g_array_new(false, false, sizeof(struct settled)),
                                    g_array_new(false, false, sizeof(struct start_sample)),
                                    g_hash_table_new(NULL, NULL)};
    return record;
}

void track_record_free(struct track_record *record)
{
    if (!record)
        return;
    g_array_unref(record->settled);
    g_array_unref(record->open);
    g_hash_table_unref(record->followed);
    g_free(record);
}

static double padded_wait_s(const struct estimated_start *estimate, int64_t start_s)
{
    return (double)(MAX(start_s - estimate->from_s, 0) + SHORT_S);
}

static struct position position_of(const struct estimated_start *estimate)
{
    return (struct position){{
        [BY_WAIT] = log(padded_wait_s(estimate, estimate->start_s)),
        [BY_CPUS] = 0.7 * log((double)MAX(estimate->cpus, 1)),
        [BY_LIMIT] = 0.7 * log((double)(CLAMP(estimate->limit_s, 0, LONGEST_LIMIT_S) + SHORT_S)),
        [BY_WAITED] = 0.5 * log((double)(MAX(estimate->waited_s, 0) + NEWCOMER_S)),
    }};
}

/* The nearest first. Old samples count as farther, since a cluster's load comes and goes. */
static size_t find_neighbours(const GArray *settled, struct position position,
                              struct neighbour *nearest)
{
    size_t count = 0;
    for (guint age = 0; age < settled->len; age++) {
        const struct settled *past =
            &g_array_index(settled, struct settled, settled->len - 1 - age);
        double distance = 0.5 * log(age + 10);
        for (int i = 0; i < DIMENSIONS; i++)
            distance += fabs(position.along[i] - past->position.along[i]);
        if (count == NEIGHBOURS && distance >= nearest[count - 1].distance)
            continue;
        count += count < NEIGHBOURS;
        size_t place = count - 1;
        for (; place > 0 && nearest[place - 1].distance > distance; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = (struct neighbour){distance, &past->sample};
    }
    return count;
}

static bool is_of_newcomer(const struct estimated_start *estimate)
{
    return estimate->waited_s < NEWCOMER_S;
}

/* Each miss has widened the ranges four times as much as each hit has narrowed them, so misses
 * settle at one in five whatever the errors are like. This is adaptive conformal inference. */
static double span_for(const GArray *settled, const struct estimated_start *estimate)
{
    double span = RANGE_COVERAGE;
    for (guint i = 0; i < settled->len; i++) {
        const struct start_sample *past = &g_array_index(settled, struct settled, i).sample;
        if (!past->range.is_learnt || is_of_newcomer(&past->estimate) != is_of_newcomer(estimate))
            continue;
        span += LEARNING_RATE * (RANGE_COVERAGE - start_sample_is_covered(past));
        span = CLAMP(span, LEAST_SPAN, 1);
    }
    return span;
}

/* Were the estimated wait wrong by the same factor as that of `past`. */
static int64_t start_like_s(const struct estimated_start *estimate, const struct start_sample *past)
{
    double factor = padded_wait_s(&past->estimate, past->start_s) /
                    padded_wait_s(&past->estimate, past->estimate.start_s);
    double wait_s = factor * padded_wait_s(estimate, estimate->start_s) - SHORT_S;
    return estimate->from_s + llround(CLAMP(wait_s, 0, INT32_MAX));
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Returns its first start. Late starts lie far apart, so the middle stretch would be much wider. */
static size_t narrowest_stretch(const int64_t *starts_s, size_t count, size_t gaps)
{
    size_t best = 0;
    for (size_t first = 1; first + gaps < count; first++)
        if (starts_s[first + gaps] - starts_s[first] < starts_s[best + gaps] - starts_s[best])
            best = first;
    return best;
}

static struct start_range wide_guess(const struct estimated_start *estimate)
{
    int64_t wait_s = MAX(estimate->start_s - estimate->from_s, 0);
    return (struct start_range){estimate->from_s, estimate->from_s + wait_s,
                                estimate->from_s + 2 * wait_s + NEWCOMER_S};
}

struct start_range track_record_range(const struct track_record *record,
                                      const struct estimated_start *estimate)
{
    struct neighbour nearest[NEIGHBOURS];
    size_t count = find_neighbours(record->settled, position_of(estimate), nearest);
    if (count < FEWEST_TO_LEARN_FROM)
        return wide_guess(estimate);
    int64_t starts_s[NEIGHBOURS];
    for (size_t i = 0; i < count; i++)
        starts_s[i] = start_like_s(estimate, nearest[i].sample);
    qsort(starts_s, count, sizeof *starts_s, compare_times);
    /* The starts cut time into count + 1 gaps, each as likely as the next to hold this one. */
    size_t gaps = (size_t)lround(span_for(record->settled, estimate) * (double)(count + 1));
    gaps = MIN(gaps, count - 1);
    size_t first = narrowest_stretch(starts_s, count, gaps);
    return (struct start_range){starts_s[first], starts_s[count / 2], starts_s[first + gaps], true};
}

void track_record_restore(struct track_record *record, const struct start_sample *sample)
{
    if (sample->start_s == TIME_NONE) {
        g_array_append_val(record->open, *sample);
        g_hash_table_add(record->followed, GSIZE_TO_POINTER(sample->job_id));
        return;
    }
    if (record->settled->len == MOST_SETTLED)
        g_array_remove_index(record->settled, 0);
    struct settled settled = {*sample, position_of(&sample->estimate)};
    g_array_append_val(record->settled, settled);
}

static bool take_sample(struct track_record *record, struct engine *engine, int64_t job_id)
{
    struct start_sample sample = {job_id, .start_s = TIME_NONE};
    if (!estimated_start_of(engine, job_id, &sample.estimate))
        return false;
    sample.range = track_record_range(record, &sample.estimate);
    track_record_restore(record, &sample);
    return true;
}

const struct estimated_start *track_record_following(const struct track_record *record,
                                                     int64_t job_id)
{
    if (!g_hash_table_contains(record->followed, GSIZE_TO_POINTER(job_id)))
        return NULL;
    const struct start_sample *sample =
        &g_array_index(record->open, struct start_sample, record->open->len - 1);
    while (sample->job_id != job_id)
        sample--;
    return &sample->estimate;
}

/* Any job will do whose wait has doubled, so that one which waits for long cannot fill the record.
 */
static int64_t job_to_ask_again(const struct track_record *record, int64_t now_s)
{
    if (record->open->len == 0)
        return 0;
    guint any = (guint)((uint64_t)now_s % record->open->len);
    int64_t job_id = g_array_index(record->open, struct start_sample, any).job_id;
    const struct estimated_start *last = track_record_following(record, job_id);
    return now_s - last->from_s >= MAX(last->waited_s, NEWCOMER_S) ? job_id : 0;
}

int64_t track_record_follow(struct track_record *record, struct engine *engine, int64_t job_id)
{
    if (record->open->len >= MOST_OPEN)
        return 0;
    int64_t older_id = job_to_ask_again(record, engine_now_s(engine));
    take_sample(record, engine, job_id);
    return older_id && take_sample(record, engine, older_id) ? older_id : 0;
}

bool track_record_settle(struct track_record *record, int64_t job_id, int64_t start_s)
{
    if (!g_hash_table_remove(record->followed, GSIZE_TO_POINTER(job_id)))
        return false;
    guint kept = 0;
    for (guint i = 0; i < record->open->len; i++) {
        struct start_sample sample = g_array_index(record->open, struct start_sample, i);
        if (sample.job_id != job_id) {
            g_array_index(record->open, struct start_sample, kept++) = sample;
        } else if (start_s != TIME_NONE) {
            sample.start_s = start_s;
            track_record_restore(record, &sample);
        }
    }
    g_array_set_size(record->open, kept);
    return true;
}

GArray *track_record_samples(const struct track_record *record, int64_t job_id)
{
    GArray *samples = g_array_new(false, false, sizeof(struct start_sample));
    guint settled_count = record->settled->len;
    for (guint i = 0; i < settled_count + record->open->len; i++) {
        const struct start_sample *sample =
            i < settled_count
                ? &g_array_index(record->settled, struct settled, i).sample
                : &g_array_index(record->open, struct start_sample, i - settled_count);
        if (!job_id || sample->job_id == job_id)
            g_array_append_val(samples, *sample);
    }
    return samples;
}

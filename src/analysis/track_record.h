/* How past estimates of starts turned out, and the range that this gives to a new one. A replay and
 * the live scheduler keep one each. It only reads the engine, so it changes no schedule.
 * docs/users.md has the method. */
#pragma once

#include "engine/engine.h"

#define RANGE_COVERAGE 0.8

/* An estimate, and what its error depends on. */
struct estimated_start {
    int64_t from_s; /* when it was made, or the job's soonest start if that is later */
    int64_t start_s;
    int64_t waited_s; /* by then */
    int64_t cpus;
    int64_t limit_s;
};

/* A wait of half a year comes of a run with no limit, of which plans know nothing. */
bool estimate_has_range(const struct estimated_start *estimate);
/* False if the job does not wait, or has no estimate with a range. */
bool estimated_start_of(struct engine *engine, int64_t job_id, struct estimated_start *estimate);

struct start_range {
    int64_t earliest_s;
    int64_t likely_s;
    int64_t latest_s;
    bool is_learnt; /* else it is a wide guess around the estimate */
};

/* An estimate that is put to the test. */
struct start_sample {
    int64_t job_id;
    struct estimated_start estimate;
    struct start_range range; /* as it was given then */
    int64_t start_s;          /* TIME_NONE while the job waits */
};

static inline bool start_sample_is_covered(const struct start_sample *sample)
{
    return sample->start_s >= sample->range.earliest_s && sample->start_s <= sample->range.latest_s;
}

typedef struct track_record TrackRecord;

struct track_record *track_record_new(void);
void track_record_free(struct track_record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrackRecord, track_record_free)

struct start_range track_record_range(const struct track_record *record,
                                      const struct estimated_start *estimate);

/* Takes a sample of this job, and another of one that it has followed for a while, since people ask
 * about those too. Returns that one's id, or 0. A record that follows many jobs takes no more. */
int64_t track_record_follow(struct track_record *record, struct engine *engine, int64_t job_id);
/* The estimate last made for a job that it follows, or NULL. Borrowed until the next change. */
const struct estimated_start *track_record_following(const struct track_record *record,
                                                     int64_t job_id);
/* Stops following the job; false if it did not. With TIME_NONE, its samples are dropped. */
bool track_record_settle(struct track_record *record, int64_t job_id, int64_t start_s);

/* The struct start_sample of one job, or with 0 of all, the earliest settled first. Unref it. */
GArray *track_record_samples(const struct track_record *record, int64_t job_id);
/* Takes them back, in that order. */
void track_record_restore(struct track_record *record, const struct start_sample *sample);

/* One trip through a recorded schedule, which asks at each instant what stood in each waiting
 * job's way. Where nothing did, the job was held by something that the record does not name. */
#pragma once

#include "replay/calibration/past.h"

/* Real schedulers take about so long to notice that a job can start. */
#define SCHEDULER_LAG_S 60

/* Signs that a job was held. Each tells of a time until which it was. */
enum hold_sign {
    SIGN_ALONE,    /* it had room, and no other job lacked any */
    SIGN_UNBOOKED, /* it had room, and would have ended before any start that could be booked */
    SIGN_HOLE,     /* the room lasted for its whole time limit */
    SIGN_PASSED,   /* it was the oldest, and a later job took what it would have booked */
    /* These prove nothing. The room lasted for a part of its limit, or for any time at all. */
    SIGN_QUARTER,
    SIGN_SIXTEENTH,
    SIGN_GLIMPSE,
    SIGN_COUNT,
};

struct swept_job {
    struct wait_split split;
    int64_t held_until_s[SIGN_COUNT]; /* no earlier than it was eligible */
};

/* A part of one job's wait. */
struct spell {
    int64_t from_s;
    int64_t until_s;
    enum wait_cause cause;
    const struct limit *limit; /* or NULL */
    int64_t idle_cpus;         /* on the nodes that it could use, at the spell's start */
};

struct sweep_options {
    const int64_t *eligible_s; /* for each job, in place of its own; or NULL */
    GArray *spells;            /* filled for the job `followed`, if not NULL */
    size_t followed;
};

/* One for each of the past's jobs. Free with g_free. */
struct swept_job *sweep_run(const struct past *past, const struct sweep_options *options);

/* The latest time that any of the signs gives; `signs` has a bit for each. */
int64_t swept_held_until_s(const struct swept_job *job, unsigned signs);
/* The signs that hold under this policy's kind of backfill, whatever its order. */
unsigned sure_signs(const struct policy *policy);

/* The last moment at which the job surely had room and waited, if it is one of the next. */
int64_t swept_last_room_s(const struct past *past, const struct swept_job *job);
/* The jobs that have such a moment, in its order. Free with g_free. */
uint32_t *sweep_held_jobs(const struct past *past, const struct swept_job *swept, size_t *count);

/* What a pass remembers as it scans the queue: the turns to come, the bookings left, and the jobs
 * that wait ahead. The memory is reused from scan to scan. */
#pragma once

#include "engine/queue/priority.h"

enum round {
    ROUND_BY_PRIORITY,
    ROUND_SHORTEST_FIRST,
};

struct scan {
    struct min_heap turns[RANK_COUNT]; /* the next job of each fit group and opened class queue */
    struct min_heap shortest;          /* those left to `backfill: shortest_first` */
    const struct queue_heap *opened;   /* that the last turn came from, until its next has one */
    enum round opened_in;
    struct pointers over_soft_limit;
    bool soft_limits_lifted;
    bool is_over;           /* no job that is still to come could start */
    bool room_only_shrinks; /* no booking will move, and no job be evicted */

    int32_t *bookings;     /* by pool, then partition: those that are left */
    struct bitset *closed; /* partitions in which `backfill: none` lets nothing more start */
    struct bitset *barred; /* nodes that a waiting `next_to_run` job could use */
    struct bitset *wanted; /* nodes that any waiting job could use */
    struct bitset *scratch;
    bool has_barred;
    bool tracks_wanted; /* only `no_backfill` jobs ask */

    bool order_matters;           /* in another order some job might have started */
    bool unbooked_one_holds_back; /* and a later start may have blocked it since */
    bool kept_one_moved;          /* so jobs that came before it may now fit */
    bool must_restart; /* so that no later job starts before those have had another turn */

    /* For incremental.h. */
    bool may_resume;
    int64_t began_s;
    int64_t epoch;
    int64_t steady_until_s; /* up to then the jobs stay in their order */
    int64_t ledger_entry_count;
    const struct job *last_in_the_way;
    struct job *newcomers[16];
    size_t newcomer_count;

    /* Of the policy. */
    bool some_qos_forgoes_backfill;
    bool some_job_may_preempt;
};

struct scan *scan_new(const struct policy *policy);
void scan_free(struct scan *scan);

/* Clears the memory, and counts the bookings that were kept. */
void scan_begin(struct engine *engine);
/* For the steady key of a job that takes part. */
void scan_note_key(struct engine *engine, bool rises, int64_t until_s);

void scan_count_booking(struct engine *engine, const struct job *job);
/* For a kept booking that is given up. Where its pool was full, earlier jobs get another turn. */
void scan_return_booking(struct engine *engine, const struct job *job);

void scan_note_waiting(struct engine *engine, const struct job *job);
/* Whether the job could use any of these nodes. */
bool scan_could_use(struct engine *engine, const struct job *job, const struct bitset *nodes);

/* By partition. */
static inline int32_t *scan_bookings_left(const struct engine *engine, const struct job *job)
{
    return &engine->scan->bookings[(size_t)job->job_class->pool * engine->policy->partition_count];
}

static inline bool scan_has_booking_left(const struct engine *engine, const struct job *job)
{
    return scan_bookings_left(engine, job)[job->job_class->partition_index] > 0;
}

/* Whether a job that waits for resources would hold others back. */
static inline bool scan_heeds_waiting(const struct engine *engine, const struct job *job)
{
    return engine->policy->scheduling.backfill == BACKFILL_NONE || engine->scan->tracks_wanted ||
           job_has_flag(job, QOS_NEXT_TO_RUN);
}

static inline bool scan_is_closed_to(const struct engine *engine, const struct job *job)
{
    return bitset_has(engine->scan->closed, job->job_class->partition_index);
}

static inline const struct bitset *scan_barred_nodes(const struct engine *engine)
{
    return engine->scan->has_barred ? engine->scan->barred : NULL;
}

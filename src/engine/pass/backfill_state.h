/* What the turns so far leave to the rest of a scan: the bookings that are left, and the nodes from
 * which waiting jobs keep others.
 *
 * Invariants, which engine_check() asserts after a pass:
 * - Every booking starts in the future, and none before `first_booked_s`.
 * - The bookings that are left are the pools' sizes less the cost of those that have been made. */
#pragma once

#include "engine/queue/state.h"

struct backfill_state {
    int64_t round; /* a scan has one, and another for the jobs over a soft limit */
    bool soft_limits_lifted;

    int64_t *bookings;     /* by pool, then partition: what is left, in catch-up bookings */
    int64_t far_off_left;  /* of the bookings for far-off jobs, which all pools share */
    struct bitset *closed; /* partitions in which `backfill: none` lets nothing more start */
    struct bitset *barred; /* nodes that a waiting `next_to_run` job could use */
    struct bitset *wanted; /* nodes that any waiting job could use */
    struct bitset *scratch;
    bool has_barred;
    bool has_earmarks;
    bool tracks_wanted;             /* only `no_backfill` jobs ask, */
    bool some_qos_forgoes_backfill; /* and most policies have none */

    int64_t imposed_count; /* the planner's, when the kept bookings were last known to hold */
    int64_t first_booked_s;
    int64_t retry_s;      /* the earliest of the turns' */
    guint promised_count; /* so many of engine->booked have been noted as promises */

    int64_t give_way_count;  /* of the times that an overdue job has offered its slack */
    int64_t last_deadline_s; /* of the overdue jobs that gave way in this scan; or TIME_NONE */
    bool has_unsteady_passer;
};

struct backfill_state *backfill_state_new(const struct policy *policy);
void backfill_state_free(struct backfill_state *state);

/* Tells the planner's stocks which jobs now wait, and returns whether they are settled for them. */
bool backfill_stocks_suit(struct engine *engine);
/* Starts a scan, in which the bookings that were kept count first. */
void backfill_begin(struct engine *engine);
/* Starts its second round. */
void backfill_lift_soft_limits(struct engine *engine);

/* Whether reservations alone keep the job waiting for longer than `overdue_after`, under a policy
 * with catch-up bookings that are not kept. It holds for a whole scan. */
bool backfill_is_far_off(struct engine *engine, const struct job *job);
bool backfill_may_book(struct engine *engine, const struct job *job);
/* What the job's booking takes of its pool, in catch-up bookings. It holds for a whole scan. */
int32_t backfill_booking_cost(struct engine *engine, const struct job *job);
void backfill_count_booking(struct engine *engine, const struct job *job);
/* For a kept booking that is given up. Returns whether its pool was full in any partition. */
bool backfill_return_booking(struct engine *engine, const struct job *job, int32_t cost);

/* For a job that waits for resources, where backfill_heeds_waiting. */
void backfill_note_waiting(struct engine *engine, const struct job *job);
/* What the jobs that wait ahead of this one forbid it. */
enum blocker_kind backfill_held_back_by(struct engine *engine, const struct job *job);

/* Whether any job of this one's fit group could fit now with this estimate, whatever its time
 * limit. If not, none that is longer could. */
bool backfill_has_room_for(struct engine *engine, const struct job *job, int64_t estimate_s);

/* By partition. */
static inline int64_t *backfill_bookings_left(const struct engine *engine, const struct job *job)
{
    return &engine->backfill->bookings[(size_t)job->job_class->applicant->pool *
                                       engine->policy->partition_count];
}

static inline bool backfill_has_booking_left(const struct engine *engine, const struct job *job)
{
    return backfill_bookings_left(engine, job)[job->job_class->applicant->partition_index] > 0;
}

/* Whether a job that waits for resources would hold others back. */
static inline bool backfill_heeds_waiting(const struct engine *engine, const struct job *job)
{
    return engine->policy->scheduling.backfill == BACKFILL_NONE ||
           engine->backfill->tracks_wanted || job_has_flag(job, QOS_NEXT_TO_RUN);
}

static inline bool backfill_is_closed_to(const struct engine *engine, const struct job *job)
{
    return bitset_has(engine->backfill->closed, job->job_class->applicant->partition_index);
}

/* NULL if there are none. */
static inline const struct bitset *backfill_barred_nodes(const struct engine *engine)
{
    return engine->backfill->has_barred ? engine->backfill->barred : NULL;
}

/* Whether a like job has got nothing in this round. */
static inline bool backfill_is_stalled(const struct engine *engine,
                                       const struct job_class *job_class)
{
    return job_class->turns && job_class->turns->stalled_round == engine->backfill->round;
}

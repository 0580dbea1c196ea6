/* The engine's state, private to src/engine.
 *
 * Invariants, which engine_check() asserts:
 * - A job either runs or waits. It is in a class queue only while it is eligible, and has a booking
 *   only while it is in one.
 * - `running` and `booked` list exactly those jobs, each at the index that it knows. */
#pragma once

#include "base/pointers.h"
#include "engine/engine.h"
#include "engine/fairshare/fairshare.h"
#include "engine/queue/job_class.h"
#include "engine/queue/job_details.h"
#include "engine/queue/job_table.h"

/* A run under way. */
struct running_job {
    struct run run;
    struct allocation allocation;
    guint index;  /* in engine->running */
    int64_t pass; /* that started it; 0 for a job seen running */
    int64_t estimated_end_s;
    int64_t stopped_s; /* when it was told to stop; TIME_NONE if not, or not known */
    int64_t stop_by_s; /* TIME_NEVER unless it was */
};

enum booking_kind {
    BOOKING_FRESH,   /* made anew in each scan */
    BOOKING_KEPT,    /* under `keep_bookings` */
    BOOKING_EVICTOR, /* for what victims are leaving: kept, and in no pool */
};

struct job_array {
    int64_t id;
    int64_t unfinished;
    int64_t unstarted;
    int64_t running;
    struct dependency_past past;
    GArray *waiters;
};

#define MOST_NEWCOMERS 16

/* What a pass reads of every class queue's first job lies from `arrival` to `booking`. */
struct job {
    int64_t arrival; /* ends ties: job_arrival(id), unless it was sent to the back */
    struct job_progress progress;
    struct job_class *job_class;     /* NULL for an inadmissible job */
    struct class_queue *class_queue; /* NULL unless it is eligible */
    struct allocation *booking;

    int64_t id;
    struct job *next_in_bucket;
    const struct job_details *details; /* to change them, see job_own_details */
    struct running_job *running;       /* NULL while it waits */
    struct job *previous;              /* in its class queue */
    struct job *next;
    int64_t promised_s; /* the earliest start ever booked for its next run, or TIME_NEVER */
    struct job_array *array;
    guint booking_index; /* in engine->booked */
    guint line_place;
    int32_t known_runtime_s; /* these two, `no_requeue` and the name are of a plain job's request */
    int32_t array_index;
    enum booking_kind booking_kind : 2;
    bool was_evicted : 1;
    bool is_in_line : 1;
    bool is_first_in_line : 1;
    bool started_overdue : 1; /* its latest run, as the first in line */
    bool dependencies_met : 1;
    bool no_requeue : 1;
    bool has_name : 1;
    bool borrows_texts : 1; /* see job_borrow_details */
    char name[];
};

struct actions {
    struct action *items;
    guint count;
    guint capacity;
};

struct engine {
    struct policy *policy;
    struct bank *bank;
    int64_t now_s;
    int64_t wake_s;
    int64_t step_count;
    int64_t pass_step;  /* the last step that ran a pass */
    int64_t version;    /* rises with each step that could move an estimated start */
    int64_t pass_count; /* a pass counts again after it has confirmed starts */
    int64_t scan_count; /* a pass may go on with the scan of the last one */
    int64_t last_job_event_s;
    int64_t last_arrival;       /* of the unfinished jobs, */
    bool last_arrival_has_gone; /* unless that one has finished since */
    int64_t next_overdue_s;     /* of the jobs that have become first in line since a scan began */
    unsigned weighted_factors;
    bool has_overdraft_qos; /* some job class has had one */

    struct policy *added; /* holds the reservations that came as events */
    GPtrArray *reservation_rules;
    struct planner *planner;
    struct fairshare *fairshare;
    struct estimator *estimates;
    struct lines *lines; /* NULL unless only the first in line can be overdue */
    struct limits *limits;
    struct meter *meters; /* one for each reservation */
    struct backfill_state *backfill;
    struct candidates *candidates;

    struct job_table jobs;
    GHashTable *job_classes;
    GHashTable *applicants;
    struct pointers recent_job_classes; /* kept for jobs to come; the oldest makes way */
    int64_t job_classes_dropped;
    GHashTable *known_fit_groups;
    GHashTable *arrays;
    GHashTable *namesakes;
    bool follows_names;
    GStringChunk *run_names; /* of restored runs, whose policy may have gone */
    struct pointers class_queues;
    struct pointers fit_groups; /* those with class queues */
    struct pointers running;
    struct pointers booked;
    struct pointers spare_bookings; /* memory that each scan gives back and takes again */
    struct pointers booking_blocks; /* which hold those, and the jobs' bookings */
    int32_t evictor_count;
    /* Jobs leave the queue, their priorities change, or elastic caps move. */
    int64_t queue_change_count;
    /* Jobs that have become eligible and could have a turn. The count goes on past the room. */
    struct job *newcomers[MOST_NEWCOMERS];
    int64_t newcomer_count;
    struct min_heap expected_ends; /* the tie is the id; some entries are out of date */
    struct min_heap timers;        /* jobs to review; the tie is the id */
    GArray *reviews;

    /* What the current actions point to stays until the next step. */
    struct actions actions;
    struct pointers spent_blocks;
    struct pointers spent_entries;
    struct pointers spent_job_classes;
    struct engine *predecessor;

    struct handover *handover; /* NULL, or one that follows this engine; the driver owns it */
    bool forgoes_promises;
    bool keeps_estimates;
    struct start_estimates *start_estimates; /* NULL until they are asked for */
    void (*free_start_estimates)(struct start_estimates *estimates);
};

static inline struct job *engine_job(const struct engine *engine, int64_t job_id)
{
    return job_table_find(&engine->jobs, job_id);
}

static inline const struct demand *demand_of(const struct job *job)
{
    return &job->job_class->demand;
}

static inline const char *job_user(const struct job *job)
{
    return job->job_class ? job->job_class->applicant->who.user : job->details->request->user;
}

static inline bool job_has_flag(const struct job *job, unsigned qos_flag)
{
    return job->job_class->qos_flags & qos_flag;
}

static inline bool run_is_stopping(const struct job *job)
{
    return job->progress.stop_as != JOB_PENDING;
}

static inline bool job_is_evictor(const struct job *job)
{
    return job->booking && job->booking_kind == BOOKING_EVICTOR;
}

static inline bool may_preempt(const struct job *job)
{
    return job->job_class->may_preempt;
}

/* Whether its past may forbid it an eviction that a like job could make. */
static inline bool has_eviction_history(const struct job *job)
{
    return job->was_evicted || job->details->evicted_for_run > job->progress.run_count;
}

/* The eligible jobs, in class queues, and their bookings.
 *
 * A pass orders class queues, not jobs, and skips the rest of one once a job gets nothing.
 *
 * Invariants, which engine_check() asserts:
 * - A class queue is never empty, and holds jobs of one class that both arrived and became eligible
 *   in its order, so that none can outrank the one before it.
 * - A job whose booking outlasts the scan is alone in its class queue, where no other job can hide
 *   it.
 * - `evictor_count` counts the evictors' bookings. */
#pragma once

#include "engine/queue/state.h"

struct class_queue {
    struct job *first;
    struct job *last;
    struct queue_heap *order; /* of its fit group; NULL while it is loose */
    guint place;              /* in that, or among the loose */
    guint index;              /* in engine->class_queues */
    guint count;              /* of its jobs */
};

void queue_add(struct engine *engine, struct job *job);
/* Drops the job's booking too. Does nothing for a job that is not in the queue. */
void queue_remove(struct engine *engine, struct job *job);
/* Between scans, when the job class's priority or estimate has changed. So many change in
 * all. */
void queue_note_change(struct engine *engine, const struct job_class *job_class, guint class_count);

/* Takes over the allocation. */
void queue_book(struct engine *engine, struct job *job, const struct allocation *allocation,
                enum booking_kind kind);
/* Takes the booking off the timeline and hands it to the caller. */
struct allocation queue_lift_booking(struct engine *engine, struct job *job);
void queue_drop_booking(struct engine *engine, struct job *job);

struct amounts amounts_of_allocation(const struct engine *engine, const struct job *job,
                                     const struct allocation *allocation);

/* The eligible jobs, in class queues, and their bookings.
 *
 * A class queue holds jobs of one job class that both arrived and became eligible in the class
 * queue's order, so none can ever outrank the one before it. A pass orders class queues, not jobs,
 * and when a class queue's next job cannot start or book it skips the rest. */
#pragma once

#include "engine/queue/state.h"

struct class_queue {
    struct job *first;
    struct job *last;
    struct queue_heap *order; /* of its fit group; NULL while it is loose */
    guint place;              /* in that, or among the loose */
    guint index;              /* in engine->class_queues */
};

void queue_add(struct engine *engine, struct job *job);
/* Drops the job's booking too. Does nothing for a job that is not in the queue. */
void queue_remove(struct engine *engine, struct job *job);
/* Between passes, when the job class's priority or estimate has changed. */
void queue_note_change(const struct job_class *job_class);

/* Takes over the allocation. A booking that will outlast the pass puts its job in a class queue of
 * its own, where no other job's failure can hide it. */
void queue_book(struct engine *engine, struct job *job, const struct allocation *allocation);
/* Takes the booking off the timeline and hands it to the caller. */
struct allocation queue_lift_booking(struct engine *engine, struct job *job);
void queue_drop_booking(struct engine *engine, struct job *job);

static inline bool booking_is_kept(const struct engine *engine, const struct job *job)
{
    return job->evicting || engine->policy->scheduling.keep_bookings;
}

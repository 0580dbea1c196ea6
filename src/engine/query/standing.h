/* Where a job stands in the order of a pass, found without sorting the queue. */
#pragma once

#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

struct standing {
    enum rank rank;
    int64_t key;
    int64_t arrival;
};

/* Of an eligible job. */
struct standing standing_of(struct engine *engine, const struct job *job);
bool standing_is_before(struct standing a, struct standing b);
/* How many of the class queue's jobs go before that. They are its first ones. */
guint standing_count_ahead(struct engine *engine, const struct class_queue *queue,
                           struct standing standing);
/* Whether two jobs of one class queue differ in their arrival alone, as an array's tasks do. */
bool standing_is_like(const struct job *a, const struct job *b);

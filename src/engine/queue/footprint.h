/* Class queues whose jobs need the same resources in the same partition and QOS, whoever owns them
 * and however long they run. One failed fit can rule them all out, and their order among themselves
 * is kept from pass to pass, so a pass looks at footprints and opens few of their class queues. */
#pragma once

#include "engine/queue/queue_heap.h"
#include "engine/queue/state.h"

/* Time alone keeps the order within each of these, but not between them. */
enum course {
    COURSE_STILL,
    COURSE_RISING, /* with age */
    COURSE_COUNT,
};

struct footprint {
    int64_t references;
    struct job_request *request; /* the part that its jobs share */
    const struct audience *audience;
    double fixed_factors[FACTOR_COUNT]; /* of priority: QOS, partition and size */
    guint index;                        /* in engine->footprints, while it has class queues */

    guint class_queue_count;
    struct queue_heap orders[COURSE_COUNT];
    struct pointers
        loose;     /* the class queues in no order: new, opened by a pass, or with a kept booking */
    int64_t epoch; /* of the priorities behind the orders */

    /* What the present walk knows. */
    int64_t shortest_s; /* none of its jobs with a turn to come has a shorter estimate */
    int64_t too_long_s; /* with this estimate, or a longer one, none of them fits now */
};

GHashTable *footprint_table_new(void);
/* A new reference. */
struct footprint *footprint_of(struct engine *engine, const struct job_class *job_class);
void footprint_unref(struct engine *engine, struct footprint *footprint);

void footprint_add_class_queue(struct engine *engine, struct footprint *footprint,
                               struct class_queue *class_queue);
void footprint_remove_class_queue(struct engine *engine, struct footprint *footprint,
                                  struct class_queue *class_queue);
/* Takes the class queue out of its order, if it is in one, until the next sorting. */
void footprint_loosen(struct footprint *footprint, struct class_queue *class_queue);
/* The same for all its class queues. */
void footprint_forget_order(struct footprint *footprint);

/* For a footprint that has class queues. */
const struct job *footprint_any_job(const struct footprint *footprint);

/* Before a walk: puts the class queues in order, but for those with a kept booking. */
void footprint_sort(struct engine *engine, struct footprint *footprint, int64_t epoch);

static inline bool footprint_is_ruled_out(const struct footprint *footprint)
{
    return footprint->too_long_s <= footprint->shortest_s;
}

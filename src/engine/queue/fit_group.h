/* Class queues whose jobs need the same resources in the same partition and QOS, whoever owns them
 * and however long they run. One failed fit can rule them all out, and their order among themselves
 * is kept from pass to pass, so a pass looks at fit groups and opens few of their class queues. */
#pragma once

#include "engine/queue/priority.h"
#include "engine/queue/queue_heap.h"
#include "engine/queue/state.h"

/* Time alone keeps the order within each of these, but not between them. */
enum course {
    COURSE_AGEING,
    COURSE_AT_MAX_AGE,
    COURSE_COUNT,
};

/* What each scan reads of every one lies first. */
struct fit_group {
    struct queue_heap orders[COURSE_COUNT];
    /* The class queues in no order: new, opened by a pass, or with a kept booking. */
    struct pointers loose;
    struct epoch epoch; /* of the priorities behind the orders */

    /* What the present scan knows. */
    int64_t shortest_s; /* none of its jobs with a turn to come has a shorter estimate */
    int64_t too_long_s; /* with this estimate, or a longer one, none of them fits now */
    /* The same, as the search for jobs to pass an overdue one has found it. */
    int64_t unfit_s;
    int64_t unfit_forget_count; /* the planner's, which rises whenever room may have grown */

    guint class_queue_count;
    int32_t partition_index;
    enum rank rank;
    bool may_preempt;
    struct demand demand; /* it owns what its classes' demands point to */

    int64_t references;
    struct job_request *request; /* the fit_key of its jobs */
    const struct partition *partition;
    const struct qos *qos;
    const struct job_class *narrowed; /* its only one, where limits keep that off some nodes */
    const struct access_class *access_class;
    struct amounts amounts;             /* before placement */
    double width_cost;                  /* its part in urgency */
    double fixed_factors[FACTOR_COUNT]; /* of priority: QOS, partition and size */
    unsigned grains;                    /* in which its jobs could book from a stock, */
    int64_t split_until_s;              /* once this is TIME_NONE */
    guint index;                        /* in engine->fit_groups, while it has class queues */
};

GHashTable *fit_group_table_new(void);
/* Gives a new class its fit group, which takes over what its demand owns but for `least`. */
void fit_group_join(struct engine *engine, struct job_class *job_class,
                    const struct job_request *request, const struct amounts *amounts);
void fit_group_unref(struct engine *engine, struct fit_group *fit_group);

void fit_group_add_class_queue(struct engine *engine, struct fit_group *fit_group,
                               struct class_queue *class_queue);
void fit_group_remove_class_queue(struct engine *engine, struct fit_group *fit_group,
                                  struct class_queue *class_queue);
/* Takes the class queue out of its order, if it is in one, until the next sorting. */
void fit_group_loosen(struct fit_group *fit_group, struct class_queue *class_queue);
/* The same for all its class queues. */
void fit_group_forget_order(struct fit_group *fit_group);

/* For a fit group that has class queues. */
void fit_group_note_as_taker(struct engine *engine, struct fit_group *fit_group);

/* Before a scan: puts the class queues in order, but for those with a kept booking. */
void fit_group_sort(struct engine *engine, struct fit_group *fit_group, struct epoch epoch);

static inline bool fit_group_is_ruled_out(const struct fit_group *fit_group)
{
    return fit_group->too_long_s <= fit_group->shortest_s;
}

/* What every node has free, now and as planned. Neighbouring nodes of one kind with the same plan
 * form one segment, so the work grows with the number of jobs on the machine, not of nodes. */
#pragma once

#include "engine/cluster.h"
#include "engine/profile.h"

struct segment {
    int32_t first_node;
    int32_t node_count;
    int32_t kind;
    int32_t bookings;
    bool drained;
    struct profile profile; /* of each of its nodes */
};

/* One kind's nodes that are not drained. */
struct supply {
    int64_t nodes;
    int64_t idle_cpus;
    int64_t idle_gpus;
};

struct timeline {
    const struct cluster *cluster;
    struct segment *segments; /* indexed by first_node */
    struct bitset *firsts;    /* the first node of every segment */

    struct supply *supply; /* by kind */
    int64_t up_cpus;
    int64_t idle_cpus;

    /* Changes are numbered. This binary tree holds the last one under each branch: the root is 1,
     * and leaf_count + N is for the segment that begins, or began, at node N. */
    int64_t *changes;
    int32_t leaf_count;
};

struct timeline *timeline_new(const struct cluster *cluster);
void timeline_free(struct timeline *timeline);

/* Takes (sign -1) or gives back (+1) a placement over [from_s, until_s). A running job's span
 * begins at TIME_NONE; any other is a booking. */
void timeline_add(struct timeline *timeline, const struct placement *placement, int64_t from_s,
                  int64_t until_s, int sign);
void timeline_drain(struct timeline *timeline, int32_t node, bool drained);

const struct segment *timeline_segment_of(const struct timeline *timeline, int32_t node);
/* When the last running or booked job ends; TIME_NONE if there is none. */
int64_t timeline_last_end_s(const struct timeline *timeline);

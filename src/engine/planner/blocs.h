/* The nodes, sorted into blocs. Nodes of one kind with the same plan form one bloc wherever they
 * lie, so the work grows with the number of jobs on the machine, not of nodes or of gaps. */
#pragma once

#include "engine/planner/cluster.h"
#include "engine/planner/profile.h"

struct bloc {
    int32_t kind;
    int32_t bookings;
    bool drained;
    struct profile profile; /* of each of its nodes */

    int32_t node_count; /* 0 in a slot that is not in use */
    int32_t *firsts;    /* of its segments, in order */
    int32_t segment_count;
    int32_t segment_capacity;

    struct bloc *next; /* in its bucket, or among the unused */
    int32_t marked_count;
    struct bloc *heir; /* takes over the marked nodes */
};

/* Neighbouring nodes of one bloc. */
struct segment {
    struct bloc *bloc;
    int32_t node_count;
};

struct blocs {
    struct segment *segments; /* by first node */
    struct bitset *firsts;    /* the first node of every segment */

    struct bloc *slots;
    int32_t slot_count; /* none after these has been used */
    struct bloc *unused;
    struct bloc **buckets; /* by plan, to find a bloc's twin */

    struct bloc **isolated;
    int32_t isolated_count;

    /* Changes are numbered. This binary tree holds the last one under each branch: leaf_count + N
     * is for slot N, and all the slots that have been used lie under `root`. */
    int64_t *changes;
    int64_t change; /* the one under way */
    int32_t leaf_count;
    int32_t root;
};

struct blocs blocs_new(const struct cluster *cluster);
void blocs_release(struct blocs *blocs);

struct bloc *blocs_find(const struct blocs *blocs, int32_t node);
/* How many of its nodes are in the set; NULL stands for all nodes. */
int32_t blocs_count_among(const struct blocs *blocs, const struct bloc *bloc,
                          const struct bitset *nodes);

/* Divides blocs until `isolated` lists those that hold just the nodes of these shares. The caller
 * changes their plans, and then calls blocs_settle to join those that have become alike. */
void blocs_isolate(struct blocs *blocs, const struct node_share *shares, int32_t count);
void blocs_settle(struct blocs *blocs);

#define blocs_foreach(each, blocs)                                                                 \
    for (const struct bloc *(each) = (blocs)->slots;                                               \
         (each) < (blocs)->slots + (blocs)->slot_count; (each)++)                                  \
        if ((each)->node_count > 0)

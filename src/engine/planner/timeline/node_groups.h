/* The nodes, sorted into node groups. Nodes of one node type with the same plan form one node group
 * wherever they lie, so the work grows with the number of jobs on the machine, not of nodes or of
 * gaps. */
#pragma once

#include "engine/planner/timeline/cluster.h"
#include "engine/planner/timeline/profile.h"

struct node_group {
    int32_t node_type;
    int32_t bookings;
    bool drained;
    struct profile profile; /* of each of its nodes */

    int32_t node_count; /* 0 in a slot that is not in use */
    int32_t *firsts;    /* of its segments, in order */
    int32_t segment_count;
    int32_t segment_capacity;

    struct node_group *next; /* in its bucket, or among the unused */
    int32_t marked_count;
    struct node_group *heir; /* takes over the marked nodes */
};

/* Neighbouring nodes of one node group. */
struct segment {
    struct node_group *node_group;
    int32_t node_count;
};

/* Changes are numbered, and the slots that have had any are listed from the latest back. The
 * list ends in an entry after the last slot, whose number stays 0. */
struct slot_change {
    int64_t number;
    int32_t earlier;
    int32_t later;
};

struct node_groups {
    struct segment *segments; /* by first node */
    struct bitset *firsts;    /* the first node of every segment */

    struct node_group *slots;
    int32_t slot_count; /* none after these has been used */
    struct node_group *unused;
    struct node_group **buckets; /* by plan, to find a node group's twin */

    struct node_group **isolated;
    int32_t isolated_count;

    struct slot_change *changes; /* by slot */
    int32_t last_changed;        /* the slot at the head of their list */
    int64_t change;              /* the number of the one under way */
    int32_t most_slots;          /* the most slots: a power of two, like `slot_count` */
};

struct node_groups node_groups_new(const struct cluster *cluster);
void node_groups_release(struct node_groups *node_groups);

struct node_group *node_groups_find(const struct node_groups *node_groups, int32_t node);
/* How many of its nodes are in the set; NULL stands for all nodes. */
int32_t node_groups_count_among(const struct node_groups *node_groups,
                                const struct node_group *node_group, const struct bitset *nodes);

/* Divides node groups until `isolated` lists those that hold just the nodes of these shares. The
 * caller changes their plans, and then calls node_groups_settle to join those that have become
 * alike. */
void node_groups_isolate(struct node_groups *node_groups, const struct node_share *shares,
                         int32_t count);
void node_groups_settle(struct node_groups *node_groups);

#define node_groups_foreach(each, node_groups)                                                     \
    for (const struct node_group *(each) = (node_groups)->slots;                                   \
         (each) < (node_groups)->slots + (node_groups)->slot_count; (each)++)                      \
        if ((each)->node_count > 0)

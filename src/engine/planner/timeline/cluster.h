/* The policy's nodes, sorted into node types. Nodes of one node type have the same hardware and lie
 * in the same partitions and reservations, so that most questions are asked of node types, not of
 * nodes. */
#pragma once

#include "model/shards.h"

#define PACKING_RANKS (INT64_C(1) << 40)

struct node_type {
    const struct hardware *hardware;
    struct resources total;
    struct berths berths;
    int32_t node_count;
    struct bitset *nodes;
    int32_t island; /* the first of the node types that partitions link with it */
    /* In the packing order: where nodes of its weight begin, and how much later a wholly idle one
     * comes than a full one. A node with a booking comes after all others of its weight. */
    int64_t first_rank;
    int64_t idle_ranks;
};

struct cluster {
    const struct policy *policy;
    int64_t cpus;
    struct node_type *node_types;
    int32_t node_type_count;
    int32_t *node_type_of_node;
    struct bitset **partition_node_types; /* empty for a routing partition */
    struct bitset **partition_neighbours; /* the partitions with which each shares a node */
    int32_t *partition_islands;           /* -1 for one that has no nodes */
};

/* `reservations` holds every struct reservation in force. Both arguments must outlive the result.
 */
struct cluster *cluster_new(const struct policy *policy, const GPtrArray *reservations);
void cluster_free(struct cluster *cluster);

/* The node types of the nodes in a host list (NULL: all), leaving out names that the policy lacks.
 * Free with g_free. */
struct bitset *cluster_node_types_named(const struct cluster *cluster, const char *list);

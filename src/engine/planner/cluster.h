/* The policy's nodes, sorted into kinds. Nodes of one kind have the same hardware and lie in the
 * same partitions and reservations, so that most questions are asked of kinds, not of nodes. */
#pragma once

#include "model/run.h"

struct kind {
    const struct hardware *hardware;
    struct resources total;
    int32_t node_count;
    struct bitset *nodes;
};

struct cluster {
    const struct policy *policy;
    int64_t cpus;
    struct kind *kinds;
    int32_t kind_count;
    int32_t *kind_of_node;
    struct bitset **partition_kinds;      /* empty for a routing partition */
    struct bitset **partition_neighbours; /* the partitions with which each shares a node */
};

/* `reservations` holds every struct reservation in force. Both arguments must outlive the result.
 */
struct cluster *cluster_new(const struct policy *policy, const GPtrArray *reservations);
void cluster_free(struct cluster *cluster);

/* The kinds of the nodes in a host list (NULL: all), leaving out names that the policy lacks. Free
 * with g_free. */
struct bitset *cluster_kinds_named(const struct cluster *cluster, const char *list);

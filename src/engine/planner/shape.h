/* The hardware that a job needs, cut into equal chunks. A chunk never spans nodes. A job with a
 * node count has one chunk for each node; any other has one for each GPU, or else for each CPU.
 * Each node that it uses must also give `each_node`, however many chunks it holds. */
#pragma once

#include "engine/planner/timeline/cluster.h"
#include "engine/planner/timeline/profile.h"
#include "model/job.h"

struct shape {
    int32_t cpus;
    int32_t gpus;
    int32_t chunks;
    int32_t spared; /* a type that it takes last, where it may take others; 0 if none */
    uint8_t shards; /* of one card on each node, of the type `gpu_resource`; `gpus` is then 0 */
    bool chunk_per_node;
    bool cpu_per_core;
    bool exclusive;
    enum memory_basis memory_basis;
    int32_t gpu_resource; /* the row of `gpu` or of one of its types */
    int64_t memory_mib;   /* under MEMORY_DEFAULT: for each CPU, or 0 for the CPUs' share */
    struct resource_use *each_node; /* besides `gpus`, and never from the same slots; owned */
    struct bitset *node_types;      /* that can hold a chunk; owned */
    struct bitset *nodes;           /* NULL, or the only nodes that may be used; owned */
};

struct shape shape_copy(const struct shape *shape);
void shape_release(struct shape *shape);

/* How many chunks fit in what one node has free. */
int32_t shape_capacity(const struct shape *shape, const struct node_type *node_type,
                       const struct resources *free);
/* The same, if a job that takes whole nodes could do without what it has not asked for. */
int32_t shape_capacity_for_needs(const struct shape *shape, const struct node_type *node_type,
                                 const struct resources *free);
/* Enough for any `chunks` of the job's chunks on one node. */
struct need shape_need(const struct shape *shape, const struct node_type *node_type,
                       int32_t chunks);
/* What one node gives for `chunks` chunks, after `placed` have gone to other nodes. */
struct resources shape_share(const struct shape *shape, const struct node_type *node_type,
                             const struct resources *free, int32_t placed, int32_t chunks);
/* The cores and memory of that, for a job that does not take whole nodes. */
struct resources shape_block(const struct shape *shape, const struct node_type *node_type,
                             int32_t placed, int32_t chunks);

/* Whether it needs just some cores and memory, which may all be on one node. What shape_need gives
 * for all its chunks is then exactly enough. */
static inline bool shape_is_plain_block(const struct shape *shape)
{
    return shape->cpus > 0 && shape->gpus == 0 && shape->shards == 0 && !shape->each_node &&
           !shape->exclusive && (!shape->chunk_per_node || shape->chunks == 1);
}

/* Whether a share is the same whatever `placed` is. */
bool shape_is_even(const struct shape *shape);
/* How many nodes in a row can then take that same share. */
int32_t shape_nodes_alike(const struct shape *shape, int32_t placed, int32_t chunks);

/* Whether `larger` fits nowhere that `shape` does not. False when in doubt. */
bool shape_is_within(const struct shape *shape, const struct shape *larger);

int32_t shape_nodes_of_node_type(const struct shape *shape, const struct node_type *node_type);
/* Adds the nodes that the job could use to `nodes`. */
void shape_add_nodes(const struct shape *shape, const struct cluster *cluster,
                     struct bitset *nodes);
/* Whether it could use any node of this placement. */
bool shape_could_use(const struct shape *shape, const struct cluster *cluster,
                     const struct placement *placement);

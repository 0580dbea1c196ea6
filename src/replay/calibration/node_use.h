/* What a history's jobs held of each node that they name, and the hardware that this suggests. */
#pragma once

#include "replay/workload.h"

struct peak {
    double now;
    double most;
};

/* Nodes whose names differ only in their digits, and which are likely to be alike. */
struct node_family {
    GPtrArray *nodes;
    struct peak cpus;
};

struct node_use {
    char *name;
    struct node_family *family;
    struct bitset *partitions;
    GString *features; /* `a,b` */
    const char *gpu_type;
    bool has_several_gpu_types;

    /* A record does not say how a job was divided. These take it to be evenly. */
    struct peak even_cpus;
    struct peak even_memory_mib;
    struct peak even_gpus;
    struct peak sure_cpus; /* a job on several nodes counts as one */
    int32_t widest_cpus;   /* of one job's even share */
    double cpu_s;
    int64_t busy_s;
    int64_t counted_s;
    bool lacks_memory; /* some job did not say what it held */

    /* Set by node_uses_size. */
    int32_t cores;
    int32_t memory_mib;
    int32_t gpus;
};

/* Whether nearly all of its runs do. A replay's flat pool, which it calls `pool`, is no node. */
bool workload_names_nodes(const struct workload *workload);

/* struct node_use, by name; none unless the workload names nodes. `partitions` are struct
 * found_name. */
GPtrArray *node_uses_of(const struct workload *workload, const GArray *partitions);
void node_uses_size(const GPtrArray *nodes);

struct recorded_change {
    const struct workload_job *job;
    int64_t time_s;
    int sign; /* +1 for a start */
};

/* The recorded starts and ends in order of time, ends first, as numbers. Free with g_free. */
uint32_t *recorded_changes(const struct workload *workload, size_t *count);
struct recorded_change recorded_change(const struct workload *workload, uint32_t number);

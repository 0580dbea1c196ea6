#include "engine/admission/billing.h"

#include "base/size.h"

struct rates billing_rates(const struct partition *partition, const struct hardware *hardware)
{
    if (!partition->rates_from_cost)
        return partition->rates;
    struct rates rates = {.cpu = hardware->cost / hardware_cpus(hardware)};
    if (hardware->memory_mib > 0)
        rates.memory_gib = hardware->cost * MIB_PER_GIB / hardware->memory_mib;
    if (hardware_gpus(hardware) > 0)
        rates.gpu = hardware->cost / hardware_gpus(hardware);
    return rates;
}

static void add_nodes(struct bill *bill, const struct partition *partition,
                      const struct hardware *hardware, int64_t nodes, const struct resources *each)
{
    struct rates rates = billing_rates(partition, hardware);
    int64_t cpus = nodes * each->cores * hardware->threads_per_core;
    int64_t memory_mib = nodes * each->memory_mib;
    int64_t gpus = nodes * resources_count(each);
    bill->amounts.nodes += nodes;
    bill->amounts.cpus += cpus;
    bill->amounts.memory_mib += memory_mib;
    bill->amounts.gpus += gpus;
    bill->parts.cpu += rates.cpu * (double)cpus;
    bill->parts.memory_gib += rates.memory_gib * (double)memory_mib / MIB_PER_GIB;
    bill->parts.gpu += rates.gpu * (double)gpus;
}

static void total_up(struct bill *bill, const struct policy *policy, const struct shape *shape)
{
    struct rates *admitted = &bill->parts;
    /* Each node's part of a memory total is rounded up, which the job does not pay for. */
    if (shape->memory_basis == MEMORY_TOTAL && !shape->exclusive &&
        bill->amounts.memory_mib > shape->memory_mib) {
        admitted->memory_gib *= (double)shape->memory_mib / (double)bill->amounts.memory_mib;
        bill->amounts.memory_mib = shape->memory_mib;
    }
    bill->amounts.billing = policy->billing.by_largest
                                ? MAX(MAX(admitted->cpu, admitted->memory_gib), admitted->gpu)
                                : admitted->cpu + admitted->memory_gib + admitted->gpu;
}

struct bill billing_of_placement(const struct policy *policy, const struct partition *partition,
                                 const struct shape *shape, const struct placement *placement)
{
    struct bill bill = {0};
    if (shape->cpus == 0)
        return bill;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        add_nodes(&bill, partition, policy->nodes[share->first_node].hardware, share->node_count,
                  &share->each);
    }
    total_up(&bill, policy, shape);
    return bill;
}

/* Puts chunks on at most `most_nodes` empty nodes of a node type, and returns the new count placed.
 */
static int32_t fill_node_type(struct bill *bill, const struct partition *partition,
                              const struct shape *shape, const struct node_type *node_type,
                              int32_t placed, int32_t most_nodes)
{
    int32_t capacity = shape_capacity(shape, node_type, &node_type->total);
    while (placed < shape->chunks && most_nodes > 0) {
        int32_t chunks = MIN(capacity, shape->chunks - placed);
        int32_t nodes = shape_nodes_alike(shape, placed, chunks);
        nodes = MIN(nodes, most_nodes);
        struct resources each = shape_share(shape, node_type, &node_type->total, placed, chunks);
        add_nodes(bill, partition, node_type->hardware, nodes, &each);
        placed += nodes * chunks;
        most_nodes -= nodes;
    }
    return placed;
}

struct candidate {
    const struct node_type *node_type;
    struct bill alone; /* if it had as many nodes as the job needs */
};

/* More of an amount is worse, but for nodes the job is given the benefit of the doubt. */
static int compare_candidates(const void *left, const void *right, void *measure_pointer)
{
    enum measure measure = *(enum measure *)measure_pointer;
    double a = measure_of(measure, &((const struct candidate *)left)->alone.amounts, 0);
    double b = measure_of(measure, &((const struct candidate *)right)->alone.amounts, 0);
    return measure == MEASURE_NODES ? (a > b) - (a < b) : (a < b) - (a > b);
}

/* Fills the node types in the order of one measure, which it leaves them in. */
static struct bill worst_by(enum measure measure, GArray *candidates, const struct policy *policy,
                            const struct partition *partition, const struct shape *shape)
{
    struct bill bill = {0};
    int32_t placed = 0;
    g_array_sort_with_data(candidates, compare_candidates, &measure);
    for (guint i = 0; i < candidates->len; i++) {
        const struct node_type *node_type =
            g_array_index(candidates, struct candidate, i).node_type;
        placed = fill_node_type(&bill, partition, shape, node_type, placed,
                                shape_nodes_of_node_type(shape, node_type));
    }
    total_up(&bill, policy, shape);
    return bill;
}

static struct candidate candidate_for(const struct cluster *cluster,
                                      const struct partition *partition, const struct shape *shape,
                                      int32_t node_type)
{
    struct candidate candidate = {&cluster->node_types[node_type]};
    fill_node_type(&candidate.alone, partition, shape, candidate.node_type, 0, INT32_MAX);
    total_up(&candidate.alone, cluster->policy, shape);
    return candidate;
}

struct bill billing_before_placement(const struct cluster *cluster,
                                     const struct partition *partition, const struct shape *shape,
                                     struct rates *rates)
{
    const struct policy *policy = cluster->policy;
    int32_t first = bitset_next(shape->node_types, 0);
    *rates = billing_rates(partition, cluster->node_types[first].hardware);
    if (shape->cpus == 0)
        return (struct bill){0};
    if (bitset_next(shape->node_types, first + 1) < 0)
        return candidate_for(cluster, partition, shape, first).alone;

    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    bitset_foreach (node_type, shape->node_types) {
        struct candidate candidate = candidate_for(cluster, partition, shape, node_type);
        g_array_append_val(candidates, candidate);
    }
    struct bill bill = worst_by(MEASURE_BILLING, candidates, policy, partition, shape);
    *rates = billing_rates(partition,
                           g_array_index(candidates, struct candidate, 0).node_type->hardware);
    struct amounts *amounts = &bill.amounts;
    amounts->cpus = worst_by(MEASURE_CPUS, candidates, policy, partition, shape).amounts.cpus;
    amounts->gpus = worst_by(MEASURE_GPUS, candidates, policy, partition, shape).amounts.gpus;
    amounts->memory_mib =
        worst_by(MEASURE_MEMORY, candidates, policy, partition, shape).amounts.memory_mib;
    amounts->nodes = worst_by(MEASURE_NODES, candidates, policy, partition, shape).amounts.nodes;
    return bill;
}

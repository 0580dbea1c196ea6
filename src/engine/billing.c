#include "engine/billing.h"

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
    int64_t gpus = nodes * resources_gpus(each);
    bill->amounts.nodes += nodes;
    bill->amounts.cpus += cpus;
    bill->amounts.memory_mib += memory_mib;
    bill->amounts.gpus += gpus;
    bill->terms.cpu += rates.cpu * (double)cpus;
    bill->terms.memory_gib += rates.memory_gib * (double)memory_mib / MIB_PER_GIB;
    bill->terms.gpu += rates.gpu * (double)gpus;
}

static void total_up(struct bill *bill, const struct policy *policy, const struct shape *shape)
{
    struct rates *terms = &bill->terms;
    /* Each node's part of a memory total is rounded up, which the job does not pay for. */
    if (shape->memory_basis == MEMORY_TOTAL && !shape->exclusive &&
        bill->amounts.memory_mib > shape->memory_mib) {
        terms->memory_gib *= (double)shape->memory_mib / (double)bill->amounts.memory_mib;
        bill->amounts.memory_mib = shape->memory_mib;
    }
    bill->amounts.billing = policy->billing.by_largest
                                ? MAX(MAX(terms->cpu, terms->memory_gib), terms->gpu)
                                : terms->cpu + terms->memory_gib + terms->gpu;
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

/* As if there were as many empty nodes of this kind as the job needs. */
static struct bill bill_on_kind(const struct policy *policy, const struct partition *partition,
                                const struct shape *shape, const struct kind *kind)
{
    struct bill bill = {0};
    int32_t capacity = shape_capacity(shape, kind, &kind->total);
    for (int32_t placed = 0; placed < shape->chunks;) {
        int32_t chunks = MIN(capacity, shape->chunks - placed);
        int32_t nodes = shape_nodes_alike(shape, placed, chunks);
        struct resources each = shape_share(shape, kind, &kind->total, placed, chunks);
        add_nodes(&bill, partition, kind->hardware, nodes, &each);
        placed += nodes * chunks;
    }
    total_up(&bill, policy, shape);
    return bill;
}

struct bill billing_before_placement(const struct cluster *cluster,
                                     const struct partition *partition, const struct shape *shape,
                                     struct rates *rates)
{
    struct bill most = {0};
    *rates = partition->rates;
    if (shape->cpus == 0)
        return most;
    bitset_foreach (index, shape->kinds) {
        const struct kind *kind = &cluster->kinds[index];
        struct bill bill = bill_on_kind(cluster->policy, partition, shape, kind);
        bool first = most.amounts.nodes == 0;
        if (first || bill.amounts.billing > most.amounts.billing) {
            most.amounts.billing = bill.amounts.billing;
            most.terms = bill.terms;
            *rates = billing_rates(partition, kind->hardware);
        }
        most.amounts.cpus = MAX(most.amounts.cpus, bill.amounts.cpus);
        most.amounts.memory_mib = MAX(most.amounts.memory_mib, bill.amounts.memory_mib);
        most.amounts.gpus = MAX(most.amounts.gpus, bill.amounts.gpus);
        if (first || bill.amounts.nodes < most.amounts.nodes)
            most.amounts.nodes = bill.amounts.nodes;
    }
    return most;
}

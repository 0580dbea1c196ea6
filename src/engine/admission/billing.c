#include "engine/admission/billing.h"

#include "base/size.h"

struct rates billing_rates(const struct partition *partition, const struct hardware *hardware)
{
    return partition->rates_from_cost ? hardware_cost_rates(hardware) : partition->rates;
}

/* The job whose bill is being drawn up. */
struct billed {
    const struct policy *policy;
    const struct partition *partition;
    const struct demand *demand;
    bool is_itemized; /* the caller wants the items */
};

static double rate_of(const struct partition *partition, const struct resource_type *type,
                      double gpu_rate)
{
    double rate = type->family == RESOURCE_GPU ? gpu_rate : 0;
    for (int32_t i = 0; i < partition->resource_rate_count; i++) {
        const struct resource_rate *given = &partition->resource_rates[i];
        if (given->resource == type->index)
            return given->rate;
        if (given->resource == type->family)
            rate = given->rate;
    }
    return rate;
}

static void add_item(struct bill *bill, const struct billed *job, struct bill_item more,
                     double gpu_rate)
{
    const struct resource_type *type = more.type;
    if (more.count == 0 && more.shards == 0)
        return;
    guint at = 0;
    while (at < bill->items->len && g_array_index(bill->items, struct bill_item, at).type != type)
        at++;
    g_array_set_size(bill->items, MAX(bill->items->len, at + 1));
    struct bill_item *item = &g_array_index(bill->items, struct bill_item, at);
    item->type = type;
    item->count += more.count;
    item->shards += more.shards;
    item->part += rate_of(job->partition, type, gpu_rate) *
                  gpus_with_shards(more.count, more.shards) / (type->is_size ? MIB_PER_GIB : 1);
}

/* Most partitions have no rate for a resource type, and their bills need no items. */
static struct bill bill_new(const struct billed *job)
{
    struct bill bill = {0};
    if (!job->is_itemized && job->partition->resource_rate_count == 0)
        return bill;
    bill.items = g_array_new(FALSE, TRUE, sizeof(struct bill_item));
    for (int32_t i = 0; i < job->demand->license_count; i++) {
        const struct license_use *use = &job->demand->licenses[i];
        add_item(&bill, job, (struct bill_item){&job->policy->licenses[use->license], use->count},
                 0);
    }
    return bill;
}

static void add_node_items(struct bill *bill, const struct billed *job,
                           const struct hardware *hardware, int64_t nodes,
                           const struct resources *each)
{
    double gpu_rate = billing_rates(job->partition, hardware).gpu;
    const struct resource_type *types = job->policy->resource_types;
    struct berths berths = job->demand->shape.shards ? berths_of(hardware) : NO_BERTHS;
    for (int slot = 0; slot < berths.first; slot++)
        add_item(
            bill, job,
            (struct bill_item){&types[hardware->slots[slot].resource], nodes * each->counts[slot]},
            gpu_rate);
    berths_foreach (berth, &berths)
        add_item(bill, job,
                 (struct bill_item){&types[hardware->slots[berths.gpu_slots[berth]].resource],
                                    .shards = nodes * each->counts[berth]},
                 gpu_rate);
}

static void add_nodes(struct bill *bill, const struct billed *job, const struct hardware *hardware,
                      int64_t nodes, const struct resources *each)
{
    struct rates rates = billing_rates(job->partition, hardware);
    int64_t cpus = nodes * each->cores * hardware->threads_per_core;
    int64_t memory_mib = nodes * each->memory_mib;
    int64_t gpus = nodes * hardware_count_in(hardware, RESOURCE_GPU, each);
    int64_t shards =
        job->demand->shape.shards ? nodes * shards_in(hardware, RESOURCE_GPU, each) : 0;
    bill->amounts.nodes += nodes;
    bill->amounts.cpus += cpus;
    bill->amounts.memory_mib += memory_mib;
    bill->amounts.gpus += gpus;
    bill->amounts.shards += shards;
    bill->parts.cpu += rates.cpu * (double)cpus;
    bill->parts.memory_gib += rates.memory_gib * (double)memory_mib / MIB_PER_GIB;
    bill->parts.gpu += rates.gpu * gpus_with_shards(gpus, shards);
    bill->parts.node += rates.node * (double)nodes;
    if (bill->items)
        add_node_items(bill, job, hardware, nodes, each);
}

static double bill_family_part(const GArray *items, int32_t family)
{
    double part = 0;
    for (guint i = 0; i < items->len; i++)
        if (g_array_index(items, struct bill_item, i).type->family == family)
            part += g_array_index(items, struct bill_item, i).part;
    return part;
}

/* A family is one term, whatever its types. As in Slurm, licences come on top of the largest. */
static double with_items(double billing, const GArray *items, bool by_largest)
{
    double added = 0;
    for (guint i = 0; i < items->len; i++) {
        const struct bill_item *item = &g_array_index(items, struct bill_item, i);
        if (item->type->family == RESOURCE_GPU)
            continue;
        if (by_largest && item->type->scope == PER_NODE)
            billing = MAX(billing, bill_family_part(items, item->type->family));
        else
            added += item->part;
    }
    return billing + added;
}

static double combined(const struct rates *parts, enum combine combine)
{
    if (combine == COMBINE_SUM)
        return parts->cpu + parts->memory_gib + parts->gpu + parts->node;
    double largest = MAX(parts->cpu, parts->memory_gib);
    largest = MAX(largest, parts->node);
    return combine == COMBINE_MAX ? MAX(largest, parts->gpu) : largest + parts->gpu;
}

static void total_up(struct bill *bill, const struct billed *job)
{
    const struct shape *shape = &job->demand->shape;
    struct rates *parts = &bill->parts;
    enum combine combine = job->policy->billing.combine;
    /* Each node's part of a memory total is rounded up, which the job does not pay for. */
    if (shape->memory_basis == MEMORY_TOTAL && !shape->exclusive &&
        bill->amounts.memory_mib > shape->memory_mib) {
        parts->memory_gib *= (double)shape->memory_mib / (double)bill->amounts.memory_mib;
        bill->amounts.memory_mib = shape->memory_mib;
    }
    if (bill->items)
        parts->gpu = bill_family_part(bill->items, RESOURCE_GPU);
    bill->amounts.billing = combined(parts, combine);
    if (!bill->items)
        return;
    bill->amounts.billing = with_items(bill->amounts.billing, bill->items, combine == COMBINE_MAX);
    if (!job->is_itemized)
        g_clear_pointer(&bill->items, g_array_unref);
}

struct bill billing_of_placement(const struct policy *policy, const struct partition *partition,
                                 const struct demand *demand, const struct placement *placement)
{
    if (demand->shape.cpus == 0)
        return (struct bill){0};
    struct billed job = {policy, partition, demand};
    struct bill bill = bill_new(&job);
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        add_nodes(&bill, &job, policy->nodes[share->first_node].hardware, share->node_count,
                  &share->each);
    }
    total_up(&bill, &job);
    return bill;
}

/* Puts chunks on at most `most_nodes` empty nodes of a type, and returns the new count placed. */
static int32_t fill_node_type(struct bill *bill, const struct billed *job,
                              const struct node_type *node_type, int32_t placed, int32_t most_nodes)
{
    const struct shape *shape = &job->demand->shape;
    int32_t capacity = shape_capacity(shape, node_type, &node_type->total);
    while (placed < shape->chunks && most_nodes > 0) {
        int32_t chunks = MIN(capacity, shape->chunks - placed);
        int32_t nodes = shape_nodes_alike(shape, placed, chunks);
        nodes = MIN(nodes, most_nodes);
        struct resources each = shape_share(shape, node_type, &node_type->total, placed, chunks);
        add_nodes(bill, job, node_type->hardware, nodes, &each);
        placed += nodes * chunks;
        most_nodes -= nodes;
    }
    return placed;
}

/* If there were as many nodes of this type as the job needs. */
static struct bill bill_on(const struct billed *job, const struct node_type *node_type)
{
    struct bill bill = bill_new(job);
    fill_node_type(&bill, job, node_type, 0, INT32_MAX);
    total_up(&bill, job);
    return bill;
}

struct candidate {
    const struct node_type *node_type;
    struct amounts alone;
    double order; /* the least is filled first */
};

static GArray *candidates_for(const struct cluster *cluster, const struct partition *partition,
                              const struct demand *demand)
{
    struct billed job = {cluster->policy, partition, demand};
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    bitset_foreach (index, demand->shape.node_types) {
        const struct node_type *node_type = &cluster->node_types[index];
        struct candidate candidate = {node_type, bill_on(&job, node_type).amounts};
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

static int compare_candidates(const void *left, const void *right)
{
    double a = ((const struct candidate *)left)->order;
    double b = ((const struct candidate *)right)->order;
    return (a > b) - (a < b);
}

/* It leaves them in their order. */
static struct bill fill_in_order(const struct billed *job, GArray *candidates)
{
    struct bill bill = bill_new(job);
    int32_t placed = 0;
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++) {
        const struct node_type *node_type =
            g_array_index(candidates, struct candidate, i).node_type;
        placed = fill_node_type(&bill, job, node_type, placed,
                                shape_nodes_of_node_type(&job->demand->shape, node_type));
    }
    total_up(&bill, job);
    return bill;
}

/* More of an amount is worse, but for nodes the job is given the benefit of the doubt. */
static struct bill worst_by(enum measure measure, const struct billed *job, GArray *candidates)
{
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        double amount = measure_of(measure, &candidate->alone, 0);
        candidate->order = measure == MEASURE_NODES ? amount : -amount;
    }
    return fill_in_order(job, candidates);
}

struct amounts billing_before_placement(const struct cluster *cluster,
                                        const struct partition *partition,
                                        const struct demand *demand)
{
    struct billed job = {cluster->policy, partition, demand};
    int32_t first = bitset_next(demand->shape.node_types, 0);
    if (demand->shape.cpus == 0)
        return (struct amounts){0};
    if (bitset_next(demand->shape.node_types, first + 1) < 0)
        return bill_on(&job, &cluster->node_types[first]).amounts;

    g_autoptr(GArray) candidates = candidates_for(cluster, partition, demand);
    struct amounts amounts = worst_by(MEASURE_BILLING, &job, candidates).amounts;
    amounts.cpus = worst_by(MEASURE_CPUS, &job, candidates).amounts.cpus;
    amounts.gpus = worst_by(MEASURE_GPUS, &job, candidates).amounts.gpus;
    amounts.memory_mib = worst_by(MEASURE_MEMORY, &job, candidates).amounts.memory_mib;
    amounts.nodes = worst_by(MEASURE_NODES, &job, candidates).amounts.nodes;
    return amounts;
}

struct bill billing_itemized(const struct cluster *cluster, const struct partition *partition,
                             const struct demand *demand, struct rates *rates)
{
    struct billed job = {cluster->policy, partition, demand, .is_itemized = true};
    int32_t first = bitset_next(demand->shape.node_types, 0);
    *rates = billing_rates(partition, cluster->node_types[first].hardware);
    if (demand->shape.cpus == 0)
        return bill_new(&job);
    g_autoptr(GArray) candidates = candidates_for(cluster, partition, demand);
    struct bill bill = worst_by(MEASURE_BILLING, &job, candidates);
    *rates = billing_rates(partition,
                           g_array_index(candidates, struct candidate, 0).node_type->hardware);
    return bill;
}

/* Takes the bill's items. */
static int64_t count_in_bill(struct bill bill, int32_t resource)
{
    g_autoptr(GArray) items = bill.items;
    int64_t count = 0;
    for (guint i = 0; i < items->len; i++) {
        const struct bill_item *item = &g_array_index(items, struct bill_item, i);
        if (item->type->index == resource || item->type->family == resource)
            count += item->count;
    }
    return count;
}

int64_t billing_count_on(const struct cluster *cluster, const struct partition *partition,
                         const struct demand *demand, int32_t resource, int32_t node_type)
{
    struct billed job = {cluster->policy, partition, demand, .is_itemized = true};
    return count_in_bill(bill_on(&job, &cluster->node_types[node_type]), resource);
}

int64_t billing_least_count(const struct cluster *cluster, const struct partition *partition,
                            const struct demand *demand, int32_t resource)
{
    struct billed job = {cluster->policy, partition, demand, .is_itemized = true};
    g_autoptr(GArray) candidates = candidates_for(cluster, partition, demand);
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        candidate->order = (double)count_in_bill(bill_on(&job, candidate->node_type), resource);
    }
    return count_in_bill(fill_in_order(&job, candidates), resource);
}

static void add_gpu_nodes(struct amounts *all, const struct hardware *hardware, int64_t nodes)
{
    if (hardware_gpus(hardware) == 0)
        return;
    all->cpus += nodes * hardware_cpus(hardware);
    all->gpus += nodes * hardware_gpus(hardware);
}

/* On the job's nodes or, until it has some, on those that it could use. */
static double cpus_per_gpu(const struct cluster *cluster, const struct holding *holding)
{
    struct amounts all = {0};
    const struct placement *placement = holding->placement;
    for (int32_t i = 0; placement && i < placement->count; i++)
        add_gpu_nodes(&all, cluster->policy->nodes[placement->shares[i].first_node].hardware,
                      placement->shares[i].node_count);
    if (!placement)
        bitset_foreach (index, holding->demand->shape.node_types)
            add_gpu_nodes(&all, cluster->node_types[index].hardware,
                          cluster->node_types[index].node_count);
    return (double)all.cpus / (double)MAX(all.gpus, 1);
}

double billing_gpu_weight(const struct cluster *cluster, const struct partition *partition,
                          struct holding holding)
{
    const struct amounts *amounts = holding.amounts;
    double gpus = gpus_with_shards(amounts->gpus, amounts->shards);
    if (gpus == 0 || !cluster->policy->fairshare.gpus_as_cpus || partition->has_rates ||
        amounts->billing <= 0)
        return 1;
    return MAX(gpus * cpus_per_gpu(cluster, &holding) / amounts->billing, 1);
}

/* Every way to place a job, found by cutting it into equal chunks and trying each number of them
 * on each node. */
#include "rules.h"

#include <math.h>

static int64_t rounded_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

struct resources node_capacity(const struct policy *policy, int32_t node)
{
    const struct hardware *hardware = policy->nodes[node].hardware;
    struct resources all = {hardware->cores, hardware->memory_mib};
    for (int type = 0; type < RESOURCE_SLOTS; type++)
        all.counts[type] = hardware->slots[type].count;
    return all;
}

int32_t suitable_gpus(const struct policy *policy, const struct job_request *request, int32_t node,
                      const struct resources *resources)
{
    int32_t count = 0;
    for (int type = 0; type < RESOURCE_SLOTS; type++)
        if (!request->gpu_type ||
            g_strcmp0(request->gpu_type, policy->nodes[node].hardware->slots[type].type) == 0)
            count += resources->counts[type];
    return count;
}

struct way way_of(const struct resources *on)
{
    struct way way;
    for (int node = 0; node < MOST_NODES; node++)
        way.on[node] = (struct portion){on[node].cores, on[node].memory_mib,
                                        (int32_t)resources_count(&on[node])};
    return way;
}

unsigned nodes_of(const struct way *way)
{
    unsigned bits = 0;
    for (int node = 0; node < MOST_NODES; node++)
        bits |= (unsigned)(way->on[node].cores > 0) << node;
    return bits;
}

static double billing_of(const struct policy *policy, struct rates rates, struct amounts amounts)
{
    double cpu = rates.cpu * (double)amounts.cpus;
    double memory = rates.memory_gib * (double)amounts.memory_mib / 1024;
    double gpu = rates.gpu * (double)amounts.gpus;
    return policy->billing.combine == COMBINE_MAX ? fmax(cpu, fmax(memory, gpu))
                                                  : cpu + memory + gpu;
}

bool takes_whole_nodes(const struct job_request *request, const struct terms *terms)
{
    return request->exclusive || terms->partition->whole_nodes;
}

struct amounts amounts_of(const struct policy *policy, const struct job_request *request,
                          const struct terms *terms, const struct way *way)
{
    struct amounts sum = {0};
    for (int32_t node = 0; node < policy->node_count; node++) {
        const struct portion *portion = &way->on[node];
        sum.cpus += (int64_t)portion->cores * policy->nodes[node].hardware->threads_per_core;
        sum.memory_mib += portion->memory_mib;
        sum.gpus += portion->gpus;
        sum.nodes += portion->cores > 0;
    }
    /* Nobody pays for the MiB that rounding adds on each node. */
    if (request->memory_basis == MEMORY_TOTAL && !takes_whole_nodes(request, terms))
        sum.memory_mib = MIN(sum.memory_mib, request->memory_mib);
    sum.billing = billing_of(policy, terms->partition->rates, sum);
    return sum;
}

int32_t licenses_of(const struct job_request *request)
{
    if (!request->licenses)
        return 0;
    return g_str_has_suffix(request->licenses, ":2") ? 2 : 1;
}

struct search {
    const struct policy *policy;
    const struct job_request *request;
    struct terms *terms;
    int32_t chunk_count;
    struct way way;
};

/* How many of the CPUs asked for one core of this node provides. */
static int32_t cpus_per_core(const struct policy *policy, const struct job_request *request,
                             int32_t node)
{
    return request->cpu_per_core ? 1 : policy->nodes[node].hardware->threads_per_core;
}

/* What so many chunks need of a node, rounded up. False if it does not have that much. */
static bool fill_portion(const struct search *search, int32_t node, int64_t part,
                         struct portion *portion)
{
    const struct job_request *request = search->request;
    const struct hardware *hardware = search->policy->nodes[node].hardware;
    int64_t whole = search->chunk_count;
    int64_t cores = rounded_up(rounded_up(part * request->cpus, whole),
                               cpus_per_core(search->policy, request, node));
    int64_t per_cpu_mib = search->terms->partition->default_memory_per_cpu_mib;
    const int64_t memory_mib[] = {
        [MEMORY_DEFAULT] = per_cpu_mib ? per_cpu_mib * cores * hardware->threads_per_core
                                       : hardware->memory_mib * cores / hardware->cores,
        [MEMORY_TOTAL] = rounded_up(request->memory_mib * part, whole),
        [MEMORY_PER_NODE] = request->memory_mib,
        [MEMORY_WHOLE_NODE] = hardware->memory_mib,
    };
    *portion = (struct portion){(int32_t)cores, (int32_t)memory_mib[request->memory_basis],
                                (int32_t)rounded_up(request->gpus * part, whole)};
    struct resources all = node_capacity(search->policy, node);
    if (takes_whole_nodes(request, search->terms) && request->memory_basis == MEMORY_DEFAULT)
        portion->memory_mib = 0; /* it gets what the node has, and asked for no more */
    if (cores > all.cores || (all.memory_mib && portion->memory_mib > all.memory_mib) ||
        portion->gpus > suitable_gpus(search->policy, request, node, &all))
        return false;
    if (takes_whole_nodes(request, search->terms))
        *portion = (struct portion){all.cores, all.memory_mib, (int32_t)resources_count(&all)};
    return true;
}

void raise_amounts(struct amounts *amounts, const struct amounts *other)
{
    amounts->cpus = MAX(amounts->cpus, other->cpus);
    amounts->memory_mib = MAX(amounts->memory_mib, other->memory_mib);
    amounts->gpus = MAX(amounts->gpus, other->gpus);
    amounts->nodes = MAX(amounts->nodes, other->nodes);
    amounts->billing = fmax(amounts->billing, other->billing);
}

static void try_from(struct search *search, int32_t node, int32_t chunks_left)
{
    if (chunks_left == 0) {
        struct amounts amounts =
            amounts_of(search->policy, search->request, search->terms, &search->way);
        raise_amounts(&search->terms->most, &amounts);
        g_array_append_val(search->terms->ways, search->way);
        search->terms->sure_nodes |= nodes_of(&search->way);
        return;
    }
    if (node == search->policy->node_count)
        return;
    int32_t most = search->request->nodes ? 1 : chunks_left;
    for (int32_t count = 1; count <= most && search->terms->nodes & (1U << node) &&
                            fill_portion(search, node, count, &search->way.on[node]);
         count++)
        try_from(search, node + 1, chunks_left - count);
    search->way.on[node] = (struct portion){0};
    try_from(search, node + 1, chunks_left);
}

void find_ways(const struct policy *policy, const struct job_request *request, struct terms *terms)
{
    terms->nodes = terms->partition_nodes = node_bits(policy, terms->partition->nodes);
    if (request->excluded_nodes)
        terms->nodes &= ~node_bits(policy, request->excluded_nodes);
    for (int32_t node = 0; request->features && node < policy->node_count; node++)
        if (!is_listed(policy->nodes[node].hardware->features, request->features))
            terms->nodes &= ~(1U << node);

    terms->ways = g_array_new(FALSE, TRUE, sizeof(struct way));
    terms->least = terms->most = (struct amounts){0};
    if (request->cpus == 0) {
        g_array_set_size(terms->ways, 1);
        return;
    }
    terms->least = (struct amounts){request->cpus, 0, request->gpus, MAX(request->nodes, 1)};
    terms->least.billing = billing_of(policy, terms->partition->rates, terms->least);
    /* One chunk for each node asked for, else for each GPU if that can be done, else each CPU. */
    const int32_t chunk_counts[] = {request->nodes,
                                    request->nodes ? 0 : MIN(request->gpus, request->cpus),
                                    request->nodes ? 0 : request->cpus};
    for (size_t i = 0; i < G_N_ELEMENTS(chunk_counts) && terms->ways->len == 0; i++)
        if (chunk_counts[i] > 0)
            try_from(&(struct search){policy, request, terms, chunk_counts[i]}, 0, chunk_counts[i]);
}

static bool has_enough_memory(const struct policy *policy, const struct job_request *request,
                              const struct terms *terms, const struct way *way)
{
    int64_t total_mib = 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        const struct hardware *hardware = policy->nodes[node].hardware;
        const struct portion *portion = &way->on[node];
        int64_t share_mib = (int64_t)hardware->memory_mib * portion->cores / hardware->cores;
        const int64_t due_mib[] = {
            [MEMORY_DEFAULT] = terms->partition->default_memory_per_cpu_mib ? 0 : share_mib,
            [MEMORY_PER_NODE] = request->memory_mib,
            [MEMORY_WHOLE_NODE] = hardware->memory_mib,
        };
        if (portion->cores > 0 && portion->memory_mib < due_mib[request->memory_basis])
            return false;
        total_mib += portion->memory_mib;
    }
    if (request->memory_basis == MEMORY_DEFAULT)
        return total_mib >= terms->partition->default_memory_per_cpu_mib * request->cpus;
    return total_mib >= request->memory_mib;
}

void check_placement(struct auditor *auditor, const struct job *job, const struct resources *on)
{
    struct world *world = auditor->world;
    const struct policy *policy = world->policy;
    const struct job_request *request = job->request;
    const struct terms *terms = terms_of(auditor, job);
    struct way way = way_of(on);
    int32_t cpus = 0;
    int32_t gpus = 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        if (on[node].cores == 0)
            continue;
        struct resources all = node_capacity(policy, node);
        expect(world, terms->nodes & (1U << node) && !world->drained[node],
               "job %d is put on node %d, which it may not use", job->id, node + 1);
        expect(world,
               !takes_whole_nodes(request, terms) ||
                   (on[node].cores == all.cores && on[node].memory_mib == all.memory_mib &&
                    way.on[node].gpus == resources_count(&all)),
               "job %d does not get the whole of node %d", job->id, node + 1);
        cpus += on[node].cores * cpus_per_core(policy, request, node);
        gpus += suitable_gpus(policy, request, node, &on[node]);
    }
    struct amounts amounts = amounts_of(policy, request, terms, &way);
    expect(world, cpus >= request->cpus && gpus >= request->gpus,
           "job %d gets too few CPUs or GPUs", job->id);
    expect(world, !request->nodes || amounts.nodes == request->nodes,
           "job %d gets the wrong number of nodes", job->id);
    bool has_all_there_is =
        request->memory_basis == MEMORY_DEFAULT && takes_whole_nodes(request, terms);
    expect(world, has_all_there_is || has_enough_memory(policy, request, terms, &way),
           "job %d gets too little memory", job->id);
    expect(world,
           amounts.cpus <= terms->most.cpus && amounts.gpus <= terms->most.gpus &&
               amounts.memory_mib <= terms->most.memory_mib,
           "job %d gets more than any way to place it needs", job->id);
}

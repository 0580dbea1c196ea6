#include "engine/admission/resource_caps.h"

static bool caps_nodes_resource(const struct policy *policy, const struct limit *limit,
                                const struct identity *who)
{
    return limit->caps[MEASURE_RESOURCE].given && limit->resource.scope == PER_NODE &&
           limit_binds(policy, limit, who);
}

static void narrow(const struct cluster *cluster, struct admitted_request *admitted,
                   const struct limit *limit)
{
    struct demand *demand = &admitted->demand;
    struct shape *shape = &demand->shape;
    g_autofree struct bitset *within = bitset_new(cluster->node_type_count);
    int64_t chunks = 0;
    bitset_foreach (index, shape->node_types) {
        const struct node_type *node_type = &cluster->node_types[index];
        int64_t count =
            billing_count_on(cluster, admitted->partition, demand, limit->resource.index, index);
        if ((double)count > limit->caps[MEASURE_RESOURCE].max)
            continue;
        bitset_put(within, index, true);
        chunks += (int64_t)shape_capacity(shape, node_type, &node_type->total) *
                  shape_nodes_of_node_type(shape, node_type);
    }
    if (chunks < shape->chunks || bitset_is_subset(shape->node_types, within))
        return;
    bitset_assign(shape->node_types, within);
    demand->is_narrowed = true;
}

void heed_resource_caps(const struct cluster *cluster, struct admitted_request *admitted)
{
    const struct policy *policy = cluster->policy;
    if (policy->limit_count == 0 || admitted->demand.shape.cpus == 0)
        return;
    GArray *least = NULL;
    for (const struct limit *limit = policy->limits; limit < policy->limits + policy->limit_count;
         limit++) {
        if (!caps_nodes_resource(policy, limit, &admitted->who))
            continue;
        if (!limit->soft)
            narrow(cluster, admitted, limit);
        least = least ? least : g_array_new(TRUE, FALSE, sizeof(struct resource_use));
        struct resource_use use = {&policy->resource_types[limit->resource.index]};
        g_array_append_val(least, use);
    }
    if (!least)
        return;
    admitted->demand.least = (void *)g_array_free(least, FALSE);
    for (struct resource_use *use = admitted->demand.least; use->type; use++)
        use->count =
            billing_least_count(cluster, admitted->partition, &admitted->demand, use->type->index);
}

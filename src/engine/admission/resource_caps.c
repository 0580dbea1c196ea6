#include "engine/admission/resource_caps.h"

/* Those that cap something on nodes, or NULL. */
static GPtrArray *limits_on_resources(const GPtrArray *binding)
{
    GPtrArray *limits = NULL;
    for (guint i = 0; binding && i < binding->len; i++) {
        const struct limit *limit = binding->pdata[i];
        if (!limit->caps[MEASURE_RESOURCE].given || limit->resource.scope != PER_NODE)
            continue;
        limits = limits ? limits : g_ptr_array_new();
        g_ptr_array_add(limits, (void *)limit);
    }
    return limits;
}

static bool may_choose(const struct shape *shape, const struct resource_type *type)
{
    if (type->family == RESOURCE_GPU && (shape->gpus > 0 || shape->shards > 0))
        return type->index != type->family && shape->gpu_resource == RESOURCE_GPU;
    return type->index != type->family && resource_uses_count(shape->each_node, type->family) > 0;
}

/* Of the types that the job could take or leave, the one with the lowest cap. */
static int32_t type_to_spare(const GPtrArray *limits, const struct shape *shape)
{
    const struct limit *tightest = NULL;
    for (guint i = 0; i < limits->len; i++) {
        const struct limit *limit = limits->pdata[i];
        if (may_choose(shape, &limit->resource) &&
            (!tightest || limit->caps[MEASURE_RESOURCE].max < tightest->caps[MEASURE_RESOURCE].max))
            tightest = limit;
    }
    return tightest ? tightest->resource.index : 0;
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

void heed_resource_caps(const struct cluster *cluster, const GPtrArray *binding,
                        struct admitted_request *admitted)
{
    struct demand *demand = &admitted->demand;
    g_autoptr(GPtrArray) limits = limits_on_resources(binding);
    if (!limits || demand->shape.cpus == 0)
        return;
    demand->shape.spared = type_to_spare(limits, &demand->shape);
    for (guint i = 0; i < limits->len; i++)
        if (!((const struct limit *)limits->pdata[i])->soft)
            narrow(cluster, admitted, limits->pdata[i]);
    demand->least = g_new0(struct resource_use, limits->len + 1);
    for (guint i = 0; i < limits->len; i++) {
        int32_t resource = ((const struct limit *)limits->pdata[i])->resource.index;
        demand->least[i] = (struct resource_use){
            &cluster->policy->resource_types[resource],
            billing_least_count(cluster, admitted->partition, demand, resource)};
    }
}

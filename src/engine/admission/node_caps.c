#include "engine/admission/node_caps.h"

struct trial {
    const struct cluster *cluster;
    const GPtrArray *limits;
    struct bitset *within; /* the node types on which the shape keeps to the limits */
    struct limit_violation *violation;
};

/* Memory counts only as asked for: a default share, or a whole node, is not the job's choice. */
static double amount_on(const struct shape *shape, const struct node_type *node_type,
                        const struct limit *limit, enum measure measure)
{
    const struct hardware *hardware = node_type->hardware;
    int32_t chunks = shape_capacity(shape, node_type, &node_type->total);
    struct shape asked = *shape;
    asked.exclusive = shape->exclusive && measure != MEASURE_MEMORY;
    struct resources share = shape_share(&asked, node_type, &node_type->total, 0, chunks);
    if (measure == MEASURE_CPUS)
        return (double)share.cores * hardware->threads_per_core;
    if (measure == MEASURE_MEMORY)
        return shape->memory_mib > 0 ? share.memory_mib : 0;
    int32_t resource = measure == MEASURE_GPUS ? RESOURCE_GPU : limit->resource.index;
    return gpus_with_shards(hardware_count_in(hardware, resource, &share),
                            shards_in(hardware, resource, &share));
}

static bool keeps_to_limits(const struct trial *trial, const struct shape *shape,
                            const struct node_type *node_type)
{
    for (guint i = 0; i < trial->limits->len; i++) {
        const struct limit *limit = trial->limits->pdata[i];
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            const struct cap *cap = &limit->caps[measure];
            double wanted = cap->given ? amount_on(shape, node_type, limit, measure) : 0;
            if (wanted <= cap->max)
                continue;
            *trial->violation = (struct limit_violation){limit, .measure = measure,
                                                         .wanted = wanted, .cap = cap->max};
            return false;
        }
    }
    return true;
}

/* Sets `within`, and returns whether those node types could hold the shape. */
static bool try_shape(const struct trial *trial, const struct shape *shape)
{
    int64_t chunks = 0;
    bitset_foreach (index, shape->node_types) {
        const struct node_type *node_type = &trial->cluster->node_types[index];
        int64_t room = (int64_t)shape_capacity(shape, node_type, &node_type->total) *
                       shape_nodes_of_node_type(shape, node_type);
        bool is_within = room > 0 && keeps_to_limits(trial, shape, node_type);
        bitset_put(trial->within, index, is_within);
        chunks += is_within ? room : 0;
    }
    return chunks >= shape->chunks;
}

/* Splits the job evenly over the fewest nodes that will do. */
static bool try_spreading(const struct trial *trial, struct shape *shape)
{
    if (shape->chunk_per_node || shape->exclusive)
        return false;
    struct shape spread = *shape;
    spread.chunk_per_node = true;
    int32_t most = MIN(shape->chunks, trial->cluster->policy->node_count);
    for (spread.chunks = 1; spread.chunks <= most; spread.chunks++) {
        if (try_shape(trial, &spread)) {
            *shape = spread;
            return true;
        }
    }
    return false;
}

bool heed_node_caps(const struct cluster *cluster, const GPtrArray *binding,
                    struct admitted_request *admitted, struct limit_violation *violation)
{
    struct shape *shape = &admitted->demand.shape;
    g_autoptr(GPtrArray) limits = NULL;
    for (guint i = 0; binding && i < binding->len; i++) {
        const struct limit *limit = binding->pdata[i];
        if (limit->per != PER_JOB_NODE)
            continue;
        limits = limits ? limits : g_ptr_array_new();
        g_ptr_array_add(limits, (void *)limit);
    }
    if (!limits || shape->cpus == 0)
        return true;
    g_autofree struct bitset *within = bitset_new(cluster->node_type_count);
    struct trial trial = {cluster, limits, within, violation};
    if (try_shape(&trial, shape) && bitset_is_subset(shape->node_types, within))
        return true;
    if (!try_spreading(&trial, shape) && !try_shape(&trial, shape))
        return false;
    bitset_assign(shape->node_types, within);
    admitted->demand.is_narrowed = true;
    return true;
}

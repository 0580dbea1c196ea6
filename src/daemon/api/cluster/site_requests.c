/* What the policy offers, which anyone may ask: `site`. */
#include "daemon/api/handlers.h"
#include "model/access.h"

/* As positions in the reply to `nodes`. A routing partition has those of all that it leads to. */
static json_t *nodes_of(const struct request *request, const struct partition *partition)
{
    const struct policy *policy = request->policy;
    g_autofree struct bitset *nodes = bitset_new(policy->node_count);
    for (int32_t i = 0; i < policy->partition_count; i++) {
        const struct partition *end = &policy->partitions[i];
        if (end->route ||
            !partition_is_among(policy, end->name, (const char *[]){partition->name, NULL}))
            continue;
        for (int32_t node = 0; node < policy->node_count; node++)
            if (engine_partition_has_node(request->engine, i, node))
                bitset_put(nodes, node, true);
    }
    json_t *list = json_array();
    bitset_foreach (node, nodes)
        json_array_append_new(list, json_integer(node));
    return list;
}

static json_t *partition_json(const struct request *request, int32_t index)
{
    const struct partition *partition = &request->policy->partitions[index];
    int64_t memory_mib = partition->default_memory_per_cpu_mib;
    return json_pack(
        "{so sb sb so so so so so sb so so so so}", "partition", json_text(partition->name),
        "routes", partition->route != NULL, "default", index == request->policy->default_partition,
        "node_indices", nodes_of(request, partition), "max_time_s",
        json_seconds(partition->max_time_s), "default_time_s",
        json_seconds(partition->default_time_s ? partition->default_time_s : TIME_NONE),
        "default_memory_per_cpu_mib", memory_mib ? json_integer(memory_mib) : json_null(),
        "priority", json_figure(partition->priority), "whole_nodes", partition->whole_nodes,
        "default_qos", json_text(partition->default_qos), "allow_groups",
        json_texts(partition->allow.groups), "allow_accounts",
        json_texts(partition->allow.accounts), "allow_qos", json_texts(partition->allow.qos));
}

static json_t *qos_json(const struct qos *qos)
{
    return json_pack("{so so so sI so}", "name", json_text(qos->name), "priority",
                     json_figure(qos->priority), "usage_factor", json_figure(qos->usage_factor),
                     "grace_s", (json_int_t)qos->grace_s, "preempts", json_texts(qos->preempts));
}

static json_t *site(struct request *request, GError **error G_GNUC_UNUSED)
{
    const struct policy *policy = request->policy;
    json_t *partitions = json_array();
    json_t *qos = json_array();
    json_t *weights = json_object();
    for (int32_t i = 0; i < policy->partition_count; i++)
        json_array_append_new(partitions, partition_json(request, i));
    for (int32_t i = 0; i < policy->qos_count; i++)
        json_array_append_new(qos, qos_json(&policy->qos[i]));
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        json_object_set_new(weights, factor_name(factor),
                            json_figure(policy->priority.weights[factor]));
    return json_pack("{so so so sI sI}", "partitions", partitions, "qos", qos, "weights", weights,
                     "half_life_s", (json_int_t)policy->fairshare.half_life_s, "max_age_s",
                     (json_int_t)policy->priority.max_age_s);
}

const struct request_type site_requests[] = {
    {"site", site},
    {0},
};

#include "daemon/api/cluster/nodes_json.h"

#include "model/shards.h"
#include "store/cluster.h"

static const char *node_state(const struct node_view *view)
{
    bool is_used = view->used.cores > 0;
    if (view->drained)
        return is_used ? "draining" : "drained";
    if (!is_used)
        return "idle";
    return view->used.cores < view->total.cores ? "mixed" : "allocated";
}

static json_t *partitions_of(const struct request *request, int32_t node_index)
{
    json_t *names = json_array();
    for (int32_t i = 0; i < request->policy->partition_count; i++) {
        const struct partition *partition = &request->policy->partitions[i];
        if (!partition->route && engine_partition_has_node(request->engine, i, node_index))
            json_array_append_new(names, json_text(partition->name));
    }
    return names;
}

static json_t *resources_json(const struct policy *policy, const struct node_view *view)
{
    json_t *list = json_array();
    for (int slot = 0; slot < RESOURCE_SLOTS && view->total.counts[slot] > 0; slot++) {
        const struct resource_type *type =
            &policy->resource_types[view->node->hardware->slots[slot].resource];
        json_array_append_new(list, json_pack("{so si si sb}", "name", json_text(type->name),
                                              "count", view->total.counts[slot], "used",
                                              view->used.counts[slot], "is_size", type->is_size));
    }
    struct berths berths = berths_of(view->node->hardware);
    int32_t shared_cards = 0;
    berths_foreach (berth, &berths)
        shared_cards += view->used.counts[berth] > 0;
    if (shared_cards > 0)
        json_array_append_new(list,
                              json_pack("{ss si si sb}", "name", SHARD_NAME, "count",
                                        shared_cards * SHARDS_PER_GPU, "used",
                                        shards_in(view->node->hardware, RESOURCE_GPU, &view->used),
                                        "is_size", false));
    return list;
}

static json_t *node_json(const struct request *request, int32_t index)
{
    struct node_view view = engine_view_node(request->engine, index);
    const struct hardware *hardware = view.node->hardware;
    g_autofree char *reason =
        view.drained ? cluster_store_drain_reason(request->store, view.node->name) : NULL;
    json_t *gpu_types = json_array();
    for (int i = 0; i < RESOURCE_SLOTS; i++)
        if (hardware->slots[i].family == RESOURCE_GPU && hardware->slots[i].type)
            json_array_append_new(gpu_types, json_text(hardware->slots[i].type));
    return json_pack(
        "{so ss sb so si si si si si si si sI so so so so}", "name", json_text(view.node->name),
        "state", node_state(&view), "drained", view.drained, "reason", json_text(reason), "cores",
        hardware->cores, "threads_per_core", hardware->threads_per_core, "cpus",
        hardware_cpus(hardware), "cpus_used", view.used.cores * hardware->threads_per_core,
        "memory_mib", hardware->memory_mib, "memory_used_mib", view.used.memory_mib, "gpus",
        hardware_gpus(hardware), "gpus_used",
        (json_int_t)hardware_count_in(hardware, RESOURCE_GPU, &view.used), "gpu_types", gpu_types,
        "resources", resources_json(request->policy, &view), "features",
        json_texts(hardware->features), "partitions", partitions_of(request, index));
}

json_t *nodes_json(const struct request *request, int32_t first, int32_t end)
{
    json_t *list = json_array();
    for (int32_t i = first; i < end; i++)
        json_array_append_new(list, node_json(request, i));
    return list;
}

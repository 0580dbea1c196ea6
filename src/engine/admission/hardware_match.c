#include "engine/admission/hardware_match.h"

#include "base/size.h"
#include "engine/admission/resource_match.h"

#include <inttypes.h>
#include <string.h>

static bool has_all_features(const struct hardware *hardware, const char *features)
{
    g_auto(GStrv) names = g_strsplit_set(features, "&,", -1);
    for (char **name = names; *name; name++)
        if (!name_list_has(hardware->features, g_strstrip(*name)))
            return false;
    return true;
}

static bool has_features(const struct hardware *hardware, const char *expression)
{
    if (!expression)
        return true;
    g_auto(GStrv) alternatives = g_strsplit(expression, "|", -1);
    for (char **features = alternatives; *features; features++)
        if (has_all_features(hardware, *features))
            return true;
    return false;
}

static bool choose_nodes(const struct policy *policy, const struct job_request *request,
                         struct shape *shape, struct refusal *refusal)
{
    if (!request->only_nodes && !request->excluded_nodes)
        return true;
    g_autoptr(GError) error = NULL;
    g_autofree struct bitset *excluded = NULL;
    shape->nodes = policy_node_set(policy, request->only_nodes, &error);
    if (shape->nodes && request->excluded_nodes)
        excluded = policy_node_set(policy, request->excluded_nodes, &error);
    if (error) {
        refusal_set(refusal, REASON_BAD_CONSTRAINTS, "%s", error->message);
        refusal_set_subject(refusal, error_facts(error).subject);
        return false;
    }
    if (excluded)
        bitset_remove_all(shape->nodes, excluded);
    return true;
}

/* Sets shape->node_types, and returns whether they could hold the job if they were empty. */
static bool choose_node_types(const struct cluster *cluster, const struct bitset *offered,
                              const char *features, struct shape *shape)
{
    int64_t chunks = 0;
    bitset_foreach (index, offered) {
        const struct node_type *node_type = &cluster->node_types[index];
        int64_t room = shape_capacity(shape, node_type, &node_type->total);
        room *= has_features(node_type->hardware, features)
                    ? shape_nodes_of_node_type(shape, node_type)
                    : 0;
        bitset_put(shape->node_types, index, room > 0);
        chunks += room;
    }
    return chunks >= shape->chunks;
}

static void describe_request(GString *text, const struct job_request *request)
{
    g_string_append_printf(text, "%d %s%s", request->cpus, request->cpu_per_core ? "core" : "CPU",
                           request->cpus == 1 ? "" : "s");
    if (request->memory_basis == MEMORY_TOTAL || request->memory_basis == MEMORY_PER_NODE)
        g_string_append_printf(text, ", %s of memory", size_format(request->memory_mib).text);
    if (request->gpus > 0)
        g_string_append_printf(text, ", %d %s%sGPU%s", request->gpus,
                               request->gpu_type ? request->gpu_type : "",
                               request->gpu_type ? " " : "", request->gpus == 1 ? "" : "s");
    if (request->nodes > 0)
        g_string_append_printf(text, " on %d node%s", request->nodes,
                               request->nodes == 1 ? "" : "s");
    if (request->gres)
        g_string_append_printf(text, " with `%s`%s", request->gres,
                               request->nodes == 1 ? "" : " on each node");
    if (request->features)
        g_string_append_printf(text, " with features `%s`", request->features);
    if (request->only_nodes || request->excluded_nodes)
        g_string_append(text, " among the nodes that it names");
}

static void describe_most(GString *text, const struct cluster *cluster,
                          const struct bitset *offered, const struct resource_type *type)
{
    int64_t most = 0;
    bitset_foreach (index, offered) {
        const struct node_type *node_type = &cluster->node_types[index];
        most = MAX(most, hardware_count_in(node_type->hardware, type->index, &node_type->total));
    }
    g_autofree char *amount = resource_describe(type, (double)most);
    g_string_append_printf(text, ", %s", amount);
}

static void describe_offer(GString *text, const struct cluster *cluster, const struct shape *shape,
                           const struct bitset *offered)
{
    struct amounts most = {0};
    bitset_foreach (index, offered) {
        const struct hardware *hardware = cluster->node_types[index].hardware;
        most.nodes += cluster->node_types[index].node_count;
        most.cpus = MAX(most.cpus, hardware_cpus(hardware));
        most.memory_mib = MAX(most.memory_mib, hardware->memory_mib);
        most.gpus = MAX(most.gpus, hardware_gpus(hardware));
    }
    g_string_append_printf(text, "%" PRId64 " node%s %" PRId64 " CPUs", most.nodes,
                           most.nodes == 1 ? " with" : "s, each with at most", most.cpus);
    if (most.memory_mib > 0)
        g_string_append_printf(text, ", %s of memory", size_format(most.memory_mib).text);
    resource_uses_foreach (use, shape->each_node)
        describe_most(text, cluster, offered, use->type);
    if (shape->gpu_resource != RESOURCE_GPU)
        describe_most(text, cluster, offered,
                      &cluster->policy->resource_types[shape->gpu_resource]);
    g_string_append_printf(text, " and %" PRId64 " GPU%s", most.gpus, most.gpus == 1 ? "" : "s");
}

static struct shape shape_of(const struct partition *partition, const struct job_request *request)
{
    if (request->cpus == 0)
        return (struct shape){.chunks = 1};
    struct shape shape = {.cpus = request->cpus,
                          .gpus = request->gpus,
                          .chunks =
                              request->gpus ? MIN(request->gpus, request->cpus) : request->cpus,
                          .chunk_per_node = request->nodes > 0,
                          .cpu_per_core = request->cpu_per_core,
                          .exclusive = request->exclusive || partition->whole_nodes,
                          .memory_basis = request->memory_basis,
                          .memory_mib = request->memory_mib};
    if (shape.memory_basis == MEMORY_DEFAULT)
        shape.memory_mib = partition->default_memory_per_cpu_mib;
    if (request->nodes > 0)
        shape.chunks = request->nodes;
    /* Every node gives a job at least one CPU. */
    shape.cpus = MAX(shape.cpus, shape.chunks);
    return shape;
}

static bool match_shape(const struct cluster *cluster, const struct partition *partition,
                        const struct job_request *request, struct shape *shape,
                        struct refusal *refusal)
{
    const struct bitset *offered =
        cluster->partition_node_types[partition - cluster->policy->partitions];
    *shape = shape_of(partition, request);
    shape->node_types = bitset_new(cluster->node_type_count);
    if (!match_resources(cluster->policy, request, shape, refusal) ||
        !choose_nodes(cluster->policy, request, shape, refusal))
        return false;
    if (choose_node_types(cluster, offered, request->features, shape))
        return true;
    if (!shape->chunk_per_node && shape->chunks < shape->cpus) {
        /* A GPU's share of the CPUs is more than any node has, so let the CPUs spread. */
        shape->chunks = shape->cpus;
        if (choose_node_types(cluster, offered, request->features, shape))
            return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    describe_request(text, request);
    g_string_append(text, ": it has ");
    describe_offer(text, cluster, shape, offered);
    return refuse(refusal, REASON_BAD_CONSTRAINTS, "partition `%s` cannot give %s", partition->name,
                  text->str);
}

bool match_hardware(const struct cluster *cluster, const struct partition *partition,
                    const struct job_request *request, struct demand *demand,
                    struct refusal *refusal)
{
    if (request->cpus < 0 || request->nodes < 0 || request->gpus < 0 || request->memory_mib < 0)
        return refuse(refusal, REASON_BAD_CONSTRAINTS, "a job cannot ask for a negative amount");
    if (request->cpus == 0 && (request->gpus > 0 || request->gres || request->licenses))
        return refuse(
            refusal, REASON_BAD_CONSTRAINTS,
            "a job of 0 CPUs holds nothing, so it cannot have GPUs, licences or other resources");
    return match_shape(cluster, partition, request, &demand->shape, refusal) &&
           match_licenses(cluster->policy, request->licenses, demand, refusal);
}

#include "engine/admission/resource_match.h"

#include "base/text.h"
#include "model/gres.h"

#include <string.h>

static bool refuse_unknown(const struct policy *policy, const char *name, struct refusal *refusal)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int32_t i = 0; i < policy->resource_type_count; i++)
        if (policy->resource_types[i].scope == PER_NODE)
            g_ptr_array_add(names, (char *)policy->resource_types[i].name);
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(name, (name_list)names->pdata);
    g_autofree char *hint = nearest ? g_strdup_printf("did you mean `%s`?", nearest) : NULL;
    if (policy_resource(policy, PER_CLUSTER, name))
        return refuse(refusal, REASON_BAD_CONSTRAINTS,
                      "`%s` is a licence; ask for it with --licenses", name);
    refusal_set(refusal, REASON_BAD_CONSTRAINTS, "no node has the resource `%s`; %s", name,
                hint ? hint : "`mete nodes` shows what they have");
    /* Slurm tells a name that it has never heard of from a type that no node has. */
    if (!gres_is_of(name, RESOURCE_GPU_NAME) && !gres_is_of(name, RESOURCE_TMP_NAME))
        refusal_set_subject(refusal, "--gres");
    return false;
}

/* GPUs among the `gres` are so many on each node, and the request's `gpus` only their total. */
static bool count_nodes_for_gpus(const struct job_request *request, int32_t each,
                                 struct shape *shape, struct refusal *refusal)
{
    int32_t nodes = request->nodes ? request->nodes : MAX(request->gpus / each, 1);
    /* The history of a job on whole nodes gives all their GPUs as its total. */
    bool agrees = !request->gpus || shape->exclusive || request->gpus == (int64_t)nodes * each;
    if (request->gpu_type || !agrees)
        return refuse(refusal, REASON_BAD_CONSTRAINTS,
                      "`%s` on each node does not agree with the job's other GPUs; ask in one way",
                      request->gres);
    shape->gpus = 0;
    shape->chunks = nodes;
    shape->chunk_per_node = true;
    shape->cpus = MAX(shape->cpus, nodes);
    return true;
}

/* A policy that declares a resource of that name, as Slurm's may, counts it like any other. */
static bool is_shard(const struct policy *policy, const struct gres_item *item)
{
    return gres_is_of(item->name, SHARD_NAME) && !policy_resource(policy, PER_NODE, SHARD_NAME);
}

static bool match_gpu_type(const struct policy *policy, const char *gpu_type, struct shape *shape,
                           struct refusal *refusal)
{
    g_autofree char *name = g_strconcat(RESOURCE_GPU_NAME ":", gpu_type, NULL);
    const struct resource_type *type = policy_resource(policy, PER_NODE, name);
    if (!type)
        return refuse_unknown(policy, name, refusal);
    shape->gpu_resource = type->index;
    return true;
}

static bool match_shards(const struct policy *policy, const struct gres_item *item, bool has_gpus,
                         struct shape *shape, struct refusal *refusal)
{
    if (has_gpus || shape->shards > 0)
        return refuse(refusal, REASON_BAD_CONSTRAINTS,
                      "a job has whole GPUs or the shards of one; ask in one way");
    if (item->count > SHARDS_PER_GPU)
        return refuse(refusal, REASON_BAD_CONSTRAINTS,
                      "a GPU has %d shards, and a job's lie on one; for more, ask for whole GPUs",
                      SHARDS_PER_GPU);
    shape->shards = (uint8_t)item->count;
    return !gres_type(item->name) || match_gpu_type(policy, gres_type(item->name), shape, refusal);
}

static bool match_gres(const struct policy *policy, const struct job_request *request,
                       struct shape *shape, struct refusal *refusal)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) items = gres_parse(request->gres, &error);
    if (!items)
        return refuse(refusal, REASON_BAD_CONSTRAINTS, "%s", error->message);
    guint count = 0;
    int32_t gpus = gres_gpus_in(items);
    gres_foreach (item, items) {
        const struct resource_type *type = policy_resource(policy, PER_NODE, item->name);
        if (item->count == 0)
            continue;
        if (is_shard(policy, item)) {
            if (!match_shards(policy, item, gpus > 0 || shape->gpus > 0, shape, refusal))
                return false;
            continue;
        }
        if (!type)
            return refuse_unknown(policy, item->name, refusal);
        if (!shape->each_node)
            shape->each_node = g_new0(struct resource_use, items->len + 1);
        shape->each_node[count++] =
            (struct resource_use){type, resource_count_of(type, item->count)};
    }
    return gpus == 0 || count_nodes_for_gpus(request, gpus, shape, refusal);
}

bool match_resources(const struct policy *policy, const struct job_request *request,
                     struct shape *shape, struct refusal *refusal)
{
    if (request->gpu_type && shape->gpus > 0 &&
        !match_gpu_type(policy, request->gpu_type, shape, refusal))
        return false;
    return !request->gres || match_gres(policy, request, shape, refusal);
}

/* Adds one `name[:count]`. A licence that is named twice needs both counts. */
static bool add_license(const struct policy *policy, char *item, struct demand *demand,
                        struct refusal *refusal)
{
    char *colon = strchr(item, ':');
    int64_t count = 1;
    if (colon && !text_to_integer(colon + 1, 0, INT32_MAX, &count, NULL))
        return refuse(refusal, REASON_LICENSES, "`%s` is not a licence; write NAME or NAME:COUNT",
                      item);
    if (colon)
        *colon = '\0';
    int32_t license = policy_license_index(policy, item);
    if (license < 0)
        return refuse(refusal, REASON_LICENSES, "there is no licence `%s`", item);

    struct license_use *use = demand->licenses;
    while (use < demand->licenses + demand->license_count && use->license != license)
        use++;
    demand->license_count = MAX(demand->license_count, (int32_t)(use - demand->licenses) + 1);
    count += use->count;
    *use = (struct license_use){license, (int32_t)MIN(count, policy->licenses[license].count)};
    if (count > use->count)
        return refuse(refusal, REASON_LICENSES, "the cluster has only %d of licence `%s`",
                      use->count, item);
    return true;
}

bool match_licenses(const struct policy *policy, const char *licenses, struct demand *demand,
                    struct refusal *refusal)
{
    if (!licenses)
        return true;
    g_auto(GStrv) items = g_strsplit(licenses, ",", -1);
    demand->licenses = g_new0(struct license_use, g_strv_length(items) + 1);
    bool matched = true;
    for (char **item = items; *item; item++)
        matched = add_license(policy, g_strstrip(*item), demand, refusal) && matched;
    return matched;
}

void match_known_licenses(const struct policy *policy, const char *licenses, struct demand *demand)
{
    struct refusal ignored = {0};
    match_licenses(policy, licenses, demand, &ignored);
    g_free(ignored.detail);
}

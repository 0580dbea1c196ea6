/* `nodes`. */
#include "base/hostlist.h"
#include "base/size.h"
#include "formats/policy/reader.h"
#include "formats/policy/sizes.h"

#include <string.h>

struct node_entry {
    struct hardware hardware;
    const char *names;
    name_list partitions;
};

static bool read_cpu_count(struct reader *reader, const struct tree *value, void *target)
{
    int64_t count = 0;
    if (!read_integer(reader, value, 1, NODE_CPUS_MAX, &count))
        return false;
    *(int32_t *)target = (int32_t)count;
    return true;
}

static bool read_node_memory(struct reader *reader, const struct tree *value, void *target)
{
    int64_t memory_mib = 0;
    if (!read_size(reader, value, &memory_mib))
        return false;
    if (memory_mib < 1 || memory_mib > NODE_MEMORY_MAX_MIB)
        return reject(reader, value, "a node has from 1M to %s; leave `memory` out to ignore it",
                      size_format(NODE_MEMORY_MAX_MIB).text);
    *(int32_t *)target = (int32_t)memory_mib;
    return true;
}

static bool read_weight(struct reader *reader, const struct tree *value, void *target)
{
    return read_integer(reader, value, 0, UINT32_MAX, target);
}

static bool read_node_entry(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"names", read_host_list, offsetof(struct node_entry, names)},
        {"cores", read_cpu_count, offsetof(struct node_entry, hardware.cores)},
        {"threads_per_core", read_cpu_count,
         offsetof(struct node_entry, hardware.threads_per_core)},
        {"memory", read_node_memory, offsetof(struct node_entry, hardware.memory_mib)},
        {"gpus", NULL, 0},
        {"gpu_type", NULL, 0},
        {"resources", NULL, 0},
        {"gres", NULL, 0},
        {"tmp", NULL, 0},
        {"features", read_names, offsetof(struct node_entry, hardware.features)},
        {"cost", read_amount, offsetof(struct node_entry, hardware.cost)},
        {"weight", read_weight, offsetof(struct node_entry, hardware.weight)},
        {"partitions", read_partition_names, offsetof(struct node_entry, partitions)},
        {"like", NULL, 0},
        {0},
    };
    struct hardware *hardware = &((struct node_entry *)target)->hardware;
    hardware->threads_per_core = 1;
    hardware->weight = NODE_WEIGHT_DEFAULT;
    return read_fields(reader, value, fields, target) && expect_key(reader, value, "names") &&
           expect_key(reader, value, "cores") && read_node_resources(reader, value, hardware) &&
           ((int64_t)hardware->cores * hardware->threads_per_core <= NODE_CPUS_MAX ||
            reject(reader, value, "a node can have at most %d CPUs", NODE_CPUS_MAX));
}

/* The nodes so far. */
struct listing {
    GArray *nodes;
    GPtrArray *entries;  /* for each node, the tree that describes it in full */
    GHashTable *indices; /* by name, from 1 */
    GPtrArray *copies;
};

static bool add_nodes(struct reader *reader, const struct tree *place,
                      const struct node_entry *entry, struct listing *listing)
{
    g_autoptr(GPtrArray) names = hostlist_expand(entry->names, reader->error);
    if (!names)
        return located(reader, place, false);

    for (guint i = 0; i < names->len; i++) {
        struct node node = {policy_keep(reader->policy, names->pdata[i]), &entry->hardware};
        g_array_append_val(listing->nodes, node);
        g_ptr_array_add(listing->entries, (void *)place);
        if (!g_hash_table_insert(listing->indices, (char *)node.name,
                                 GUINT_TO_POINTER(listing->nodes->len)))
            return reject(reader, place, "node `%s` is listed twice", node.name);
    }
    return true;
}

/* The entry of the node that `like` names, with this one laid over it; NULL on error. */
static const struct tree *filled_in(struct reader *reader, const struct tree *like,
                                    struct listing *listing, int32_t *index)
{
    if (!expect_text(reader, like) || !expect_key(reader, like->parent, "names"))
        return NULL;
    *index = GPOINTER_TO_INT(g_hash_table_lookup(listing->indices, like->text)) - 1;
    if (*index < 0) {
        (void)reject(reader, like, "no node `%s` is listed above; name one node", like->text);
        return NULL;
    }
    struct tree *entry = tree_new(TREE_MAP, like->origin, like->line);
    entry->parent = like->parent->parent;
    entry->key = g_strdup(tree_child(like->parent, "names")->text);
    const struct tree *model = listing->entries->pdata[*index];
    tree_foreach (child, model)
        if (strcmp(child->key, "partitions") != 0)
            tree_append(entry, child->key, tree_copy(child));
    tree_merge(entry, tree_copy(like->parent));
    g_ptr_array_add(listing->copies, entry);
    return entry;
}

static bool list_entry(struct reader *reader, const struct tree *value, struct listing *listing)
{
    struct node_entry *entry = policy_alloc(reader->policy, 1, sizeof *entry);
    struct joiner joiner = {.like = -1, .first = (int32_t)listing->nodes->len};
    const struct tree *like = tree_given(value, "like");
    const struct tree *full = like ? filled_in(reader, like, listing, &joiner.like) : value;
    if (!full || !read_node_entry(reader, full, entry) || !add_nodes(reader, full, entry, listing))
        return false;
    if (!like && !entry->partitions)
        return true;
    joiner.partitions = entry->partitions;
    joiner.node_count = listing->nodes->len - joiner.first;
    g_array_append_val(reader->joiners, joiner);
    for (name_list name = entry->partitions; name && *name; name++)
        if (tree_given(tree_given(tree_given(reader->root, "partitions"), *name), "route"))
            return reject(reader, value, "partition `%s` has a `route`, and so no nodes", *name);
    return reader->joiners->len <= POLICY_JOINERS_MAX ||
           reject(reader, value, "at most %d entries can have `like` or `partitions`",
                  POLICY_JOINERS_MAX);
}

bool read_partition_nodes(struct reader *reader, const struct tree *value, void *target)
{
    struct partition *partition = target;
    if (!read_host_list(reader, value, &partition->nodes))
        return false;
    if (reader->joiners->len == 0)
        return true;
    g_autofree struct bitset *nodes = policy_node_set(reader->policy, partition->nodes, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < reader->joiners->len; i++) {
        const struct joiner *joiner = &g_array_index(reader->joiners, struct joiner, i);
        if (joiner->partitions ? !name_list_has(joiner->partitions, partition->name)
                               : !bitset_has(nodes, joiner->like))
            continue;
        reader->joined_count += joiner->node_count;
        if (reader->joined_count > POLICY_MEMBERSHIPS_MAX)
            return reject(reader, value, "at most %d nodes can join partitions, added up",
                          POLICY_MEMBERSHIPS_MAX);
        for (int32_t node = 0; node < joiner->node_count; node++)
            bitset_put(nodes, joiner->first + node, true);
    }
    policy_append_host_list(reader->policy, nodes, list);
    partition->nodes = policy_keep(reader->policy, list->str);
    return true;
}

static void set_nodes(struct policy *policy, const struct node *nodes, guint count)
{
    policy->nodes = policy_alloc(policy, count, sizeof *nodes);
    memcpy(policy->nodes, nodes, count * sizeof *nodes);
    policy->node_count = (int32_t)count;
    policy_index(policy);
}

bool read_nodes(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_kind(reader, value, TREE_LIST))
        return false;
    if (value->children->len == 0)
        return reject(reader, value, "the list is empty; leave `nodes` out to use the default");
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct node));
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    struct listing listing = {nodes, entries, indices, copies};
    tree_foreach (child, value)
        if (!list_entry(reader, child, &listing))
            return false;
    set_nodes(target, (struct node *)nodes->data, nodes->len);
    return policy_cpu_count(target) <= NODE_CPUS_MAX ||
           reject(reader, value, "the nodes can have at most %d CPUs in all", NODE_CPUS_MAX);
}

void use_single_node(struct policy *policy, const struct node *node)
{
    struct hardware *hardware = policy_alloc(policy, 1, sizeof *hardware);
    *hardware = *node->hardware;
    declare_found_gpus(policy, hardware);
    if (hardware->features) {
        guint count = g_strv_length((char **)hardware->features);
        const char **features = policy_alloc(policy, count + 1, sizeof *features);
        for (guint i = 0; i < count; i++)
            features[i] = policy_keep(policy, hardware->features[i]);
        hardware->features = features;
    }
    set_nodes(policy, &(struct node){policy_keep(policy, node->name), hardware}, 1);
}

static int64_t cpus_of(const struct policy *policy, const char *host_list)
{
    g_autofree struct bitset *nodes = policy_known_nodes(policy, host_list);
    return policy_cpus_of(policy, nodes);
}

void use_flat_pool(struct policy *policy, int32_t cpus)
{
    for (int32_t i = 0; i < policy->partition_count; i++)
        policy->partitions[i].nodes = NULL;
    for (int32_t i = 0; i < policy->reservation_count; i++) {
        struct reservation *reservation = &policy->reservations[i];
        if (reservation->nodes)
            reservation->cpus = cpus_of(policy, g_steal_pointer(&reservation->nodes));
        reservation->cpus = MIN(reservation->cpus, cpus);
    }
    for (int32_t i = 0; i < policy->outage_count; i++) {
        struct outage *outage = &policy->outages[i];
        outage->cpus += outage->nodes ? cpus_of(policy, outage->nodes) : 0;
        outage->nodes = outage->cpus ? NULL : outage->nodes;
    }
    /* A CPU of the pool costs what the cluster's cost on average. */
    struct hardware pool = {.cores = cpus, .threads_per_core = 1};
    for (int32_t i = 0; i < policy->node_count; i++)
        pool.cost += policy->nodes[i].hardware->cost;
    if (pool.cost > 0)
        pool.cost *= cpus / (double)policy_cpu_count(policy);
    use_single_node(policy, &(struct node){"pool", &pool});
}

/* `nodes`. */
#include "base/hostlist.h"
#include "base/size.h"
#include "formats/policy/reader.h"

#include <string.h>

struct node_entry {
    struct hardware hardware;
    const char *names;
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
        {0},
    };
    struct hardware *hardware = &((struct node_entry *)target)->hardware;
    hardware->threads_per_core = 1;
    return read_fields(reader, value, fields, target) && expect_key(reader, value, "names") &&
           expect_key(reader, value, "cores") && read_node_resources(reader, value, hardware) &&
           ((int64_t)hardware->cores * hardware->threads_per_core <= NODE_CPUS_MAX ||
            reject(reader, value, "a node can have at most %d CPUs", NODE_CPUS_MAX));
}

static bool add_nodes(struct reader *reader, const struct tree *place,
                      const struct node_entry *entry, GArray *nodes, GHashTable *seen)
{
    g_autoptr(GPtrArray) names = hostlist_expand(entry->names, reader->error);
    if (!names)
        return located(reader, place, false);

    for (guint i = 0; i < names->len; i++) {
        struct node node = {policy_keep(reader->policy, names->pdata[i]), &entry->hardware};
        if (!g_hash_table_add(seen, (char *)node.name))
            return reject(reader, place, "node `%s` is listed twice", node.name);
        g_array_append_val(nodes, node);
    }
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
    int32_t count = 0;
    const struct node_entry *entries =
        read_entries(reader, value, TREE_LIST, sizeof *entries, read_node_entry, &count);
    if (!entries)
        return false;
    if (count == 0)
        return reject(reader, value, "the list is empty; leave `nodes` out to use the default");
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct node));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < count; i++)
        if (!add_nodes(reader, tree_at(value, (guint)i), &entries[i], nodes, seen))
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
    g_autofree struct bitset *nodes = policy_node_set(policy, host_list, NULL);
    int64_t cpus = 0;
    bitset_foreach (index, nodes)
        cpus += hardware_cpus(policy->nodes[index].hardware);
    return cpus;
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
    /* A CPU of the pool costs what the cluster's cost on average. */
    struct hardware pool = {.cores = cpus, .threads_per_core = 1};
    for (int32_t i = 0; i < policy->node_count; i++)
        pool.cost += policy->nodes[i].hardware->cost;
    if (pool.cost > 0)
        pool.cost *= cpus / (double)policy_cpu_count(policy);
    use_single_node(policy, &(struct node){"pool", &pool});
}

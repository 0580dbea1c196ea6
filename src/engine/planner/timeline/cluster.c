#include "engine/planner/timeline/cluster.h"

#include "base/hostlist.h"

static struct bitset *cluster_nodes_named(const struct cluster *cluster, const char *list)
{
    if (!list)
        return policy_node_set(cluster->policy, NULL, NULL);
    struct bitset *nodes = bitset_new(cluster->policy->node_count);
    g_autoptr(GPtrArray) names = hostlist_expand(list, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        int32_t node = policy_node_index(cluster->policy, names->pdata[i]);
        if (node >= 0)
            bitset_put(nodes, node, true);
    }
    return nodes;
}

struct bitset *cluster_node_types_named(const struct cluster *cluster, const char *list)
{
    g_autofree struct bitset *nodes = cluster_nodes_named(cluster, list);
    struct bitset *node_types = bitset_new(cluster->node_type_count);
    bitset_foreach (node, nodes)
        bitset_put(node_types, cluster->node_type_of_node[node], true);
    return node_types;
}

static bool same_names(name_list a, name_list b)
{
    return a && b ? g_strv_equal(a, b) : a == b;
}

/* Policies often list like machines one by one. */
static gboolean hardware_equal(const void *left, const void *right)
{
    const struct hardware *a = left;
    const struct hardware *b = right;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        if (a->slots[slot].count != b->slots[slot].count ||
            a->slots[slot].resource != b->slots[slot].resource)
            return false;
    return a->cores == b->cores && a->threads_per_core == b->threads_per_core &&
           a->memory_mib == b->memory_mib && a->cost == b->cost && a->weight == b->weight &&
           same_names(a->features, b->features);
}

static guint hardware_hash(const void *key)
{
    const struct hardware *hardware = key;
    return (guint)hardware->cores * 31U + (guint)hardware->memory_mib + (guint)hardware->weight;
}

static void sort_by_hardware(struct cluster *cluster)
{
    g_autoptr(GHashTable) first_alike = g_hash_table_new(hardware_hash, hardware_equal);
    for (int32_t node = 0; node < cluster->policy->node_count; node++) {
        const struct hardware *hardware = cluster->policy->nodes[node].hardware;
        const int32_t *node_type = g_hash_table_lookup(first_alike, hardware);
        cluster->node_type_of_node[node] = node_type ? *node_type : cluster->node_type_count++;
        if (!node_type)
            g_hash_table_insert(first_alike, (void *)hardware, &cluster->node_type_of_node[node]);
    }
}

/* Splits every node type that lies partly inside the host list. */
static void split_node_types(struct cluster *cluster, const char *list)
{
    if (!list)
        return;
    g_autofree struct bitset *inside = cluster_nodes_named(cluster, list);
    g_autofree int32_t *new_node_type_plus_one =
        g_new0(int32_t, 2 * (size_t)cluster->node_type_count);
    cluster->node_type_count = 0;
    for (int32_t node = 0; node < cluster->policy->node_count; node++) {
        int32_t half = 2 * cluster->node_type_of_node[node] + bitset_has(inside, node);
        if (new_node_type_plus_one[half] == 0)
            new_node_type_plus_one[half] = ++cluster->node_type_count;
        cluster->node_type_of_node[node] = new_node_type_plus_one[half] - 1;
    }
}

static struct node_type node_type_new(const struct hardware *hardware, int32_t cluster_nodes)
{
    return (struct node_type){hardware, hardware_resources(hardware), berths_of(hardware),
                              .nodes = bitset_new(cluster_nodes)};
}

static void describe_node_types(struct cluster *cluster)
{
    const struct policy *policy = cluster->policy;
    cluster->node_types = g_new0(struct node_type, cluster->node_type_count);
    for (int32_t node = 0; node < policy->node_count; node++) {
        struct node_type *node_type = &cluster->node_types[cluster->node_type_of_node[node]];
        if (!node_type->nodes)
            *node_type = node_type_new(policy->nodes[node].hardware, policy->node_count);
        bitset_put(node_type->nodes, node, true);
        node_type->node_count++;
    }
}

static int compare_weights(const void *left, const void *right)
{
    int64_t a = (*(const struct node_type *const *)left)->hardware->weight;
    int64_t b = (*(const struct node_type *const *)right)->hardware->weight;
    return (a > b) - (a < b);
}

static void rank_weights(struct cluster *cluster)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (int32_t i = 0; i < cluster->node_type_count; i++)
        g_ptr_array_add(sorted, &cluster->node_types[i]);
    g_ptr_array_sort(sorted, compare_weights);
    int64_t lighter = 0;
    for (guint i = 0; i < sorted->len; i++) {
        lighter += i > 0 && compare_weights(&sorted->pdata[i - 1], &sorted->pdata[i]) != 0;
        ((struct node_type *)sorted->pdata[i])->first_rank = lighter;
    }
    /* The weights share the ranks. Up to 64 of them leave 32 bits for the idle fraction. */
    int64_t ranks = PACKING_RANKS >> MAX(g_bit_storage((gulong)lighter), 6);
    for (int32_t i = 0; i < cluster->node_type_count; i++) {
        cluster->node_types[i].first_rank *= ranks;
        cluster->node_types[i].idle_ranks = ranks / 4;
    }
}

static void describe_partitions(struct cluster *cluster)
{
    int32_t count = cluster->policy->partition_count;
    struct bitset **node_types = cluster->partition_node_types = g_new(struct bitset *, count);
    struct bitset **neighbours = cluster->partition_neighbours = g_new(struct bitset *, count);
    for (int32_t i = 0; i < count; i++) {
        const struct partition *partition = &cluster->policy->partitions[i];
        node_types[i] = partition->route ? bitset_new(cluster->node_type_count)
                                         : cluster_node_types_named(cluster, partition->nodes);
        neighbours[i] = bitset_new(count);
        for (int32_t j = 0; j <= i; j++) {
            bool overlap = bitset_intersects(node_types[i], node_types[j]);
            bitset_put(neighbours[i], j, overlap);
            bitset_put(neighbours[j], i, overlap);
        }
    }
}

/* While the islands are being found, a node type names only some earlier one of its own. */
static int32_t first_of_island(const struct node_type *node_types, int32_t index)
{
    while (node_types[index].island != index)
        index = node_types[index].island;
    return index;
}

static void find_islands(struct cluster *cluster)
{
    struct node_type *node_types = cluster->node_types;
    for (int32_t i = 0; i < cluster->node_type_count; i++)
        node_types[i].island = i;
    for (int32_t i = 0; i < cluster->policy->partition_count; i++) {
        const struct bitset *linked = cluster->partition_node_types[i];
        int32_t first = bitset_next(linked, 0);
        bitset_foreach (each, linked) {
            int32_t a = first_of_island(node_types, first);
            int32_t b = first_of_island(node_types, each);
            node_types[MAX(a, b)].island = MIN(a, b);
        }
    }
    for (int32_t i = 0; i < cluster->node_type_count; i++)
        node_types[i].island = node_types[node_types[i].island].island;
}

static void find_partition_islands(struct cluster *cluster)
{
    cluster->partition_islands = g_new(int32_t, cluster->policy->partition_count);
    for (int32_t i = 0; i < cluster->policy->partition_count; i++) {
        cluster->partition_islands[i] = -1;
        bitset_foreach (each, cluster->partition_node_types[i])
            cluster->partition_islands[i] = cluster->node_types[each].island;
    }
}

struct cluster *cluster_new(const struct policy *policy, const GPtrArray *reservations)
{
    g_assert(policy->node_count > 0);
    struct cluster *cluster = g_new0(struct cluster, 1);
    cluster->policy = policy;
    cluster->cpus = policy_cpu_count(policy);
    cluster->node_type_of_node = g_new0(int32_t, policy->node_count);
    sort_by_hardware(cluster);
    for (int32_t i = 0; i < policy->partition_count; i++)
        split_node_types(cluster, policy->partitions[i].nodes);
    for (guint i = 0; i < reservations->len; i++)
        split_node_types(cluster, ((const struct reservation *)reservations->pdata[i])->nodes);
    describe_node_types(cluster);
    rank_weights(cluster);
    describe_partitions(cluster);
    find_islands(cluster);
    find_partition_islands(cluster);
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    for (int32_t i = 0; i < cluster->node_type_count; i++)
        g_free(cluster->node_types[i].nodes);
    for (int32_t i = 0; i < cluster->policy->partition_count; i++) {
        g_free(cluster->partition_node_types[i]);
        g_free(cluster->partition_neighbours[i]);
    }
    g_free(cluster->partition_node_types);
    g_free(cluster->partition_neighbours);
    g_free(cluster->partition_islands);
    g_free(cluster->node_types);
    g_free(cluster->node_type_of_node);
    g_free(cluster);
}

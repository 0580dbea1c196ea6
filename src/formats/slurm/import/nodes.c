/* `nodes` and `licenses`. */
#include "base/hostlist.h"
#include "formats/slurm/import/importer.h"

#include <inttypes.h>
#include <string.h>

#define TOPOLOGY_COUNT_MAX 65535

static int64_t topology_count(struct importer *importer, const struct slurm_entry *entry,
                              const char *keys)
{
    int64_t count = import_count(importer, entry, keys, 0);
    if (count <= TOPOLOGY_COUNT_MAX)
        return count;
    import_fail(importer, entry, "%s can be at most %d", keys, TOPOLOGY_COUNT_MAX);
    return 0;
}

/* Where `CPUs` counts cores, Slurm hands out cores, and their threads are of no account. */
static void add_cpus(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    int64_t cpus = topology_count(importer, entry, "CPUs,Procs");
    int64_t boards = topology_count(importer, entry, "Boards");
    int64_t per_board = topology_count(importer, entry, "SocketsPerBoard");
    int64_t sockets = topology_count(importer, entry, "Sockets");
    int64_t per_socket = topology_count(importer, entry, "CoresPerSocket");
    int64_t given_threads = topology_count(importer, entry, "ThreadsPerCore");
    int64_t threads = MAX(given_threads, 1);
    bool counts_all_boards =
        !per_board && cpus &&
        (cpus == sockets * per_socket * threads || cpus == sockets * per_socket);
    sockets = (per_board ? per_board : sockets) * (counts_all_boards ? 1 : MAX(boards, 1));
    int64_t cores = MAX(sockets, MAX(boards, 1)) * MAX(per_socket, 1);

    bool is_complete = sockets && per_socket;
    if (cpus && is_complete && cpus != cores * threads && cpus != cores && cpus != sockets) {
        omit(importer, entry, "CPUs,Procs",
             "it contradicts the sockets, cores and threads, which were taken instead");
    } else if (cpus && cpus != cores * threads) {
        threads = is_complete || cpus % threads ? 1 : threads;
        cores = cpus / threads;
    }
    int64_t reserved_cores = import_count(importer, entry, "CoreSpecCount", 0);
    yaml_add(map, "cores", yaml_number(importer, (double)MAX(cores - reserved_cores, 1)));
    if (threads > 1)
        yaml_add(map, "threads_per_core", yaml_number(importer, (double)threads));
}

/* Slurm's default of 1 MiB means that nobody stated it. */
static void add_memory(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    int64_t memory_mib = import_size_mib(importer, entry, "RealMemory") -
                         import_size_mib(importer, entry, "MemSpecLimit");
    if (memory_mib > 1)
        yaml_add(map, "memory", yaml_size(importer, memory_mib));
}

struct gpus {
    struct {
        const char *type;
        int64_t count;
    } groups[RESOURCE_SLOTS];
    int type_count;
    int64_t total;
    bool is_mixed; /* some have no type, or there are too many types */
};

static void count_gpus(struct gpus *gpus, const char *type, int64_t count)
{
    int at = 0;
    while (type && at < gpus->type_count && strcmp(gpus->groups[at].type, type) != 0)
        at++;
    gpus->total += count;
    if (!type || at == RESOURCE_SLOTS) {
        gpus->is_mixed = true;
        return;
    }
    gpus->groups[at].type = type;
    gpus->groups[at].count += count;
    gpus->type_count = MAX(gpus->type_count, at + 1);
}

/* `gpu[:TYPE][:no_consume][:COUNT]`, perhaps with the sockets after it, as in `(S:0,1)`. */
static void read_resource(struct importer *importer, const struct slurm_entry *entry, char *item,
                          struct gpus *gpus)
{
    if (strchr(item, ')') && !strchr(item, '('))
        return;
    item[strcspn(item, "(")] = '\0';
    g_auto(GStrv) parts = g_strsplit(item, ":", 4);
    guint length = g_strv_length(parts);
    if (length == 0 || g_ascii_isdigit(*item))
        return;
    if (!slurm_list_has("gpu", parts[0]) || strstr(item, ":no_consume")) {
        omit_as(importer, entry, "Gres", import_text(importer, "Gres=%.80s", item),
                "of generic resources, mete counts only GPUs that jobs consume");
        return;
    }
    int64_t count = 1;
    GError *cause = NULL;
    length -= length > 1 && count_parse(parts[length - 1], &count, length > 2 ? &cause : NULL);
    import_blame(importer, slurm_setting(entry, "Gres"), cause);
    if (count > 0)
        count_gpus(gpus, length > 1 && *parts[1] ? import_text(importer, "%s", parts[1]) : NULL,
                   count);
}

static void add_gpus(struct importer *importer, struct site_node *node, GString *map)
{
    struct gpus gpus = {0};
    g_auto(GStrv) items = slurm_items(node->entry, "Gres");
    for (char **item = items; *item && import_afford(importer, node->entry, 1); item++)
        read_resource(importer, node->entry, *item, &gpus);
    node->has_gpus = gpus.total > 0;
    if (gpus.is_mixed && gpus.type_count > 0)
        omit(importer, node->entry, "Gres", "these GPUs are counted without their types");
    if (gpus.type_count > 1 && !gpus.is_mixed) {
        g_autoptr(GString) types = g_string_new(NULL);
        for (int i = 0; i < gpus.type_count; i++)
            yaml_add(types, yaml_name(importer, gpus.groups[i].type),
                     yaml_number(importer, (double)gpus.groups[i].count));
        yaml_add(map, "gpus", import_text(importer, "{%s}", types->str));
    } else if (node->has_gpus) {
        yaml_add(map, "gpus", yaml_number(importer, (double)gpus.total));
        node->gpu_type = gpus.is_mixed ? NULL : gpus.groups[0].type;
    }
    if (node->gpu_type)
        yaml_add(map, "gpu_type", yaml_name(importer, node->gpu_type));
}

static void add_features(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    g_auto(GStrv) items = slurm_items(entry, "Feature,Features");
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, entry, 1); item++)
        g_ptr_array_add(features, *item);
    yaml_add_names(importer, map, "features", features);
}

static void remember_nodes(struct importer *importer, struct site_node node)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) names =
        hostlist_expand(import_host_list(importer, node.entry->name), &cause);
    if (!names) {
        import_fail(importer, node.entry, "%s", cause->message);
        return;
    }
    if (importer->nodes->len + names->len > HOSTLIST_MAX_NAMES)
        import_fail(importer, node.entry, "a policy can have at most %d nodes", HOSTLIST_MAX_NAMES);
    for (guint i = 0; i < names->len && !importer->error; i++) {
        node.name = g_string_chunk_insert(importer->result->texts, names->pdata[i]);
        g_array_append_val(importer->nodes, node);
        if (!g_hash_table_insert(importer->node_indices, (char *)node.name,
                                 GUINT_TO_POINTER(importer->nodes->len)))
            import_fail(importer, node.entry, "node `%s` is listed twice", node.name);
    }
}

/* Registers the entry's nodes, and gives the keys that describe them. */
static const char *hardware_of(struct importer *importer, const struct slurm_entry *entry)
{
    struct site_node node = {.entry = entry};
    g_autoptr(GString) map = g_string_new(NULL);
    add_cpus(importer, entry, map);
    add_memory(importer, entry, map);
    add_gpus(importer, &node, map);
    add_features(importer, entry, map);
    remember_nodes(importer, node);

    const char *state = slurm_value(entry, "State");
    if (state && !slurm_list_has("UNKNOWN,IDLE", state))
        omit(importer, entry, "State", "the policy counts these nodes as if they were up");
    return import_text(importer, "%s", map->str);
}

/* Writes the names that have gathered, if any, and empties them. */
static void write_alike(struct importer *importer, GPtrArray *names, const char *hardware)
{
    g_autoptr(GString) list = g_string_new(names->len == 1 ? names->pdata[0] : NULL);
    if (names->len > 1)
        hostlist_append(list, (const char *const *)names->pdata, names->len);
    if (names->len > 0)
        put_line(importer, "  - {names: %s, %s}", yaml_name(importer, list->str), hardware);
    g_ptr_array_set_size(names, 0);
}

struct weighed {
    int64_t weight;
    const struct slurm_entry *entry;
};

static int compare_weights(const void *a, const void *b)
{
    int64_t first = ((const struct weighed *)a)->weight;
    int64_t second = ((const struct weighed *)b)->weight;
    return (first > second) - (first < second);
}

/* Lines of one node each are joined where the nodes are alike. */
static void write_in_order(struct importer *importer, const GArray *order)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *previous = NULL;
    for (guint i = 0; i < order->len && !importer->error; i++) {
        const struct slurm_entry *entry = g_array_index(order, struct weighed, i).entry;
        const char *hardware = hardware_of(importer, entry);
        const char *list = import_host_list(importer, entry->name);
        bool is_list = strpbrk(list, "[,");
        if (is_list || g_strcmp0(hardware, previous) != 0)
            write_alike(importer, names, previous);
        g_ptr_array_add(names, (char *)list);
        if (is_list)
            write_alike(importer, names, hardware);
        previous = hardware;
    }
    write_alike(importer, names, previous);
}

void write_nodes(struct importer *importer)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(struct weighed));
    entries_foreach (const struct slurm_entry, entry, importer->site->nodes) {
        struct weighed node = {import_count(importer, entry, "Weight", 1), entry};
        if (!slurm_value_has(entry, "State", "FUTURE")) {
            g_array_append_val(order, node);
            continue;
        }
        omit(importer, entry, "State", "these nodes do not exist yet, and are left out");
        for (guint i = 0; i < entry->settings->len; i++)
            g_array_index(entry->settings, struct slurm_setting, i).used = true;
    }
    if (order->len == 0)
        return;
    g_array_sort(order, compare_weights);
    put_section(
        importer, "nodes",
        "In order of Slurm's Weight: of nodes that are equally busy, mete fills the first.");
    write_in_order(importer, order);
}

/* `matlab:200`, or in older files `matlab*200`. One that is repeated adds up. */
void write_licenses(struct importer *importer)
{
    g_auto(GStrv) items = slurm_items(importer->cluster, "Licenses");
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, importer->cluster, 10); item++) {
        char *written_count = *item;
        char *name = strsep(&written_count, ":*=");
        int64_t count = 1;
        GError *cause = NULL;
        if (written_count && !count_parse(written_count, &count, &cause))
            import_blame(importer, slurm_setting(importer->cluster, "Licenses"), cause);
        count += (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name));
        if (strcmp(name, GATE_LICENSE) != 0 &&
            g_hash_table_insert(counts, name, GSIZE_TO_POINTER(MIN(count, INT32_MAX))))
            g_ptr_array_add(names, name);
    }
    if (names->len > 0)
        put_section(importer, "licenses", "Counted across the cluster.");
    entries_foreach (const char, name, names)
        put_line(importer, "  %s: %zu", yaml_name(importer, name),
                 GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name)));
}

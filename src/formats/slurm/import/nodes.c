/* `nodes`. */
#include "base/hostlist.h"
#include "base/text.h"
#include "formats/slurm/import/importer.h"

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

struct topology {
    int64_t cores;
    int64_t threads; /* of each core */
};

/* Where `CPUs` counts cores or sockets, Slurm hands those out, and threads are of no account. */
static struct topology topology_of(struct importer *importer, const struct slurm_entry *entry)
{
    const char *cpus_key = slurm_prevailing_key(entry, "CPUs", "Procs");
    int64_t cpus = topology_count(importer, entry, cpus_key);
    int64_t boards = topology_count(importer, entry, "Boards");
    int64_t per_board = topology_count(importer, entry, "SocketsPerBoard");
    int64_t sockets = topology_count(importer, entry, "Sockets");
    int64_t per_socket = topology_count(importer, entry, "CoresPerSocket");
    int64_t threads = topology_count(importer, entry, "ThreadsPerCore");
    boards = MAX(boards, 1);
    per_socket = MAX(per_socket, 1);
    threads = MAX(threads, 1);
    if (per_board)
        sockets = boards * per_board;
    else if (!sockets)
        sockets =
            cpus && cpus % (per_socket * threads) == 0 ? cpus / (per_socket * threads) : boards;
    int64_t cores = sockets * per_socket;
    if (cpus && cpus != cores * threads && (cpus == cores || cpus == sockets))
        return (struct topology){cpus, 1};
    if (cpus && cpus != cores * threads)
        omit(
            importer, entry, cpus_key,
            "it contradicts the sockets, cores and threads, which were taken instead, as in Slurm");
    return (struct topology){cores, threads};
}

/* The cores that have a CPU of CpuSpecList, which is like `0-3,8`. */
static int64_t listed_cores(struct importer *importer, const struct slurm_entry *entry,
                            struct topology topology)
{
    g_auto(GStrv) ranges = slurm_items(entry, "CpuSpecList");
    g_autofree struct bitset *cores = bitset_new((int32_t)MIN(topology.cores, TOPOLOGY_COUNT_MAX));
    for (char **range = ranges; *range && import_afford(importer, entry, cores->size); range++) {
        char *last_text = *range;
        const char *first_text = strsep(&last_text, "-");
        int64_t most = cores->size * topology.threads - 1;
        int64_t first = 0;
        int64_t last = 0;
        if (!text_to_integer(first_text, 0, most, &first, NULL) ||
            !text_to_integer(last_text ? last_text : first_text, first, most, &last, NULL))
            return 0; /* Slurm drops the whole list */
        for (int64_t core = first / topology.threads; core <= last / topology.threads; core++)
            bitset_put(cores, (int32_t)core, true);
    }
    return bitset_count(cores, 0, cores->size);
}

static void add_cpus(struct importer *importer, const struct slurm_entry *entry,
                     struct stock *stock, GString *map)
{
    struct topology topology = topology_of(importer, entry);
    int64_t counted = import_count(importer, entry, "CoreSpecCount", 0);
    int64_t reserved =
        slurm_value(entry, "CpuSpecList") ? listed_cores(importer, entry, topology) : 0;
    if (!reserved)
        reserved = counted < topology.cores ? counted : 1;
    int64_t cores = MAX(topology.cores - reserved, 1);
    stock->cpus = MIN(cores, NODE_CPUS_MAX) * topology.threads;
    yaml_add(map, "cores", yaml_number(importer, (double)cores));
    if (topology.threads > 1)
        yaml_add(map, "threads_per_core", yaml_number(importer, (double)topology.threads));
}

bool counts_memory(const struct importer *importer)
{
    const char *parameters = slurm_value(importer->cluster, "SelectTypeParameters");
    return !slurm_list_has(parameters, "CR_Core") && !slurm_list_has(parameters, "CR_CPU") &&
           !slurm_list_has(parameters, "CR_Socket");
}

/* Slurm's default of 1 MiB means that nobody stated it. */
static void add_memory(struct importer *importer, const struct slurm_entry *entry,
                       struct stock *stock, GString *map)
{
    int64_t real_mib = import_size_mib(importer, entry, "RealMemory");
    int64_t kept_mib = import_size_mib(importer, entry, "MemSpecLimit");
    stock->memory_mib = real_mib - (kept_mib < real_mib ? kept_mib : 0);
    if (stock->memory_mib > 1 && counts_memory(importer))
        yaml_add(map, "memory", yaml_size(importer, stock->memory_mib));
}

/* A node's own line goes before the default, and within one line `Feature` before `Features`. */
const char *features_key(const struct slurm_entry *node)
{
    const struct slurm_setting *one = slurm_setting(node, "Feature");
    const struct slurm_setting *other = slurm_setting(node, "Features");
    return one && other && one->line == other->line ? "Feature" : "Feature,Features";
}

static void add_features(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    g_auto(GStrv) items = slurm_items(entry, features_key(entry));
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, entry, 1); item++)
        g_ptr_array_add(features, *item);
    yaml_add_names(importer, map, "features", features);
}

static void add_weight(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    int64_t weight = import_count(importer, entry, "Weight",
                                  slurm_value(entry, "Weight") ? UINT32_MAX : NODE_WEIGHT_DEFAULT);
    if (weight != NODE_WEIGHT_DEFAULT)
        yaml_add(map, "weight", yaml_number(importer, (double)MIN(weight, UINT32_MAX - 1)));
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
    struct stock *stock = import_own(importer, g_new0(struct stock, 1));
    g_autoptr(GString) map = g_string_new(NULL);
    add_cpus(importer, entry, stock, map);
    add_memory(importer, entry, stock, map);
    add_node_resources(importer, entry, stock, map);
    add_features(importer, entry, map);
    add_weight(importer, entry, map);
    remember_nodes(importer, (struct site_node){NULL, entry, stock});

    const char *state = slurm_value(entry, "State");
    if (state && !slurm_list_has("UNKNOWN,IDLE,CLOUD", state))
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

/* Lines of one node each are joined where the nodes are alike. */
static void write_in_order(struct importer *importer, const GPtrArray *entries)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *previous = NULL;
    for (guint i = 0; i < entries->len && !importer->error; i++) {
        const struct slurm_entry *entry = entries->pdata[i];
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
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    entries_foreach (const struct slurm_entry, entry, importer->site->nodes) {
        if (!slurm_value_has(entry, "State", "FUTURE")) {
            g_ptr_array_add(present, (void *)entry);
            continue;
        }
        omit(importer, entry, "State", "these nodes do not exist yet, and are left out");
        for (guint i = 0; i < entry->settings->len; i++)
            g_array_index(entry->settings, struct slurm_setting, i).used = true;
    }
    if (present->len == 0)
        return;
    put_section(importer, "nodes", "Those of a lower `weight` are used first.");
    write_in_order(importer, present);
}

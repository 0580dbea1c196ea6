#include "base/text.h"
#include "cli/slurm_compat/cluster.h"
#include "cli/slurm_compat/jobs.h"

#include <string.h>

static const struct field fields[] = {
    {"AllocMem", "memory_used_mib", AS_TEXT, NULL, 0, 0, "ALLOCMEM"},
    {"Available", NULL, AS_TEXT, "up", 0, 'a', "AVAIL"},
    {"Cluster", NULL, AS_TEXT, CLUSTER_NAME, 0, 'V', "CLUSTER"},
    {"Cores", "cores", AS_TEXT, NULL, 0, 'Y', "CORES"},
    {"CPUs", "cpus", AS_TEXT, NULL, 0, 'c', "CPUS"},
    {"CPUsState", "total_cpu_states", AS_TEXT, NULL, 0, 'C', "CPUS(A/I/O/T)"},
    {"DefaultTime", "default_time_s", AS_SHORT_CLOCK, "n/a", 0, 'L', "DEFAULTTIME"},
    {"Disk", "tmp_mib", AS_TEXT, "0", 0, 'd', "TMP_DISK"},
    {"Features", "features", AS_TEXT, "(null)", 0, 'f', "AVAIL_FEATURES"},
    {"features_act", "features", AS_TEXT, "(null)", 0, 'b', "ACTIVE_FEATURES"},
    {"FreeMem", "memory_free_mib", AS_TEXT, NULL, 0, 'e', "FREE_MEM"},
    {"Gres", "gres", AS_TEXT, "(null)", 0, 'G', "GRES"},
    {"GresUsed", "gres_used", AS_TEXT, "(null)", 0, 0, "GRES_USED"},
    {"Groups", "allow_groups", AS_TEXT, "all", 0, 'g', "GROUPS"},
    {"Memory", "memory_mib", AS_TEXT, NULL, 0, 'm', "MEMORY"},
    {"NodeAI", "total_nodes_used", AS_TEXT, NULL, 0, 'A', "NODES(A/I)"},
    {"NodeAIOT", "total_node_states", AS_TEXT, NULL, 0, 'F', "NODES(A/I/O/T)"},
    {"NodeHost", "name", AS_TEXT, NULL, 0, 'n', "HOSTNAMES"},
    {"NodeList", "node_list", AS_TEXT, NULL, 0, 'N', "NODELIST"},
    {"Nodes", "node_count", AS_TEXT, NULL, 0, 'D', "NODES"},
    {"Partition", "starred", AS_TEXT, NULL, 0, 'P', "PARTITION"},
    {"PartitionName", "partition", AS_TEXT, NULL, 0, 'R', "PARTITION"},
    {"Reason", "reason", AS_USERS_TEXT, "none", 0, 'E', "REASON"},
    {"SocketCoreThread", "shape", AS_TEXT, NULL, 0, 'z', "S:C:T"},
    {"Sockets", NULL, AS_TEXT, "1", 0, 'X', "SOCKETS"},
    {"StateCompact", "state_code", AS_TEXT, NULL, 0, 't', "STATE"},
    {"StateLong", "state", AS_TEXT, NULL, 0, 'T', "STATE"},
    {"Threads", "threads_per_core", AS_TEXT, NULL, 0, 'Z', "THREADS"},
    {"Time", "max_time_s", AS_SHORT_CLOCK, "infinite", 0, 'l', "TIMELIMIT"},
    {"TimeStamp", NULL, AS_TEXT, "Unknown", 0, 'H', "TIMESTAMP"},
    {"User", NULL, AS_TEXT, "Unknown", 0, 'u', "USER"},
    {"Weight", NULL, AS_TEXT, "1", 0, 'w', "WEIGHT"},
    {0},
};

static const char *chosen_format(const struct slurm_line *line)
{
    bool is_long = line_value(line, "long") != NULL;
    if (line_value(line, "format"))
        return line_value(line, "format");
    if (line_value(line, "list-reasons"))
        return "%20E %9u %19H %N";
    if (line_value(line, "summarize"))
        return "%#P %.5a %.10l %.16F %N";
    if (line_value(line, "Node"))
        return is_long ? "%#N %.7D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                       : "%#N %.7D %.#P %6t";
    if (g_getenv("SINFO_FORMAT"))
        return g_getenv("SINFO_FORMAT");
    return is_long ? "%#P %.5a %.10l %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

/* Nodes share a line where they agree in every column that is not a total. */
static char *line_key(const struct layout *layout, const json_t *row, bool by_node)
{
    GString *key = g_string_new("");
    if (by_node)
        g_string_printf(key, "%s\n%s", json_text_at(row, "name"), json_text_at(row, "partition"));
    for (unsigned i = 0; i < layout_column_count(layout); i++) {
        const struct field *field = layout_field(layout, i);
        g_autofree char *text = field_text(field, row, 0);
        if (field->path && !g_str_has_prefix(field->path, "total_") &&
            !g_str_has_prefix(field->path, "node_"))
            g_string_append_printf(key, "\n%s", text);
    }
    return g_string_free(key, FALSE);
}

static bool is_in_state(const json_t *node, const char *states)
{
    bool is_used = json_integer_at(node, "cpus_used") > 0;
    return !states || text_list_has(states, "all") ||
           text_list_has(states, json_text_at(node, "state")) ||
           text_list_has(states, json_text_at(node, "state_code")) ||
           (is_used && text_list_has(states, "alloc")) ||
           (json_flag_at(node, "drained") && text_list_has(states, "drain"));
}

/* A row for each node of each partition, with the facts of both. */
static json_t *pair_up(const json_t *partitions, const char *states)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        json_t *partition = json_array_get(partitions, i);
        const json_t *members = json_object_get(partition, "members");
        for (size_t k = 0; k < json_array_size(members); k++) {
            if (!is_in_state(json_array_get(members, k), states))
                continue;
            json_t *pair = json_copy(partition);
            json_object_update(pair, json_array_get(members, k));
            row_put(pair, "partition_rank", json_integer((json_int_t)i));
            json_array_append_new(pairs, pair);
        }
    }
    return pairs;
}

static json_t *lines_of(const struct layout *layout, const json_t *pairs, bool by_node)
{
    g_autoptr(Json) groups = json_object();
    size_t i = 0;
    json_t *each = NULL;
    json_array_foreach (pairs, i, each) {
        g_autofree char *key = line_key(layout, each, by_node);
        if (!json_object_get(groups, key))
            row_put(groups, key, json_object());
        json_object_set(json_object_get(groups, key), json_text_at(each, "name"), each);
    }
    json_t *lines = json_array();
    const char *key = NULL;
    json_object_foreach (groups, key, each) {
        g_autoptr(Json) nodes = json_array();
        for (void *at = json_object_iter(each); at; at = json_object_iter_next(each, at))
            json_array_append(nodes, json_object_iter_value(at));
        json_t *row = json_copy(json_array_get(nodes, 0));
        nodes_total(row, nodes);
        json_array_append_new(lines, row);
    }
    return lines;
}

static json_t *select_pairs(const struct slurm_line *line, GError **error)
{
    g_autofree char *partitions = line_list(line, "partition");
    const char *asked = line_value(line, "list-reasons") ? "drain" : line_value(line, "states");
    g_autofree char *states = asked ? g_ascii_strdown(asked, -1) : NULL;
    g_auto(GStrv) each = g_strsplit(states ? states : "", ",", -1);
    for (char **state = each; *state; state++) {
        if (!text_list_has("all,idle,mix,mixed,alloc,allocated,drain,drained,drng,draining,down,"
                           "comp,completing,fail,maint,resv,reserved,unknown",
                           *state)) {
            (void)failure(error, "Invalid node state specified: %s", *state);
            return NULL;
        }
    }
    const char *nodes = line_value(line, "nodes");
    g_autofree char *names = nodes ? host_names(nodes, error) : NULL;
    g_autoptr(Json) site = !nodes || names ? cluster_fetch(error) : NULL;
    if (!site)
        return NULL;
    json_t *pairs = pair_up(json_object_get(site, "partitions"), states);
    rows_keep(pairs, "partition", partitions);
    rows_keep(pairs, "name", names);
    return pairs;
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(Layout) layout = layout_new(fields, line);
    bool by_node = line_value(line, "Node") != NULL;
    bool has_format = line_value(line, "Format")
                          ? layout_read_long(&layout, line_value(line, "Format"), &error)
                          : layout_read_letters(&layout, chosen_format(line), &error);
    g_autoptr(Json) pairs = has_format ? select_pairs(line, &error) : NULL;
    if (!pairs)
        return slurm_fail(error);
    g_autoptr(Json) lines = lines_of(&layout, pairs, by_node);
    rows_sort_by(lines, "state_rank");
    rows_sort_by(lines, "partition_rank");
    if (by_node)
        rows_sort_by(lines, "name");
    if (line_value(line, "sort") && !layout_sort(&layout, lines, line_value(line, "sort"), &error))
        return slurm_fail(error);
    if (line_value(line, "long"))
        layout_print_date(&layout);
    layout_print(&layout, lines);
    return 0;
}

static const struct slurm_option options[] = {
    {"partition|partitions", 'p', "LIST", "Only these partitions"},
    {"nodes", 'n', "NODES", "Only these nodes"},
    {"states", 't', "LIST", "Only nodes in these states"},
    {"Node", 'N', NULL, "A line for each node of each partition"},
    {"summarize", 's', NULL, "A line for each partition"},
    {"list-reasons", 'R', NULL, "Why nodes are drained"},
    {"long", 'l', NULL, "More columns"},
    {"format", 'o', "FORMAT", "Columns by letter: '%P %C'"},
    {"Format", 'O', "LIST", "Columns by name: NodeHost,Gres:30"},
    {"sort", 'S', "LIST", "Order by these letters: P,-D"},
    {"noheader", 'h', NULL, "No headings"},
    CLUSTERS_OPTION,
    {"all", 'a'},
    {"exact", 'e'},
    {"responding", 'r'},
    {"noconvert"},
    {"local"},
    {0},
};

const struct slurm_command slurm_sinfo = {
    .name = "sinfo",
    .summary = "List the partitions and their nodes",
    .example = "sinfo -o '%P %l %C %G'",
    .options = options,
    .run = run,
};

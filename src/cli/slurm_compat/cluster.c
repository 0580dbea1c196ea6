#include "cli/slurm_compat/cluster.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "cli/client.h"
#include "model/gres.h"

#include <inttypes.h>
#include <string.h>

/* In the order in which sinfo lists them. */
static const char *const node_states[][3] = {
    {"drained", "drain", "IDLE+DRAIN"}, {"draining", "drng", "MIXED+DRAIN"},
    {"mixed", "mix", "MIXED"},          {"allocated", "alloc", "ALLOCATED"},
    {"idle", "idle", "IDLE"},
};

static void put_gres(json_t *node, const char *field, const char *key)
{
    g_autoptr(GString) list = g_string_new(NULL);
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(node, "resources"), i, item)
        gres_append(list, json_text_at(item, "name"),
                    json_integer_at(item, key) *
                        (json_flag_at(item, "is_size") ? BYTES_PER_MIB : 1));
    if (list->len > 0)
        row_put(node, field, json_text(list->str));
}

static void describe_node(json_t *node)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node_states); i++) {
        if (g_strcmp0(json_text_at(node, "state"), node_states[i][0]) != 0)
            continue;
        row_put(node, "state_rank", json_integer((json_int_t)i));
        row_put(node, "state_code", json_string(node_states[i][1]));
        row_put(node, "state_flags", json_string(node_states[i][2]));
    }
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(node, "resources"), index, item)
        if (g_strcmp0(json_text_at(item, "name"), RESOURCE_TMP_NAME) == 0)
            row_put(node, "tmp_mib", json_integer(json_integer_at(item, "count")));
    put_gres(node, "gres", "count");
    put_gres(node, "gres_used", "used");
    row_put(node, "shape",
            json_sprintf("1:%" PRId64 ":%" PRId64, json_integer_at(node, "cores"),
                         json_integer_at(node, "threads_per_core")));
    row_put(
        node, "memory_free_mib",
        json_integer(MAX(
            json_integer_at(node, "memory_mib") - json_integer_at(node, "memory_used_mib"), 0)));
}

/* Allocated, idle, other and in all. */
static json_t *tally_text(int64_t used, int64_t idle, int64_t total)
{
    return json_sprintf("%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, used, idle,
                        total - used - idle, total);
}

void nodes_total(json_t *row, const json_t *nodes)
{
    size_t count = json_array_size(nodes);
    g_autofree const char **names = g_new0(const char *, count + 1);
    struct {
        int64_t used, idle, total;
    } cpus = {0}, whole = {0};
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(nodes, i);
        int64_t used = json_integer_at(node, "cpus_used");
        bool is_open = !json_flag_at(node, "drained");
        names[i] = json_text_at(node, "name");
        cpus.used += used;
        cpus.idle += is_open ? json_integer_at(node, "cpus") - used : 0;
        cpus.total += json_integer_at(node, "cpus");
        whole.used += used > 0;
        whole.idle += is_open && used == 0;
    }
    g_autoptr(GString) list = g_string_new("");
    hostlist_append(list, names, count);
    row_put(row, "node_list", json_text(list->str));
    row_put(row, "node_count", json_integer((json_int_t)count));
    row_put(row, "total_cpus", json_integer(cpus.total));
    row_put(row, "total_cpu_states", tally_text(cpus.used, cpus.idle, cpus.total));
    row_put(row, "total_node_states", tally_text(whole.used, whole.idle, (int64_t)count));
    row_put(row, "total_nodes_used", json_sprintf("%" PRId64 "/%" PRId64, whole.used, whole.idle));
}

static json_t *tres_of(const json_t *nodes)
{
    int64_t cpus = 0;
    int64_t memory_mib = 0;
    int64_t gpus = 0;
    size_t i = 0;
    const json_t *node = NULL;
    json_array_foreach (nodes, i, node) {
        cpus += json_integer_at(node, "cpus");
        memory_mib += json_integer_at(node, "memory_mib");
        gpus += json_integer_at(node, "gpus");
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "cpu=%" PRId64 ",mem=%" PRId64 "M,node=%zu", cpus, memory_mib,
                    json_array_size(nodes));
    if (gpus > 0)
        g_string_append_printf(text, ",gres/gpu=%" PRId64, gpus);
    return json_string(text->str);
}

json_t *cluster_fetch(GError **error)
{
    g_autoptr(Json) nodes = client_call(NULL, "nodes", NULL, error);
    json_t *site = nodes ? client_call(NULL, "site", NULL, error) : NULL;
    if (!site)
        return NULL;
    size_t i = 0;
    json_t *each = NULL;
    json_array_foreach (nodes, i, each)
        describe_node(each);
    const json_t *partitions = json_object_get(site, "partitions");
    json_array_foreach (partitions, i, each) {
        const json_t *indices = json_object_get(each, "node_indices");
        json_t *members = json_array();
        for (size_t k = 0; k < json_array_size(indices); k++)
            json_array_append(
                members, json_array_get(nodes, json_integer_value(json_array_get(indices, k))));
        nodes_total(each, members);
        row_put(each, "tres", tres_of(members));
        row_put(each, "members", members);
        row_put(each, "oversubscribe",
                json_string(json_flag_at(each, "whole_nodes") ? "EXCLUSIVE" : "NO"));
        row_put(each, "starred",
                json_sprintf("%s%s", json_text_at(each, "partition"),
                             json_flag_at(each, "default") ? "*" : ""));
    }
    json_object_set(site, "nodes", nodes);
    return site;
}

char *host_names(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = hostlist_expand(list, error);
    if (!names)
        return NULL;
    g_ptr_array_add(names, NULL);
    return g_strjoinv(",", (char **)names->pdata);
}

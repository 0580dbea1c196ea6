#include "base/size.h"
#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "model/gres.h"

extern const struct command command_nodes;

static void list_cell(struct table *table, const json_t *node, const char *key)
{
    g_autofree char *list = list_field(node, key, ",");
    table_cell(table, "%s", list);
}

/* `scratch 100/400, tmp 0M/800G`. GPUs have their own column, unless they are of several types. */
static char *describe_resources(const json_t *node)
{
    GString *text = g_string_new(NULL);
    bool has_gpu_types = json_array_size(json_object_get(node, "gpu_types")) > 1;
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(node, "resources"), i, item) {
        if (!has_gpu_types && gres_is_of(text_field(item, "name"), RESOURCE_GPU_NAME))
            continue;
        g_string_append_printf(text, "%s%s ", text->len ? ", " : "", text_field(item, "name"));
        if (json_flag_at(item, "is_size"))
            g_string_append_printf(text, "%s/%s", size_format(json_integer_at(item, "used")).text,
                                   size_field(item, "count").text);
        else
            g_string_append_printf(text, "%s/%s", number_field(item, "used", 0).text,
                                   number_field(item, "count", 0).text);
    }
    return g_string_free(text, text->len == 0);
}

static void print_nodes(const json_t *nodes)
{
    bool has_resources = false;
    for (size_t i = 0; !has_resources && i < json_array_size(nodes); i++) {
        g_autofree char *resources = describe_resources(json_array_get(nodes, i));
        has_resources = resources != NULL;
    }
    g_autofree char *header = g_strdup_printf(
        "NODE|STATE|CPUS USED>|MEMORY USED>|GPUS USED>|%sPARTITIONS|FEATURES|REASON",
        has_resources ? "RESOURCES USED|" : "");
    g_autoptr(Table) table = table_new(header);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        table_cell(table, "%s", text_field(node, "name"));
        table_cell(table, "%s", text_field(node, "state"));
        table_cell(table, "%s/%s", number_field(node, "cpus_used", 0).text,
                   number_field(node, "cpus", 0).text);
        table_cell(table, json_integer_at(node, "memory_mib") ? "%s/%s" : "-",
                   size_field(node, "memory_used_mib").text, size_field(node, "memory_mib").text);
        table_cell(table, json_integer_at(node, "gpus") ? "%s/%s" : "-",
                   number_field(node, "gpus_used", 0).text, number_field(node, "gpus", 0).text);
        g_autofree char *resources = describe_resources(node);
        if (has_resources)
            table_cell(table, "%s", resources ? resources : "-");
        list_cell(table, node, "partitions");
        list_cell(table, node, "features");
        table_cell(table, "%s", text_field(node, "reason"));
    }
    print_table(table);
}

static int run(int argc, char **argv)
{
    return report_command(&command_nodes, argc, argv, print_nodes);
}

const struct command command_nodes = {
    .name = "nodes",
    .help_section = FOR_USERS,
    .operands = "",
    .summary = "List the nodes, and how much of each is in use",
    .example = "mete nodes",
    .run = run,
};

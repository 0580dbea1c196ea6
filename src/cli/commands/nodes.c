#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"

extern const struct command command_nodes;

static void list_cell(struct table *table, const json_t *node, const char *key)
{
    g_autofree char *list = list_field(node, key, ",");
    table_cell(table, "%s", list);
}

static void print_nodes(const json_t *nodes)
{
    g_autoptr(Table) table =
        table_new("NODE|STATE|CPUS USED>|MEMORY USED>|GPUS USED>|PARTITIONS|FEATURES|REASON");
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

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/cells.h"
#include "cli/client.h"
#include "cli/output.h"
#include "cli/pbs_compat/command.h"
#include "cli/pbs_compat/terms.h"
#include "cli/slurm_compat/job_feed.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static const char *state_of(const json_t *node)
{
    if (json_flag_at(node, "drained"))
        return "offline";
    return json_integer_at(node, "cpus_used") < json_integer_at(node, "cpus") ? "free" : "job-busy";
}

static json_t *amounts_of(const json_t *node, bool are_used)
{
    json_t *amounts =
        json_pack("{ss sI}", "mem",
                  pbs_size(json_integer_at(node, are_used ? "memory_used_mib" : "memory_mib")).text,
                  "ncpus", (json_int_t)json_integer_at(node, are_used ? "cpus_used" : "cpus"));
    if (json_integer_at(node, "gpus"))
        json_put_count(amounts, "ngpus", json_integer_at(node, are_used ? "gpus_used" : "gpus"));
    return amounts;
}

static json_t *attributes_of(const json_t *node)
{
    json_t *attributes =
        json_pack("{so ss ss sI so so}", "Mom", json_text(json_text_at(node, "name")), "ntype",
                  "PBS", "state", state_of(node), "pcpus",
                  (json_int_t)json_integer_at(node, "cpus"), "resources_available",
                  amounts_of(node, false), "resources_assigned", amounts_of(node, true));
    g_autofree char *features = list_field(node, "features", ",");
    if (json_array_size(json_object_get(node, "features")))
        json_put_text(attributes, "properties", features);
    if (json_text_at(node, "reason"))
        json_put_text(attributes, "comment", json_text_at(node, "reason"));
    return attributes;
}

static void add_jobs(void *nodes, json_t *jobs)
{
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        g_autoptr(GPtrArray) names = json_text_at(job, "node_list")
                                         ? hostlist_expand(json_text_at(job, "node_list"), NULL)
                                         : NULL;
        for (guint k = 0; names && k < names->len; k++) {
            json_t *node = json_object_get(nodes, names->pdata[k]);
            if (node && !json_object_get(node, "jobs"))
                json_object_set_new(node, "jobs", json_array());
            if (node)
                json_array_append_new(json_object_get(node, "jobs"),
                                      json_string(pbs_job_id(job).text));
        }
    }
}

static void print_node(const struct pbs_line *line, const char *name, json_t *attributes)
{
    if (line->values['l']) {
        const char *comment = json_text_at(attributes, "comment");
        if (g_strcmp0(json_text_at(attributes, "state"), "offline") == 0)
            print_line("%-20s offline%s%s", name, comment ? " " : "", comment ? comment : "");
        return;
    }
    g_autofree char *jobs = list_field(attributes, "jobs", ", ");
    if (json_object_get(attributes, "jobs"))
        json_put_text(attributes, "jobs", jobs);
    g_autoptr(GString) text = g_string_new(NULL);
    pbs_append_attributes(text, "     ", attributes);
    printf("%s\n%s\n", name, text->str);
}

/* The attributes, by name, of the nodes that the line asks for. */
static json_t *chosen_nodes(const struct pbs_line *line, const json_t *reply, int *status)
{
    g_autoptr(Json) all = json_object();
    for (size_t i = 0; i < json_array_size(reply); i++)
        json_object_set_new(all, json_text_at(json_array_get(reply, i), "name"),
                            attributes_of(json_array_get(reply, i)));
    if (!line->operands[0])
        return g_steal_pointer(&all);
    json_t *chosen = json_object();
    for (char **name = line->operands; *name; name++)
        if (json_object_set(chosen, *name, json_object_get(all, *name)) != 0)
            *status = pbs_error(ERROR_FAILED, "Unknown node %s", *name);
    return chosen;
}

static int show_nodes(const struct pbs_line *line, bool as_json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) reply = client_call(NULL, "nodes", NULL, &error);
    if (!reply)
        return pbs_fail(error);
    int status = 0;
    g_autoptr(Json) nodes = chosen_nodes(line, reply, &status);
    g_autoptr(Json) query = json_pack("{ss}", "state", "RUNNING");
    if (!job_feed_read(&(struct job_feed){query, TIME_NEVER, .take = add_jobs, nodes}, &error))
        return pbs_fail(error);
    if (as_json) {
        g_autoptr(Json) whole = json_pack("{sI ss sO}", "timestamp", (json_int_t)time(NULL),
                                          "pbs_server", PBS_SERVER, "nodes", nodes);
        print_json(whole);
        return status;
    }
    const char *name = NULL;
    json_t *attributes = NULL;
    json_object_foreach (nodes, name, attributes)
        print_node(line, name, attributes);
    return status;
}

static int change_nodes(const struct pbs_line *line)
{
    if (!line->operands[0] || (line->values['o'] != NULL) == line_has(line, "cr"))
        return pbs_error(ERROR_USAGE,
                         "give -o, with or without a comment, or -r; and name the nodes");
    g_autofree char *names = g_strjoinv(",", line->operands);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) reply = client_call(
        NULL, "drain",
        json_pack("{so sb so}", "nodes", json_text(names), "drained", line_has(line, "o"), "reason",
                  json_text(line->values[line->values['C'] ? 'C' : 'N'])),
        &error);
    return reply ? 0 : pbs_fail(error);
}

static int run(const struct pbs_line *line)
{
    bool as_json = false;
    if (!line_read_format(line, &as_json))
        return ERROR_USAGE;
    if (as_json && line->values['l'])
        return pbs_error(ERROR_USAGE, "-l has no form in JSON");
    return line_has(line, "orcCN") ? change_nodes(line) : show_nodes(line, as_json);
}

static const struct pbs_option options[] = {
    {'a', NULL, "All nodes, as with none named"},
    {'v', NULL, "The same: a node is one vnode"},
    {'l', NULL, "Only the names of those that are offline"},
    {'F', "json", "As JSON"},
    {'o', NULL, "Start no more jobs on these nodes"},
    {'C', "TEXT", "With -o: why"},
    {'N', "TEXT", "The same, as TORQUE has it"},
    {'r', NULL, "Start jobs on them again"},
    {'c', NULL, "The same"},
    {0},
};

const struct pbs_command pbs_pbsnodes = {
    .name = "pbsnodes",
    .operands = "[NODE...]",
    .summary = "Show nodes, or take them out of use",
    .example = "pbsnodes -o -C 'bad fan' n7",
    .options = options,
    .run = run,
};

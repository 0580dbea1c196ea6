#include "daemon/drivers/pbs/server.h"

#include "base/text.h"
#include "daemon/drivers/pbs/chunks.h"
#include "daemon/drivers/pbs/commands.h"
#include "daemon/drivers/pbs/jobs.h"
#include "formats/pbs/site.h"
#include "model/resource.h"

#include <inttypes.h>
#include <string.h>

/* The objects under `key` in a command's answer, by name. NULL on error. */
static json_t *ask_for(const char *command, const char *option, const char *key, GError **error)
{
    g_autoptr(Json) answer = pbs_ask((const char *[]){command, option, "-F", "json", NULL}, error);
    json_t *objects = json_object_get(answer, key);
    if (answer && json_object_size(objects) == 0)
        (void)failure(error, "`%s %s` shows nothing", command, option);
    return json_object_size(objects) ? json_incref(objects) : NULL;
}

static json_t *ask_for_server(GError **error)
{
    g_autoptr(Json) servers = ask_for("qstat", "-Bf", "Server", error);
    return servers ? json_incref(json_object_iter_value(json_object_iter(servers))) : NULL;
}

static bool is_set(json_t *attributes, const char *key)
{
    return g_strcmp0(pbs_text_at(attributes, key), "True") == 0;
}

/* Any other state, such as `down`, `offline` or `resv-exclusive`, keeps jobs off the node. */
static json_t *state_json(json_t *node)
{
    const char *state = pbs_text_at(node, "state");
    g_auto(GStrv) words = g_strsplit(state ? state : "unknown", ",", -1);
    const char *comment = pbs_text_at(node, "comment");
    for (char **word = words; *word; word++)
        if (!text_list_has("free,job-busy,job-exclusive,job-sharing", *word))
            return json_sprintf("%s in PBS%s%s", *word, comment ? ": " : "",
                                comment ? comment : "");
    return json_null();
}

static bool keep_gate(struct queue_poll *poll)
{
    static const char *const shut[] = {"qmgr", "-c", "set sched @default scheduling = False", NULL};
    g_autoptr(Json) server = ask_for_server(&poll->error);
    poll->gate_is_open = is_set(server, "scheduling");
    if (poll->gate_is_open && poll->lease_s) {
        g_free(pbs_run(shut, &poll->lease_error));
        poll->gate_was_open = true;
        poll->gate_is_open = poll->lease_error != NULL;
    }
    return server != NULL;
}

void pbs_read_queue(struct queue_poll *poll)
{
    g_autoptr(Json) nodes =
        keep_gate(poll) ? ask_for("pbsnodes", "-av", "nodes", &poll->error) : NULL;
    if (!nodes)
        return;
    poll->sections = json_object();
    poll->node_states = json_object();
    const char *name = NULL;
    json_t *node = NULL;
    json_object_foreach (nodes, name, node)
        json_object_set_new(poll->node_states, name, state_json(node));
    poll->jobs = pbs_read_jobs(&poll->error);
}

/* A count becomes one of the node's resources, and a flag or a word one of its features. */
static void put_custom(json_t *entry, const char *name, const char *value)
{
    json_t *resources = json_object_get(entry, "resources");
    int64_t amount = 0;
    if (text_to_integer(value, 1, INT32_MAX, &amount, NULL)) {
        if (json_object_size(resources) < RESOURCE_SLOTS - 1)
            json_put_count(resources, name, amount);
    } else if (!pbs_size_parse(value, 1, &amount, NULL) && strcmp(value, "False") != 0) {
        g_auto(GStrv) words = g_strsplit(value, ",", -1);
        for (char **word = words; *word; word++) {
            g_autofree char *feature = pbs_feature(name, *word);
            json_array_append_new(json_object_get(entry, "features"), json_text(feature));
        }
    }
}

static json_t *node_json(const char *name, json_t *available)
{
    json_t *entry =
        json_pack("{so sI s[] s{}}", "names", json_text(name), "cores",
                  (json_int_t)pbs_number_at(available, CHUNK_CPUS), "features", "resources");
    const char *memory = pbs_text_at(available, CHUNK_MEMORY);
    int64_t memory_mib = 0;
    if (memory && pbs_size_parse(memory, 1, &memory_mib, NULL) && memory_mib > 0)
        json_object_set_new(entry, "memory", json_sprintf("%" PRId64 "M", memory_mib));
    if (pbs_number_at(available, CHUNK_GPUS) > 0)
        json_put_count(entry, "gpus", pbs_number_at(available, CHUNK_GPUS));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (available, key, value)
        if (!text_list_has("ncpus,mem,ngpus,vmem,hpmem,host,vnode", key))
            put_custom(entry, key, pbs_text_at(available, key));
    return entry;
}

/* Takes those that have no CPUs, as a host that is split into vnodes, out of `nodes`. */
static bool put_nodes(json_t *sections, json_t *nodes, GError **error)
{
    json_t *entries = json_array();
    json_object_set_new(sections, "nodes", entries);
    const char *name = NULL;
    json_t *node = NULL;
    void *next = NULL;
    json_object_foreach_safe(nodes, next, name, node)
    {
        json_t *available = json_object_get(node, "resources_available");
        if (strchr(name, '['))
            return failure(error, "mete cannot schedule the vnode %s, as its name has brackets",
                           name);
        if (pbs_number_at(available, CHUNK_CPUS) > 0)
            json_array_append_new(entries, node_json(name, available));
        else
            json_object_del(nodes, name);
    }
    return json_array_size(entries) > 0 || failure(error, "PBS has no node with CPUs");
}

/* With the nodes that are tied to `queue`, or to none if that is NULL. NULL if there are none. */
static json_t *partition_json(json_t *nodes, const char *queue)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool are_exclusive = true;
    const char *name = NULL;
    json_t *node = NULL;
    json_object_foreach (nodes, name, node) {
        if (g_strcmp0(pbs_text_at(node, "queue"), queue) != 0)
            continue;
        const char *sharing = pbs_text_at(node, "sharing");
        g_string_append_printf(list, "%s%s", list->len ? "," : "", name);
        are_exclusive &= sharing && strstr(sharing, "_excl") && !strstr(sharing, "ignore");
    }
    return list->len
               ? json_pack("{so sb}", "nodes", json_text(list->str), "whole_nodes", are_exclusive)
               : NULL;
}

/* A reservation's queue is named like R12, and PBS starts it for the reservation's time. */
static bool runs_jobs(const char *name, json_t *queue)
{
    bool is_reservation = strchr("RSM", *name) && g_ascii_isdigit(name[1]) &&
                          !name[1 + strspn(name + 1, G_CSET_DIGITS)];
    return is_set(queue, "started") && !is_reservation &&
           g_strcmp0(pbs_text_at(queue, "queue_type"), "Execution") == 0;
}

static void put_partitions(struct config_poll *poll, json_t *server, json_t *queues, json_t *nodes)
{
    json_t *partitions = json_object();
    poll->closed_partitions = json_object();
    const char *name = NULL;
    json_t *queue = NULL;
    json_object_foreach (queues, name, queue) {
        json_t *entry = partition_json(nodes, name);
        entry = entry ? entry : partition_json(nodes, NULL);
        if (!entry || !runs_jobs(name, queue))
            json_object_set_new(poll->closed_partitions, name, json_true());
        entry = entry ? entry : json_object();
        if (g_strcmp0(pbs_text_at(server, "default_queue"), name) == 0)
            json_object_set_new(entry, "default", json_true());
        json_object_set_new(partitions, name, entry);
    }
    json_object_set_new(poll->sections, "partitions", partitions);
}

static void put_licenses(json_t *sections, json_t *available)
{
    json_t *licenses = json_object();
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach (available, name, count)
        if (json_is_number(count) && !text_list_has("ncpus,ngpus,nodect", name))
            json_put_count(licenses, name, pbs_number_at(available, name));
    json_object_set_new(sections, "licenses", licenses);
}

static bool keeps_history(json_t *server, GError **error)
{
    return is_set(server, "job_history_enable") ||
           failure(error, "PBS forgets jobs when they end, so mete could not charge them; run "
                          "`qmgr -c 'set server job_history_enable = True'`");
}

void pbs_read_config(struct config_poll *poll)
{
    g_autoptr(Json) server = ask_for_server(&poll->error);
    if (!server || !keeps_history(server, &poll->error))
        return;
    g_autoptr(Json) queues = ask_for("qstat", "-Qf", "Queue", &poll->error);
    g_autoptr(Json) nodes = queues ? ask_for("pbsnodes", "-av", "nodes", &poll->error) : NULL;
    if (!nodes || !put_nodes(poll->sections, nodes, &poll->error))
        return;
    put_partitions(poll, server, queues, nodes);
    put_licenses(poll->sections, json_object_get(server, "resources_available"));
    /* A job that has ended is never requeued. */
    poll->traits = (struct external_traits){
        .forgets_after_s = 1, .counts_memory = true, .keeps_accounts = true};
}

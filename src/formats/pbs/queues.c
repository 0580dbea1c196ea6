/* `partitions`, from PBS's queues and Maui's classes. */
#include "base/hostlist.h"
#include "formats/pbs/importer.h"
#include "formats/policy/sizes.h"

#include <string.h>

#define MAX_TIME_KEYS "resources_max.walltime,MAX.WCLIMIT"
#define DEFAULT_TIME_KEYS "resources_default.walltime,DEFAULT.WCLIMIT"
#define MAX_CPUS_KEYS                                                                              \
    "resources_max.ncpus,resources_max.procct,resources_max.size,resources_max.mppwidth,MAX.PROC"
#define MIN_CPUS_KEYS                                                                              \
    "resources_min.ncpus,resources_min.procct,resources_min.size,resources_min.mppwidth,MIN.PROC"

static bool routes(const struct slurm_entry *queue)
{
    const char *type = slurm_value(queue, "queue_type");
    return type && g_ascii_toupper(*type) == 'R';
}

/* The queue, Maui's default class, or the server. */
static const struct slurm_entry *bound_holder(struct importer *importer,
                                              const struct slurm_entry *queue, const char *keys)
{
    const struct slurm_entry *holder = holder_of(importer, queue, keys);
    return slurm_value(holder, keys) || routes(queue) ? holder : importer->cluster;
}

static void add_bounds(struct importer *importer, const struct slurm_entry *queue, GString *map)
{
    int64_t max_s =
        pbs_duration(importer, bound_holder(importer, queue, MAX_TIME_KEYS), MAX_TIME_KEYS);
    int64_t default_s =
        pbs_duration(importer, bound_holder(importer, queue, DEFAULT_TIME_KEYS), DEFAULT_TIME_KEYS);
    int64_t least =
        import_count(importer, bound_holder(importer, queue, MIN_CPUS_KEYS), MIN_CPUS_KEYS, 0);
    int64_t most =
        import_count(importer, bound_holder(importer, queue, MAX_CPUS_KEYS), MAX_CPUS_KEYS, -1);
    if (default_s && (!max_s || default_s <= max_s))
        yaml_add(map, "default_time", duration_format(default_s).text);
    if (max_s)
        yaml_add(map, "max_time", duration_format(max_s).text);
    if (least > 0)
        yaml_add(map, "min_cpus", yaml_number(importer, (double)least));
    if (most >= 0)
        yaml_add(map, "max_cpus", yaml_number(importer, (double)most));
}

static void add_access(struct importer *importer, const struct slurm_entry *queue, GString *map)
{
    static const char *const lists[][3] = {{"acl_user_enable", "acl_users", "users"},
                                           {"acl_group_enable", "acl_groups", "groups"}};
    g_autoptr(GString) inside = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GPtrArray) names = pbs_names(importer, queue, lists[i][1]);
        if (is_switched_on(queue, lists[i][0]))
            yaml_add_names(importer, inside, lists[i][2], names);
    }
    if (inside->len == 0) {
        g_autoptr(GPtrArray) users = pbs_names(importer, queue, "REQUIREDUSERLIST");
        yaml_add_names(importer, inside, "users", users);
    }
    if (inside->len > 0)
        g_string_append_printf(map, "%s%s: {%s}", map->len ? ", " : "",
                               is_switched_on(queue, "acl_logic_or") ? "allow" : "require",
                               inside->str);
    const char *qos = slurm_value(holder_of(importer, queue, "QDEF"), "QDEF");
    if (qos)
        yaml_add(map, "default_qos", yaml_name(importer, pbs_qos_name(qos)));
}

/* TORQUE ties a queue to a property. In OpenPBS a queue has the nodes that name it, or else those
 * that name none. */
static const char *nodes_of(struct importer *importer, const struct slurm_entry *queue)
{
    const char *listed = pbs_host_list(importer, queue, "HOSTLIST");
    if (listed || importer->nodes->len == 0 ||
        !import_afford(importer, queue, importer->nodes->len / 2))
        return listed;
    const char *property = slurm_value(queue, "resources_default.neednodes,DEFAULT.FEATURES");
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    for (guint i = 0; i < importer->nodes->len; i++) {
        const struct site_node *node = &g_array_index(importer->nodes, struct site_node, i);
        const char *owner = slurm_value(node->entry, "queue");
        if (g_strcmp0(owner, queue->name) == 0 ||
            (property && slurm_value_has(node->entry, "Features", property)))
            g_ptr_array_add(own, (char *)node->name);
        else if (!owner)
            g_ptr_array_add(common, (char *)node->name);
    }
    if (property && own->len == 0)
        omit(importer, queue, "resources_default.neednodes,DEFAULT.FEATURES",
             "no node has that property");
    const GPtrArray *names = own->len ? own : common;
    g_autoptr(GString) list = g_string_new(NULL);
    if (names->len == 0 || names->len == importer->nodes->len)
        return NULL;
    hostlist_append(list, (name_list)names->pdata, names->len);
    return import_text(importer, "%s", list->str);
}

static bool add_route(struct importer *importer, const struct slurm_entry *queue, GString *map)
{
    g_autoptr(GPtrArray) listed = pbs_names(importer, queue, "route_destinations");
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    entries_foreach (const char, name, listed)
        if (pbs_find(importer->site, "queue", name) && strcmp(name, queue->name) != 0)
            g_ptr_array_add(known, (char *)name);
    if (known->len < listed->len || known->len == 0)
        omit(importer, queue, "route_destinations", "only this server's queues are kept");
    yaml_add_names(importer, map, "route", known);
    return known->len > 0;
}

static void write_queue(struct importer *importer, const struct slurm_entry *queue)
{
    g_autoptr(GString) map = g_string_new(NULL);
    if (g_strcmp0(slurm_value(importer->cluster, "default_queue"), queue->name) == 0)
        yaml_add(map, "default", "true");
    add_bounds(importer, queue, map);
    add_access(importer, queue, map);
    if (!routes(queue) || !add_route(importer, queue, map)) {
        const char *nodes = nodes_of(importer, queue);
        double priority = pbs_number(importer, queue, "Priority", 0);
        if (nodes)
            yaml_add(map, "nodes", yaml_name(importer, nodes));
        if (priority > 0)
            yaml_add(map, "priority", yaml_number(importer, priority));
        if (priority < 0)
            omit(importer, queue, "Priority", "a partition's priority is at least 0");
        if (slurm_value_has(importer->cluster, "NODEACCESSPOLICY", "SINGLEJOB"))
            yaml_add(map, "whole_nodes", "true");
        if (importer->has_budgets)
            yaml_add(map, "payment", "prepaid");
    }
    put_line(importer, "  %s: {%s}", yaml_name(importer, queue->name), map->str);
}

void write_queues(struct importer *importer)
{
    int count = 0;
    put_section(importer, "partitions",
                "The queues that the files name, which Maui calls classes.");
    kind_foreach(queue, importer, "queue")
    {
        if (is_default(queue))
            continue;
        if (++count > POLICY_PARTITIONS_MAX)
            import_fail(importer, queue, "at most %d queues can be imported",
                        POLICY_PARTITIONS_MAX);
        if (!importer->error)
            write_queue(importer, queue);
    }
    g_autoptr(GArray) no_settings = g_array_new(false, false, sizeof(struct slurm_setting));
    if (count == 0)
        write_queue(importer, &(struct slurm_entry){"queue", "main", importer->cluster->file, 0,
                                                    no_settings});
    const char *sharing = slurm_value(importer->cluster, "NODEACCESSPOLICY");
    if (sharing && !slurm_list_has("SHARED,SINGLEJOB", sharing))
        omit(importer, importer->cluster, "NODEACCESSPOLICY",
             "mete shares a node, or gives it to one job");
}

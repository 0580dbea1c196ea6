#include "replay/calibration/machine.h"

#include "analysis/ranks.h"
#include "base/hostlist.h"
#include "base/names.h"
#include "base/text.h"
#include "replay/calibration/node_use.h"

#include <string.h>

/* A peak that lasted for less than this part of the busy time is not believed. */
#define PEAK_SHARE 0.001
/* A partition that ran fewer jobs on each of its nodes may well have had more nodes. */
#define JOBS_TO_KNOW_A_NODE 10

struct level {
    int64_t cpus;
    int64_t lasted_s;
};

static int by_falling_cpus(const void *left, const void *right)
{
    int64_t a = ((const struct level *)left)->cpus;
    int64_t b = ((const struct level *)right)->cpus;
    return (a < b) - (a > b);
}

int64_t machine_cpus_reached(const struct workload *workload, double share)
{
    size_t count = 0;
    g_autofree uint32_t *changes = recorded_changes(workload, &count);
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(struct level));
    int64_t cpus = 0;
    int64_t widest = 1;
    double doubtful_s = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        struct recorded_change change = recorded_change(workload, changes[i]);
        widest = MAX(widest, change.job->common->request.cpus);
        cpus += (int64_t)change.sign * change.job->common->request.cpus;
        struct level level = {cpus,
                              recorded_change(workload, changes[i + 1]).time_s - change.time_s};
        if (cpus > 0 && level.lasted_s > 0) {
            g_array_append_val(levels, level);
            doubtful_s += share * (double)level.lasted_s;
        }
    }
    g_array_sort(levels, by_falling_cpus);
    array_foreach (struct level, level, levels) {
        doubtful_s -= (double)level->lasted_s;
        if (doubtful_s < 0)
            return MIN(MAX(level->cpus, widest), NODE_CPUS_MAX);
    }
    return widest;
}

int64_t machine_peak_cpus(const struct workload *workload)
{
    return machine_cpus_reached(workload, PEAK_SHARE);
}

/* Jobs are packed, so a little used partition shows only some of the nodes that it shares. */
static void widen_partitions(const struct site *site, const GPtrArray *nodes)
{
    int32_t count = (int32_t)site->partitions->len;
    for (int32_t partition = count - 1; partition > 0; partition--) {
        int64_t node_count = 0;
        int32_t host = partition;
        for (guint i = 0; i < nodes->len; i++) {
            const struct node_use *node = nodes->pdata[i];
            if (bitset_has(node->partitions, partition)) {
                node_count++;
                host = MIN(host, bitset_next(node->partitions, 0));
            }
        }
        if (g_array_index(site->partitions, struct found_name, partition).jobs >=
            JOBS_TO_KNOW_A_NODE * node_count)
            continue;
        bool lies_within = true;
        for (guint i = 0; i < nodes->len; i++) {
            const struct node_use *node = nodes->pdata[i];
            lies_within &=
                !bitset_has(node->partitions, partition) || bitset_has(node->partitions, host);
        }
        for (guint i = 0; lies_within && i < nodes->len; i++) {
            struct node_use *node = nodes->pdata[i];
            if (bitset_has(node->partitions, host))
                bitset_put(node->partitions, partition, true);
        }
    }
}

static char *describe_partitions(const struct site *site, const struct node_use *node)
{
    GString *list = g_string_new(NULL);
    bitset_foreach (index, node->partitions)
        g_string_append_printf(list, "%s%s", list->len ? "," : "",
                               g_array_index(site->partitions, struct found_name, index).name);
    return g_string_free(list, false);
}

static char *describe_hardware(const struct site *site G_GNUC_UNUSED, const struct node_use *node)
{
    return g_strdup_printf("%d %d %d %s %s", node->cores, node->memory_mib, node->gpus,
                           node->gpu_type ? node->gpu_type : "", node->features->str);
}

/* Arrays of the nodes that have the same description, in the order of their first. */
static GPtrArray *group_nodes(const struct site *site, const GPtrArray *nodes,
                              char *(*describe)(const struct site *, const struct node_use *))
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct names keys;
    names_init(&keys);
    for (guint i = 0; i < nodes->len; i++) {
        g_autofree char *description = describe(site, nodes->pdata[i]);
        g_autofree char *key = g_strconcat("=", description, NULL);
        uint32_t number = names_number(&keys, key);
        if (number > groups->len)
            g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[number - 1], nodes->pdata[i]);
    }
    names_release(&keys);
    return groups;
}

static const char *host_list_of(struct site *site, const GPtrArray *nodes, int64_t *cpus)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++) {
        const struct node_use *node = nodes->pdata[i];
        g_ptr_array_add(names, node->name);
        *cpus += node->cores;
    }
    return site_keep_hosts(site, names);
}

static void list_nodes(struct site *site, const GPtrArray *nodes)
{
    g_autoptr(GPtrArray) groups = group_nodes(site, nodes, describe_hardware);
    site->pool_cpus = 0;
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const struct node_use *node = group->pdata[0];
        struct found_nodes found = {host_list_of(site, group, &site->pool_cpus),
                                    (int32_t)group->len,
                                    node->cores,
                                    node->memory_mib,
                                    node->gpus,
                                    site_keep(site, node->gpu_type),
                                    node->features->len ? site_keep(site, node->features->str)
                                                        : NULL};
        g_array_append_val(site->nodes, found);
    }
}

static void list_parts(struct site *site, const GPtrArray *nodes)
{
    g_autoptr(GPtrArray) groups = group_nodes(site, nodes, describe_partitions);
    for (guint i = 0; groups->len > 1 && i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        g_autofree char *partitions = describe_partitions(site, group->pdata[0]);
        struct found_part part = {site_keep(site, partitions)};
        part.nodes = host_list_of(site, group, &part.cpus);
        g_array_append_val(site->parts, part);
    }
}

/* False if it lacks one. */
static bool take_sizes(const GPtrArray *nodes, const struct policy *policy)
{
    for (guint i = 0; i < nodes->len; i++) {
        struct node_use *node = nodes->pdata[i];
        int32_t index = policy_node_index(policy, node->name);
        if (index < 0)
            return false;
        node->cores = hardware_cpus(policy->nodes[index].hardware);
    }
    return true;
}

void machine_find(struct site *site, const struct workload *workload, const struct policy *policy)
{
    g_autoptr(GPtrArray) nodes = node_uses_of(workload, site->partitions);
    if (nodes->len == 0 || (policy && !take_sizes(nodes, policy)))
        return;
    if (!policy) {
        node_uses_size(nodes);
        list_nodes(site, nodes);
    }
    widen_partitions(site, nodes);
    list_parts(site, nodes);
}

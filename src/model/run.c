#include "model/run.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <string.h>

/* A stored placement is `HOSTS:CORES:MEMORY_MIB[:GPUS]...` for each share, joined by `;`. */

int32_t resources_count(const struct resources *resources)
{
    int32_t gpus = 0;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        gpus += resources->counts[slot];
    return gpus;
}

static void append_nodes(GString *out, const struct policy *policy, const struct node_share *shares,
                         int32_t count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct node_share *share = shares; share < shares + count; share++)
        for (int32_t i = 0; i < share->node_count; i++)
            g_ptr_array_add(names, (char *)policy->nodes[share->first_node + i].name);
    hostlist_append(out, (const char *const *)names->pdata, names->len);
}

char *placement_node_list(const struct policy *policy, const struct placement *placement)
{
    GString *out = g_string_new(NULL);
    if (placement->count > 0)
        append_nodes(out, policy, placement->shares, placement->count);
    return g_string_free(out, FALSE);
}

char *placement_to_text(const struct policy *policy, const struct placement *placement)
{
    GString *out = g_string_new(NULL);
    for (int32_t i = 0; i < placement->count; i++) {
        const struct resources *each = &placement->shares[i].each;
        if (i > 0)
            g_string_append_c(out, ';');
        append_nodes(out, policy, &placement->shares[i], 1);
        g_string_append_printf(out, ":%d:%d", each->cores, each->memory_mib);
        for (int slot = 0, left = resources_count(each); left > 0; left -= each->counts[slot++])
            g_string_append_printf(out, ":%d", each->counts[slot]);
    }
    return g_string_free(out, FALSE);
}

static bool read_resources(char **fields, struct resources *each, GError **error)
{
    int64_t numbers[2 + RESOURCE_SLOTS] = {0};
    guint count = g_strv_length(fields);
    if (count < 2 || count > G_N_ELEMENTS(numbers))
        return failure(error, "write HOSTS:CORES:MEMORY_MIB[:GPUS]...");
    for (guint i = 0; i < count; i++)
        if (!text_to_integer(fields[i], 0, NODE_CPUS_MAX, &numbers[i], error))
            return false;
    each->cores = (int32_t)numbers[0];
    each->memory_mib = (int32_t)numbers[1];
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        each->counts[slot] = (int32_t)numbers[2 + slot];
    return true;
}

static bool read_share(const struct policy *policy, const char *text, GArray *shares,
                       GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", -1);
    struct node_share share = {.node_count = 1};
    if (!read_resources(fields + (fields[0] != NULL), &share.each, error))
        return false;
    g_autoptr(GPtrArray) names = hostlist_expand(fields[0], error);
    for (guint i = 0; names && i < names->len; i++) {
        share.first_node = policy_node_index(policy, names->pdata[i]);
        if (share.first_node >= 0)
            g_array_append_val(shares, share);
    }
    return names != NULL;
}

static int compare_shares(const void *a, const void *b)
{
    return ((const struct node_share *)a)->first_node - ((const struct node_share *)b)->first_node;
}

static bool continues_share(const struct policy *policy, const struct node_share *share,
                            const struct node_share *next)
{
    return next->first_node == share->first_node + share->node_count &&
           policy->nodes[next->first_node].hardware == policy->nodes[share->first_node].hardware &&
           memcmp(&share->each, &next->each, sizeof share->each) == 0;
}

struct placement placement_from_shares(const struct policy *policy, const struct node_share *shares,
                                       int32_t count)
{
    struct placement placement = {g_new(struct node_share, count)};
    for (const struct node_share *next = shares; next < shares + count; next++) {
        if (next > shares && continues_share(policy, &placement.shares[placement.count - 1], next))
            placement.shares[placement.count - 1].node_count += next->node_count;
        else
            placement.shares[placement.count++] = *next;
    }
    return placement;
}

bool placement_from_text(const struct policy *policy, const char *text, struct placement *placement,
                         GError **error)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct node_share));
    g_auto(GStrv) parts = g_strsplit(text, ";", -1);
    for (char **part = parts; *part; part++) {
        if (!read_share(policy, *part, shares, error)) {
            g_prefix_error(error, "`%s` is not a placement: ", *part);
            return false;
        }
    }
    g_array_sort(shares, compare_shares);
    *placement =
        placement_from_shares(policy, (struct node_share *)shares->data, (int32_t)shares->len);
    return true;
}

double measure_of(enum measure measure, const struct amounts *amounts, int64_t time_limit_s)
{
    const double values[MEASURE_COUNT] = {
        [MEASURE_CPUS] = (double)amounts->cpus,         [MEASURE_GPUS] = (double)amounts->gpus,
        [MEASURE_MEMORY] = (double)amounts->memory_mib, [MEASURE_NODES] = (double)amounts->nodes,
        [MEASURE_BILLING] = amounts->billing,           [MEASURE_RUNNING_JOBS] = 1,
        [MEASURE_TIME] = (double)time_limit_s};
    return values[measure];
}

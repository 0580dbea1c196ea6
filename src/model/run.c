#include "model/run.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "base/text.h"
#include "model/gres.h"
#include "model/shards.h"

#include <string.h>

/* A stored placement is `HOSTS:CORES:MEMORY_MIB[:GPUS]...[,NAME=COUNT]...` for each share, joined
 * by `;`. GPUS go by the node's slots, for a driver that knows no more and in databases of schemas
 * 1 and 3. Names have C's escapes, and \073 for `;`. Shards have their berth: `shard@5=2`. */

#define BERTH_PREFIX SHARD_NAME "@"

int64_t placement_count(const struct policy *policy, const struct placement *placement,
                        int32_t resource)
{
    int64_t count = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        count += share->node_count * hardware_count_in(policy->nodes[share->first_node].hardware,
                                                       resource, &share->each);
    }
    return count;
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

static void append_counts(GString *out, const struct policy *policy, const struct node_share *share)
{
    const struct resource_slot *slots = policy->nodes[share->first_node].hardware->slots;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++) {
        if (share->each.counts[slot] == 0)
            continue;
        if (slots[slot].count == 0) {
            g_string_append_printf(out, "," BERTH_PREFIX "%d=%d", slot, share->each.counts[slot]);
            continue;
        }
        const struct resource_type *type = &policy->resource_types[slots[slot].resource];
        g_autofree char *escaped = g_strescape(type->name, NULL);
        g_autoptr(GString) name = g_string_new(escaped);
        g_string_replace(name, ";", "\\073", 0);
        g_string_append_printf(
            out, ",%s=%s", name->str,
            gres_count_format(resource_count_written(type, share->each.counts[slot])).text);
    }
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
        append_counts(out, policy, &placement->shares[i]);
    }
    return g_string_free(out, FALSE);
}

static bool read_numbers(const char *text, struct resources *each, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", -1);
    int64_t numbers[2 + RESOURCE_SLOTS] = {0};
    guint count = g_strv_length(fields);
    if (count < 2 || count > G_N_ELEMENTS(numbers))
        return failure(error, "write HOSTS:CORES:MEMORY_MIB[,NAME=COUNT]...");
    for (guint i = 0; i < count; i++)
        if (!text_to_integer(fields[i], 0, NODE_CPUS_MAX, &numbers[i], error))
            return false;
    each->cores = (int32_t)numbers[0];
    each->memory_mib = (int32_t)numbers[1];
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        each->counts[slot] = (int32_t)numbers[2 + slot];
    return true;
}

/* A node may since have had its types renamed or its counts lowered, and the run goes on. So any
 * slot of the family will do for a type that has gone, and the last is overdrawn if need be. */
static void put_count(const struct policy *policy, const struct hardware *hardware,
                      const struct gres_item *item, struct resources *each)
{
    g_autofree char *family = g_strndup(item->name, strcspn(item->name, ":"));
    const struct resource_type *type = policy_resource(policy, PER_NODE, item->name);
    unsigned slots = 0;
    for (int slot = 0; type && slot < RESOURCE_SLOTS; slot++)
        if (hardware->slots[slot].count > 0 && hardware->slots[slot].resource == type->index)
            slots = 1U << slot;
    if (!slots && (type = policy_resource(policy, PER_NODE, family)))
        slots = hardware_slots_of(hardware, type->index);
    int64_t left = slots ? resource_count_of(type, item->count) : 0;
    for (int slot = 0; slots >> slot; slot++) {
        if (!((slots >> slot) & 1U))
            continue;
        int32_t most = slots >> (slot + 1) ? hardware->slots[slot].count : RESOURCE_COUNT_MAX;
        int64_t taken = CLAMP(most - each->counts[slot], 0, left);
        each->counts[slot] += (int32_t)taken;
        left -= taken;
    }
}

/* Where the berth has gone, the run keeps a whole card from the others. */
static void put_shards(const struct policy *policy, const struct hardware *hardware,
                       const struct gres_item *item, struct resources *each)
{
    int64_t berth = 0;
    if (text_to_integer(item->name + strlen(BERTH_PREFIX), 0, RESOURCE_SLOTS - 1, &berth, NULL) &&
        berth >= berths_of(hardware).first)
        each->counts[berth] = (int32_t)MIN(item->count, SHARDS_PER_GPU);
    else
        put_count(policy, hardware, &(struct gres_item){RESOURCE_GPU_NAME, 1}, each);
}

static bool read_counts(const struct policy *policy, char **counts, struct node_share *share,
                        GError **error)
{
    const struct hardware *hardware = policy->nodes[share->first_node].hardware;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        if (hardware->slots[slot].count == 0 || hardware->slots[slot].family != RESOURCE_GPU)
            share->each.counts[slot] = 0;
    for (; *counts; counts++) {
        const char *mark = strrchr(*counts, '=');
        if (!mark)
            return failure(error, "write NAME=COUNT for `%s`", *counts);
        g_autofree char *escaped = g_strndup(*counts, (size_t)(mark - *counts));
        g_autofree char *name = g_strcompress(escaped);
        struct gres_item item = {name};
        if (!gres_read_count(mark + 1, &item, error))
            return false;
        (g_str_has_prefix(name, BERTH_PREFIX) ? put_shards : put_count)(policy, hardware, &item,
                                                                        &share->each);
    }
    return true;
}

static bool read_share(const struct policy *policy, const char *text, GArray *shares,
                       GError **error)
{
    size_t length = strcspn(text, ":");
    g_autofree char *hosts = g_strndup(text, length);
    g_auto(GStrv) parts =
        g_strsplit(text + length + (text[length] == ':'), ",", RESOURCE_SLOTS + 2);
    struct resources each = {0};
    if (!read_numbers(parts[0] ? parts[0] : "", &each, error))
        return false;
    g_autoptr(GPtrArray) names = hostlist_expand(hosts, error);
    for (guint i = 0; names && i < names->len; i++) {
        struct node_share share = {policy_node_index(policy, names->pdata[i]), 1, each};
        if (share.first_node < 0)
            continue;
        if (!read_counts(policy, parts + 1, &share, error))
            return false;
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
    return next->first_node == share_end_node(share) &&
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

const struct node_share *placement_share_from(const struct placement *placement, int32_t node)
{
    int32_t low = 0;
    for (int32_t high = placement->count; low < high;) {
        int32_t middle = (low + high) >> 1;
        if (share_end_node(&placement->shares[middle]) <= node)
            low = middle + 1;
        else
            high = middle;
    }
    return low < placement->count ? &placement->shares[low] : NULL;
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
    switch (measure) {
    case MEASURE_CPUS:
        return (double)amounts->cpus;
    case MEASURE_GPUS:
        return gpus_with_shards(amounts->gpus, amounts->shards);
    case MEASURE_MEMORY:
        return (double)amounts->memory_mib;
    case MEASURE_NODES:
        return (double)amounts->nodes;
    case MEASURE_BILLING:
        return amounts->billing;
    case MEASURE_RUNNING_JOBS:
        return 1;
    case MEASURE_TIME:
        return (double)time_limit_s;
    default:
        return 0;
    }
}

char *measure_describe(enum measure measure, double amount)
{
    static const char *const nouns[MEASURE_COUNT] = {[MEASURE_CPUS] = "CPU",
                                                     [MEASURE_GPUS] = "GPU",
                                                     [MEASURE_NODES] = "node",
                                                     [MEASURE_RUNNING_JOBS] = "running job",
                                                     [MEASURE_QUEUED_JOBS] = "queued job"};
    if (measure == MEASURE_MEMORY)
        return g_strdup_printf("%s of memory", size_format((int64_t)amount).text);
    if (measure == MEASURE_BILLING)
        return g_strdup_printf("a billing of %s", number_format(amount, 2).text);
    if (measure == MEASURE_TIME && amount > (double)DURATION_MAX_S)
        return g_strdup("unlimited time");
    if (measure == MEASURE_TIME)
        return g_strdup_printf("a time limit of %s", duration_format((int64_t)amount).text);
    return g_strdup_printf("%s %s%s", number_format(amount, measure == MEASURE_GPUS ? 3 : 0).text,
                           nouns[measure], amount == 1 ? "" : "s");
}

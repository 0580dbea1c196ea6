#include "model/policy.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "model/error_code.h"
#include "model/gres.h"
#include "model/policy_index.h"

#include <string.h>

/* Room in a host list for names that are repeated, or wrong and to be pointed out. */
#define SPARE_HOST_NAMES 1000

struct partition partition_default(const char *name)
{
    return (struct partition){.name = name,
                              .max_time_s = TIME_NEVER,
                              .max_cpus = NO_MAXIMUM,
                              .rates = {.cpu = 1},
                              .charge_factor = 1};
}

struct qos qos_default(const char *name)
{
    return (struct qos){
        .name = name, .usage_factor = 1, .charge_factor = 1, .automatic = {.max_cpus = NO_MAXIMUM}};
}

struct account account_default(const char *name)
{
    return (struct account){.name = name, .shares = 1, .user_shares = 1};
}

struct policy *policy_new(void)
{
    struct policy *policy = g_atomic_rc_box_new0(struct policy);
    policy->blocks = g_ptr_array_new_with_free_func(g_free);
    policy->default_accounts = g_hash_table_new(g_str_hash, g_str_equal);
    policy->zone = g_time_zone_new_utc();
    policy->resource_table = g_array_new(FALSE, FALSE, sizeof(struct resource_type));
    for (enum resource_scope scope = PER_NODE; scope <= PER_CLUSTER; scope++)
        policy->resources_by_name[scope] = g_hash_table_new(g_str_hash, g_str_equal);
    policy_add_resource(policy, &(struct resource_type){RESOURCE_GPU_NAME});

    policy->partitions = policy_alloc(policy, 1, sizeof *policy->partitions);
    policy->partitions[policy->partition_count++] = partition_default("main");
    policy->qos = policy_alloc(policy, 1, sizeof *policy->qos);
    policy->qos[policy->qos_count++] = qos_default("normal");
    policy->priority.max_age_s = 7 * DAY_S;
    policy->priority.overdue = (struct overdue_rule){0.35, 6 * HOUR_S, 3 * DAY_S};
    policy->fairshare = (struct fairshare_rules){.half_life_s = 7 * DAY_S, .every_s = 5 * MINUTE_S};
    policy->local.grace_s = 30;
    policy->scheduling.bookings = policy->scheduling.catch_up_bookings = 1;
    policy_index(policy);
    return policy;
}

struct policy *policy_ref(struct policy *policy)
{
    return g_atomic_rc_box_acquire(policy);
}

static void release_parts(void *data)
{
    struct policy *policy = data;
    g_time_zone_unref(policy->zone);
    policy_index_free(policy->index);
    g_hash_table_unref(policy->default_accounts);
    for (enum resource_scope scope = PER_NODE; scope <= PER_CLUSTER; scope++)
        g_hash_table_unref(policy->resources_by_name[scope]);
    g_array_unref(policy->resource_table);
    g_ptr_array_unref(policy->blocks);
}

void policy_unref(struct policy *policy)
{
    if (policy)
        g_atomic_rc_box_release_full(policy, release_parts);
}

void *policy_alloc(struct policy *policy, size_t count, size_t size)
{
    void *block = g_malloc0_n(MAX(count, 1), size);
    g_ptr_array_add(policy->blocks, block);
    return block;
}

const char *policy_keep(struct policy *policy, const char *text)
{
    char *copy = g_strdup(text);
    g_ptr_array_add(policy->blocks, copy);
    return copy;
}

static int32_t add_family_of(struct policy *policy, const struct resource_type *type)
{
    g_autofree char *name = g_strndup(type->name, strcspn(type->name, ":"));
    return policy_add_resource(policy, &(struct resource_type){name, .is_size = type->is_size});
}

int32_t policy_add_resource(struct policy *policy, const struct resource_type *type)
{
    const struct resource_type *known = policy_resource(policy, type->scope, type->name);
    if (known)
        return known->index;
    struct resource_type row = *type;
    row.name = policy_keep(policy, type->name);
    row.family = gres_type(row.name) ? add_family_of(policy, &row) : policy->resource_type_count;
    row.index = policy->resource_type_count++;
    int32_t first_license = policy->licenses ? policy->licenses->index : row.index;
    g_array_append_val(policy->resource_table, row);
    g_hash_table_insert(policy->resources_by_name[row.scope], (char *)row.name,
                        GINT_TO_POINTER(row.index + 1));
    policy->resource_types = (void *)policy->resource_table->data;
    policy->license_count += row.scope == PER_CLUSTER;
    if (policy->license_count > 0)
        policy->licenses = &policy->resource_types[first_license];
    g_assert(row.scope == PER_NODE || row.index == first_license + policy->license_count - 1);
    return row.index;
}

void policy_copy_resources(struct policy *policy, const struct policy *source)
{
    for (int32_t i = 0; i < source->resource_type_count; i++)
        policy_add_resource(policy, &source->resource_types[i]);
}

const struct resource_type *policy_resource(const struct policy *policy, enum resource_scope scope,
                                            const char *name)
{
    int32_t row = GPOINTER_TO_INT(g_hash_table_lookup(policy->resources_by_name[scope], name));
    return row ? &policy->resource_types[row - 1] : NULL;
}

int32_t policy_license_index(const struct policy *policy, const char *name)
{
    const struct resource_type *license = policy_resource(policy, PER_CLUSTER, name);
    return license ? (int32_t)(license - policy->licenses) : -1;
}

struct bitset *policy_node_set(const struct policy *policy, const char *list, GError **error)
{
    g_autofree struct bitset *set = bitset_new(policy->node_count);
    if (!list) {
        bitset_fill(set);
        return g_steal_pointer(&set);
    }
    /* A few characters can stand for a million names, and any user may send them. */
    g_autoptr(GPtrArray) names =
        hostlist_expand_up_to(list, policy->node_count + SPARE_HOST_NAMES, error);
    if (!names)
        return NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        int32_t node = policy_node_index(policy, name);
        if (node < 0) {
            (void)failure_as(error, CODE_NO_SUCH_NODE, name, "there is no node `%s`", name);
            return NULL;
        }
        bitset_put(set, node, true);
    }
    return g_steal_pointer(&set);
}

void policy_append_host_list(const struct policy *policy, const struct bitset *nodes, GString *list)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bitset_foreach (index, nodes)
        g_ptr_array_add(names, (char *)policy->nodes[index].name);
    hostlist_append(list, (const char *const *)names->pdata, names->len);
}

struct bitset *policy_known_nodes(const struct policy *policy, const char *list)
{
    if (!list)
        return policy_node_set(policy, NULL, NULL);
    struct bitset *nodes = bitset_new(policy->node_count);
    g_autoptr(GPtrArray) names = hostlist_expand(list, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        int32_t index = policy_node_index(policy, names->pdata[i]);
        if (index >= 0)
            bitset_put(nodes, index, true);
    }
    return nodes;
}

int64_t policy_cpus_of(const struct policy *policy, const struct bitset *nodes)
{
    int64_t cpus = 0;
    bitset_foreach (index, nodes)
        cpus += hardware_cpus(policy->nodes[index].hardware);
    return cpus;
}

int64_t policy_cpu_count(const struct policy *policy)
{
    int64_t cpus = 0;
    for (int32_t node = 0; node < policy->node_count; node++)
        cpus += hardware_cpus(policy->nodes[node].hardware);
    return cpus;
}

int32_t hardware_cpus(const struct hardware *hardware)
{
    return hardware->cores * hardware->threads_per_core;
}

int32_t hardware_gpus(const struct hardware *hardware)
{
    int32_t gpus = 0;
    for (int slot = 0; slot < RESOURCE_SLOTS && hardware->slots[slot].family == RESOURCE_GPU;
         slot++)
        gpus += hardware->slots[slot].count;
    return gpus;
}

struct rates hardware_cost_rates(const struct hardware *hardware)
{
    struct rates rates = {.cpu = hardware->cost / hardware_cpus(hardware)};
    if (hardware->memory_mib > 0)
        rates.memory_gib = hardware->cost * MIB_PER_GIB / hardware->memory_mib;
    if (hardware_gpus(hardware) > 0)
        rates.gpu = hardware->cost / hardware_gpus(hardware);
    return rates;
}

struct resources hardware_resources(const struct hardware *hardware)
{
    struct resources all = {hardware->cores, hardware->memory_mib};
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        all.counts[slot] = hardware->slots[slot].count;
    return all;
}

bool name_list_has(name_list names, const char *name)
{
    return names && name && g_strv_contains(names, name);
}

const char *measure_name(enum measure measure)
{
    static const char *const names[MEASURE_COUNT] = {"cpus",        "gpus",    "memory",
                                                     "nodes",       "billing", "running_jobs",
                                                     "queued_jobs", "time",    "resource"};
    return names[measure];
}

const char *limit_measure_name(const struct limit *limit, enum measure measure)
{
    return measure == MEASURE_RESOURCE ? limit->resource.name : measure_name(measure);
}

const char *factor_name(enum factor factor)
{
    static const char *const names[FACTOR_COUNT] = {
        "fairshare", "age", "qos", "partition", "size", "expansion", "urgency", "usage"};
    return names[factor];
}

const char *limit_scope_name(enum limit_scope scope)
{
    static const char *const names[] = {"job", "user", "account", "all", "job_node"};
    return names[scope];
}

const char *combine_name(enum combine combine)
{
    static const char *const names[] = {"sum", "max", "max_plus_resources"};
    return names[combine];
}

const char *payment_name(enum payment payment)
{
    static const char *const names[] = {"none", "prepaid", "postpaid"};
    return names[payment];
}

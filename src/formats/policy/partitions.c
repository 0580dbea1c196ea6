/* `partitions`. */
#include "base/text.h"
#include "formats/policy/reader.h"

#define ROUTING_KEYS                                                                               \
    "default,route,default_time,max_time,min_cpus,max_cpus,allow,require,default_qos"

static bool check_costs(struct reader *reader, const struct tree *value, const char *host_list)
{
    const struct policy *policy = reader->policy;
    if (!tree_given(reader->root, "nodes"))
        return reject(reader, value, "`from_cost` needs `nodes` that have a `cost`");
    g_autofree struct bitset *nodes = policy_node_set(policy, host_list, NULL);
    bitset_foreach (index, nodes)
        if (policy->nodes[index].hardware->cost <= 0)
            return reject(reader, value, "`from_cost` needs a `cost` for node `%s`",
                          policy->nodes[index].name);
    return true;
}

static bool read_resource_rates(struct reader *reader, const GArray *keys,
                                struct partition *partition)
{
    struct resource_rate *rates = policy_alloc(reader->policy, keys->len, sizeof *rates);
    partition->resource_rates = rates;
    partition->resource_rate_count = (int32_t)keys->len;
    for (guint i = 0; i < keys->len; i++) {
        const struct resource_key *key = &g_array_index(keys, struct resource_key, i);
        rates[i].resource = key->type.index;
        if (!read_amount(reader, key->value, &rates[i].rate))
            return false;
    }
    return true;
}

static bool read_rates(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"cpu", read_amount, offsetof(struct rates, cpu)},
        {"memory", read_amount, offsetof(struct rates, memory_gib)},
        {"gpu", read_amount, offsetof(struct rates, gpu)},
        {"node", read_amount, offsetof(struct rates, node)},
        {0},
    };
    struct partition *partition = target;
    if (is_word(value, "from_cost")) {
        partition->rates_from_cost = true;
        return check_costs(reader, value, partition->nodes);
    }
    if (value->kind != TREE_MAP)
        return reject(reader, value, "expected `from_cost` or a map, such as {cpu: 1, gpu: 8}");
    partition->rates = (struct rates){0};
    g_autoptr(GArray) keys = read_fields_and_resources(reader, value, fields, &partition->rates);
    return keys && read_resource_rates(reader, keys, partition);
}

static bool read_payment(struct reader *reader, const struct tree *value, void *target)
{
    const char *const words[] = {payment_name(PAYMENT_NONE), payment_name(PAYMENT_PREPAID),
                                 payment_name(PAYMENT_POSTPAID), NULL};
    int index = 0;
    bool ok = read_choice(reader, value, words, &index);
    *(enum payment *)target = (enum payment)index;
    return ok;
}

static bool check_route(struct reader *reader, const struct tree *value, name_list route)
{
    if (!route[0])
        return reject(reader, tree_child(value, "route"), "the route leads to no partition");
    tree_foreach (child, value)
        if (child->kind != TREE_NULL && !text_list_has(ROUTING_KEYS, child->key))
            return reject(reader, child,
                          "a partition with `route` holds no jobs, so `%s` would do nothing; "
                          "put it in the partitions that it leads to",
                          child->key);
    return true;
}

static bool read_partition(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"default", NULL, 0},
        {"route", read_partition_names, offsetof(struct partition, route)},
        {"nodes", read_partition_nodes, 0},
        {"default_time", read_period, offsetof(struct partition, default_time_s)},
        {"max_time", read_period, offsetof(struct partition, max_time_s)},
        {"min_cpus", read_count, offsetof(struct partition, min_cpus)},
        {"max_cpus", read_count, offsetof(struct partition, max_cpus)},
        {"default_memory_per_cpu", read_size,
         offsetof(struct partition, default_memory_per_cpu_mib)},
        {"whole_nodes", read_switch, offsetof(struct partition, whole_nodes)},
        {"priority", read_amount, offsetof(struct partition, priority)},
        {"default_qos", read_default_qos, offsetof(struct partition, default_qos)},
        {"allow", read_selector, offsetof(struct partition, allow)},
        {"require", read_selector, offsetof(struct partition, require)},
        {"preempts", read_partition_names, offsetof(struct partition, preempts)},
        {"rates", read_rates, 0},
        {"payment", read_payment, offsetof(struct partition, payment)},
        {"charge_factor", read_amount, offsetof(struct partition, charge_factor)},
        {"charge_to", read_account_name, offsetof(struct partition, charge_to)},
        {0},
    };
    struct partition *partition = target;
    *partition = partition_default(policy_keep(reader->policy, value->key));
    if (!read_fields(reader, value, fields, partition))
        return false;
    partition->has_rates = tree_given(value, "rates") != NULL;
    if (partition->default_time_s > partition->max_time_s)
        return reject(reader, tree_child(value, "default_time"), "it is longer than `max_time`, %s",
                      duration_format(partition->max_time_s).text);
    if (tree_given(value, "min_cpus") && partition->min_cpus > partition->max_cpus)
        return reject(reader, tree_child(value, "min_cpus"), "it is more than `max_cpus`");
    return !partition->route || check_route(reader, value, partition->route);
}

/* The one that says so, else the first that does not say `default: false`. */
static bool choose_default(struct reader *reader, const struct tree *partitions, int32_t *chosen)
{
    int32_t marked = -1;
    *chosen = 0;
    for (int32_t i = (int32_t)partitions->children->len - 1; i >= 0; i--) {
        const struct tree *value = tree_given(tree_at(partitions, (guint)i), "default");
        bool is_default = false;
        if (!value)
            *chosen = i;
        else if (!read_switch(reader, value, &is_default))
            return false;
        if (is_default && marked >= 0)
            return reject(reader, tree_child(tree_at(partitions, (guint)marked), "default"),
                          "`%s` is the default partition too; only one can be", value->parent->key);
        if (is_default)
            marked = i;
    }
    if (marked >= 0)
        *chosen = marked;
    return true;
}

bool read_partitions(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    if (value->children->len == 0)
        return expect_kind(reader, value, TREE_MAP);
    policy->partitions = read_entries(reader, value, TREE_MAP, sizeof(struct partition),
                                      read_partition, &policy->partition_count);
    if (!policy->partitions)
        return false;
    policy_index(policy);
    return choose_default(reader, value, &policy->default_partition) &&
           check_acyclic(reader, value, "route");
}

/* From the merged tree to a struct policy. */
#include "formats/policy/reader.h"
#include "formats/policy/sizes.h"

static void set_zone(struct policy *policy, GTimeZone *zone)
{
    g_time_zone_unref(policy->zone);
    policy->zone = zone;
}

static bool read_timezone(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_text(reader, value))
        return false;
    GTimeZone *zone = *value->text ? g_time_zone_new_identifier(value->text) : NULL;
    if (!zone)
        return reject(reader, value, "`%s` is not a time zone, such as Europe/Paris or UTC",
                      value->text);
    set_zone(target, zone);
    return true;
}

/* A file's own `extends` is gone from the tree by now. */
static bool refuse_extends(struct reader *reader, const struct tree *value,
                           G_GNUC_UNUSED void *target)
{
    return reject(reader, value, "`extends` can be given only in a policy file");
}

static bool read_operators(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"users", read_names, offsetof(struct selector, users)},
        {"groups", read_names, offsetof(struct selector, groups)},
        {0},
    };
    return read_fields(reader, value, fields, target);
}

static bool read_local(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"exclude_gpus", read_names, offsetof(struct local_rules, exclude_gpus)},
        {"grace", read_duration, offsetof(struct local_rules, grace_s)},
        {0},
    };
    return read_fields(reader, value, fields, target);
}

/* The keys of a section; `fallback` stands in if there are none. */
static GHashTable *names_in(const struct tree *root, const char *section, const char *fallback)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    const struct tree *entries = tree_child(root, section);
    if (entries && entries->kind == TREE_MAP)
        tree_foreach (entry, entries)
            g_hash_table_add(names, entry->key);
    if (fallback && g_hash_table_size(names) == 0)
        g_hash_table_add(names, (char *)fallback);
    return names;
}

static bool read_sections(struct policy *policy, const struct tree *root,
                          const struct policy_setting *setting, GError **error)
{
    /* Dates need the zone, and host lists the nodes, so those come first. */
    static const struct field sections[] = {
        {"extends", refuse_extends, 0},
        {"timezone", read_timezone, 0},
        {"nodes", read_nodes, 0},
        {"licenses", read_licenses, 0},
        {"qos", read_qos, 0},
        {"accounts", read_accounts, 0},
        {"default_accounts", read_default_accounts, 0},
        {"partitions", read_partitions, 0},
        {"billing", read_billing, 0},
        {"operators", read_operators, offsetof(struct policy, operators)},
        {"limits", read_limits, 0},
        {"priority", read_priority, 0},
        {"fairshare", read_fairshare, 0},
        {"scheduling", read_scheduling, 0},
        {"reservations", read_reservations, 0},
        {"outages", read_outages, 0},
        {"aliases", read_aliases, 0},
        {"local", read_local, offsetof(struct policy, local)},
        {0},
    };
    g_autoptr(GHashTable) partitions = names_in(root, "partitions", policy->partitions[0].name);
    g_autoptr(GHashTable) accounts = names_in(root, "accounts", NULL);
    g_autoptr(GHashTable) qos = names_in(root, "qos", NULL);
    g_hash_table_add(qos, (char *)policy->qos[0].name);
    g_autoptr(GArray) joiners = g_array_new(false, false, sizeof(struct joiner));
    struct reader reader = {
        .policy = policy,
        .setting = setting,
        .root = root,
        .partition_names = partitions,
        .qos_names = qos,
        .account_names = accounts,
        .joiners = joiners,
        .error = error,
    };
    return read_fields(&reader, root, sections, policy);
}

struct policy *policy_build(const struct policy_source *source,
                            const struct policy_setting *setting, GError **error)
{
    static const struct policy_setting no_setting = {0};
    if (!setting)
        setting = &no_setting;
    g_autoptr(Policy) policy = policy_new();
    policy->live = setting->live;
    set_zone(policy, setting->default_zone ? g_time_zone_ref(setting->default_zone)
                                           : g_time_zone_new_local());
    if (!policy_source_has_nodes(source)) {
        if (setting->pool_cpus)
            use_flat_pool(policy, setting->pool_cpus);
        else if (setting->default_node)
            use_single_node(policy, setting->default_node);
    }
    if (!check_sizes(source->root, error) || !read_sections(policy, source->root, setting, error))
        return NULL;
    if (setting->pool_cpus)
        use_flat_pool(policy, setting->pool_cpus);
    policy_index(policy);
    return g_steal_pointer(&policy);
}

struct policy *policy_from_text(const char *text, const struct policy_setting *setting,
                                GError **error)
{
    g_autoptr(PolicySource) source = policy_source_parse(text, "policy", NULL, error);
    return source ? policy_build(source, setting, error) : NULL;
}

/* `limits`. Every rule of a policy binds, but of Slurm's like caps only the first does: the
 * partition's QOS, the job's QOS, the user, then the accounts upwards. `except` keeps that order.
 */
#include "formats/slurm/import/importer.h"

#include <string.h>

struct slot {
    enum limit_scope scope;
    enum measure measure;
};

struct rules {
    struct importer *importer;
    struct slot slot;           /* the kind of cap being written */
    const struct caps **of_qos; /* for each row of the table; NULL where it has none */
    GPtrArray *capped_qos;      /* the QOS that have such a cap */
    GPtrArray *overriding_qos;  /* those of them that go before a partition's */
    GPtrArray *capped_partitions;
    GHashTable *names;
};

static bool has_cap(const struct caps *caps, struct slot slot)
{
    return caps && caps->keys[slot.scope][slot.measure];
}

static const char *unique_name(struct rules *rules, const char *wanted)
{
    struct importer *importer = rules->importer;
    if (g_hash_table_size(rules->names) == 0)
        put_section(importer, "limits",
                    "Slurm counts running jobs too in what becomes `queued_jobs`, and adds up a "
                    "user's MaxJobs within each account.");
    const char *name = wanted;
    while (!g_hash_table_add(rules->names, (char *)name))
        name = import_text(importer, "%s-%u", name, g_hash_table_size(rules->names));
    return yaml_name(importer, name);
}

static const char *amount_text(struct importer *importer, enum measure measure, double amount)
{
    if (measure == MEASURE_TIME)
        return import_text(importer, "%s", duration_format((int64_t)amount).text);
    return measure == MEASURE_MEMORY ? yaml_size(importer, (int64_t)amount)
                                     : yaml_number(importer, amount);
}

/* `where` and `except` are the insides of maps. */
static void write_rule(struct rules *rules, const char *owner, const struct caps *caps,
                       const char *where, const char *except)
{
    struct importer *importer = rules->importer;
    struct slot slot = rules->slot;
    const char *measure = measure_name(slot.measure);
    const char *key = caps->keys[slot.scope][slot.measure];
    g_autoptr(GString) map = g_string_new(NULL);
    yaml_add(map, "name",
             unique_name(rules, strstr(key, "TRES")
                                    ? import_text(importer, "%s-%s-%s", owner, key, measure)
                                    : import_text(importer, "%s-%s", owner, key)));
    yaml_add(map, "per", limit_scope_name(slot.scope));
    if (*where)
        g_string_append_printf(map, ", where: {%s}", where);
    if (*except)
        g_string_append_printf(map, ", except: {%s}", except);
    yaml_add(map, measure,
             amount_text(importer, slot.measure, caps->values[slot.scope][slot.measure]));
    put_line(importer, "  - {%s}", map->str);
}

static const char *only(struct importer *importer, const char *key, const char *name)
{
    return import_text(importer, "%s: %s", key, yaml_name(importer, name));
}

static const struct caps *caps_of_partition(struct rules *rules, const struct slurm_entry *entry)
{
    struct importer *importer = rules->importer;
    const char *name = slurm_value(entry, "QOS");
    if (!name || !qos_entry(importer, import_lower(importer, name)))
        return NULL;
    return rules->of_qos[qos_index(importer, import_lower(importer, name))];
}

static void write_qos_rules(struct rules *rules)
{
    struct importer *importer = rules->importer;
    entries_foreach (const struct slurm_entry, entry, importer->site->qos) {
        if (!has_cap(rules->of_qos[entry_index], rules->slot))
            continue;
        g_ptr_array_add(rules->capped_qos, (char *)entry->name);
        if (slurm_value_has(entry, "Flags", "OverPartQOS"))
            g_ptr_array_add(rules->overriding_qos, (char *)entry->name);
    }
    g_autoptr(GString) except = g_string_new(NULL);
    yaml_add_names(importer, except, "qos", rules->overriding_qos);
    entries_foreach (const struct slurm_entry, entry, importer->site->partitions) {
        const struct caps *caps = caps_of_partition(rules, entry);
        if (!has_cap(caps, rules->slot))
            continue;
        g_ptr_array_add(rules->capped_partitions, (char *)entry->name);
        write_rule(rules, import_text(importer, "partition-%s", entry->name), caps,
                   only(importer, "partition", entry->name), except->str);
    }
    yaml_add_names(importer, g_string_truncate(except, 0), "partition", rules->capped_partitions);
    entries_foreach (const char, name, rules->capped_qos)
        write_rule(
            rules, import_text(importer, "qos-%s", name), rules->of_qos[qos_index(importer, name)],
            only(importer, "qos", name),
            slurm_value_has(qos_entry(importer, name), "Flags", "OverPartQOS") ? "" : except->str);
}

/* `accounts` and `users` are further exceptions, or NULL. */
static void write_association_rule(struct rules *rules, const struct association *holder,
                                   const struct caps *caps, const GPtrArray *accounts,
                                   const GPtrArray *users)
{
    struct importer *importer = rules->importer;
    const struct association *account = holder->users || !holder->parent ? holder : holder->parent;
    const char *partition = holder->users ? NULL : slurm_value(holder->entry, "Partition");
    g_autoptr(GString) where = g_string_new(NULL);
    g_autoptr(GString) except = g_string_new(NULL);
    if (holder->parent)
        yaml_add(where, "account", yaml_name(importer, account->name));
    if (!holder->users)
        yaml_add(where, "user", yaml_name(importer, holder->name));
    if (partition && !g_hash_table_contains(importer->partition_names, partition))
        return;
    if (partition)
        yaml_add(where, "partition", yaml_name(importer, partition));
    yaml_add_names(importer, except, "qos", rules->capped_qos);
    yaml_add_names(importer, except, "partition", rules->capped_partitions);
    if (accounts && users) {
        yaml_add_names(importer, except, "account", accounts);
        yaml_add_names(importer, except, "user", users);
    }
    const char *owner = holder->users
                            ? import_text(importer, "account-%s", holder->name)
                            : import_text(importer, "user-%s-%s", holder->name, account->name);
    write_rule(rules, holder->parent ? owner : "cluster", caps, where->str, except->str);
}

/* A table of associations repeats what each inherits, and that changes nothing. */
static bool differs(const struct caps *caps, const struct caps *inherited, struct slot slot)
{
    return has_cap(caps, slot) && (!inherited || caps->values[slot.scope][slot.measure] !=
                                                     inherited->values[slot.scope][slot.measure]);
}

struct heirs {
    GPtrArray *accounts;    /* the highest that have a cap of their own */
    GPtrArray *users;       /* those who have, in some account */
    GHashTable *user_set;   /* the same */
    GPtrArray *plain_users; /* associations that take the cap as it is */
};

static void gather_heirs(const struct association *account, const struct caps *caps,
                         struct slot slot, struct heirs *heirs)
{
    entries_foreach (struct association, user, account->users) {
        if (!differs(user->caps, caps, slot))
            g_ptr_array_add(heirs->plain_users, user);
        else if (g_hash_table_add(heirs->user_set, (char *)user->name))
            g_ptr_array_add(heirs->users, (char *)user->name);
    }
    entries_foreach (const struct association, child, account->accounts) {
        if (differs(child->caps, caps, slot))
            g_ptr_array_add(heirs->accounts, (char *)child->name);
        else
            gather_heirs(child, caps, slot, heirs);
    }
}

/* An account's Max caps are defaults, which the accounts and users below may replace. */
static void write_default_rule(struct rules *rules, const struct association *account)
{
    g_autoptr(GPtrArray) accounts = g_ptr_array_new();
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    g_autoptr(GHashTable) user_set = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) plain_users = g_ptr_array_new();
    gather_heirs(account, account->caps, rules->slot,
                 &(struct heirs){accounts, users, user_set, plain_users});
    write_association_rule(rules, account, account->caps, accounts, users);
    entries_foreach (const struct association, user, plain_users)
        if (g_hash_table_contains(user_set, user->name))
            write_association_rule(rules, user, account->caps, NULL, NULL);
}

static void write_association_rules(struct rules *rules, const struct association *holder,
                                    const struct caps *inherited)
{
    bool is_total = rules->slot.scope == PER_ALL;
    if (differs(holder->caps, is_total ? NULL : inherited, rules->slot) &&
        !rules->importer->error) {
        inherited = holder->caps;
        if (holder->users && !is_total)
            write_default_rule(rules, holder);
        else
            write_association_rule(rules, holder, holder->caps, NULL, NULL);
    }
    if (!holder->users)
        return;
    entries_foreach (const struct association, user, holder->users)
        write_association_rules(rules, user, inherited);
    entries_foreach (const struct association, child, holder->accounts)
        write_association_rules(rules, child, inherited);
}

static void write_slot(struct rules *rules, struct slot slot)
{
    g_autoptr(GPtrArray) capped_qos = g_ptr_array_new();
    g_autoptr(GPtrArray) overriding_qos = g_ptr_array_new();
    g_autoptr(GPtrArray) capped_partitions = g_ptr_array_new();
    struct rules for_slot = {rules->importer, slot,           rules->of_qos,
                             capped_qos,      overriding_qos, capped_partitions,
                             rules->names};
    write_qos_rules(&for_slot);
    if (rules->importer->root)
        write_association_rules(&for_slot, rules->importer->root, NULL);
}

static void write_partition_rule(struct rules *rules, const struct slurm_entry *entry,
                                 const char *key, const char *also_where, const char *cap)
{
    struct importer *importer = rules->importer;
    const char *name =
        unique_name(rules, import_text(importer, "partition-%s-%s", entry->name, key));
    put_line(importer, "  - {name: %s, per: job, where: {%s%s}, %s}", name,
             only(importer, "partition", entry->name), also_where, cap);
}

/* A policy has no lists that deny, but a cap of no CPUs refuses the same jobs. Slurm heeds such a
 * list only where there is none that allows. */
static void write_denial(struct rules *rules, const struct slurm_entry *entry, const char *key,
                         const char *allowing_key, const char *condition)
{
    struct importer *importer = rules->importer;
    g_autoptr(GPtrArray) allowed = import_lower_names(importer, entry, allowing_key);
    g_autoptr(GPtrArray) listed = import_lower_names(importer, entry, key);
    g_autoptr(GPtrArray) denied = g_ptr_array_new();
    entries_foreach (const char, name, listed)
        if (strcmp(condition, "qos") == 0
                ? qos_index(importer, name) >= 0
                : !importer->root || g_hash_table_contains(importer->accounts, name))
            g_ptr_array_add(denied, (char *)name);
    if (denied->len > 0 && allowed->len == 0)
        write_partition_rule(
            rules, entry, key,
            import_text(importer, ", %s: %s", condition, yaml_names(importer, denied)), "cpus: 0");
}

static void write_partition_rules(struct rules *rules, const struct slurm_entry *entry)
{
    struct importer *importer = rules->importer;
    int64_t nodes = import_count(importer, entry, "MaxNodes", -1);
    if (nodes >= 0)
        write_partition_rule(rules, entry, "MaxNodes", "",
                             import_text(importer, "nodes: %d", (int)MIN(nodes, INT32_MAX)));
    write_denial(rules, entry, "DenyAccounts", "AllowAccounts", "account");
    write_denial(rules, entry, "DenyQos", "AllowQos", "qos");
    const char *qos = slurm_value(entry, "QOS");
    if (qos && !qos_entry(importer, import_lower(importer, qos)))
        omit(importer, entry, "QOS", "its caps are in no table of QOS that was given");
}

void write_limits(struct importer *importer)
{
    const GPtrArray *table = importer->site->qos;
    g_autofree const struct caps **of_qos = g_new0(const struct caps *, table->len + 1);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    struct rules rules = {importer, .of_qos = of_qos, .names = names};
    for (guint i = 0; i < table->len; i++)
        of_qos[i] = import_caps(importer, table->pdata[i]);
    entries_foreach (const struct slurm_entry, entry, importer->site->partitions)
        write_partition_rules(&rules, entry);

    guint count_of_partitions = g_hash_table_size(names);
    for (enum limit_scope scope = PER_JOB; scope <= PER_ALL; scope++)
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            write_slot(&rules, (struct slot){scope, measure});
    if (g_hash_table_size(names) > count_of_partitions &&
        !slurm_enforces(importer->cluster, "limits"))
        omit(importer, importer->cluster, "AccountingStorageEnforce",
             "the policy enforces the caps of accounts and QOS, although Slurm does not");
}

/* `limits`. Every rule of a policy binds, but of Slurm's like caps only the first does: the
 * partition's QOS, the job's QOS, the user, then the accounts upwards. `except` keeps that order.
 */
#include "base/multimap.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

struct rules {
    struct importer *importer;
    struct slot slot;               /* the kind of cap being written */
    const struct site_cap **of_qos; /* for each row of the table; NULL where it has none */
    GPtrArray *capped_qos;          /* the QOS that have such a cap */
    GPtrArray *overriding_qos;      /* those of them that go before a partition's */
    GPtrArray *capped_partitions;
    GHashTable *names;
};

const char *unique_limit_name(struct importer *importer, GHashTable *names, const char *wanted)
{
    if (g_hash_table_size(names) == 0)
        put_section(importer, "limits",
                    "Slurm counts running jobs too in what becomes `queued_jobs`, and adds up a "
                    "user's MaxJobs within each account.");
    const char *name = wanted;
    while (!g_hash_table_add(names, (char *)name))
        name = import_text(importer, "%s-%u", name, g_hash_table_size(names));
    return yaml_name(importer, name);
}

static const char *amount_text(struct importer *importer, struct slot slot, double amount)
{
    if (slot.measure == MEASURE_TIME)
        return import_text(importer, "%s", duration_format((int64_t)amount).text);
    return slot.measure == MEASURE_MEMORY || (slot.resource && slot.resource->family->is_size)
               ? yaml_size(importer, (int64_t)amount)
               : yaml_number(importer, amount);
}

/* `where` and `except` are the insides of maps. */
static void write_rule(struct rules *rules, const char *owner, const struct site_cap *caps,
                       const char *where, const char *except)
{
    struct importer *importer = rules->importer;
    struct slot slot = rules->slot;
    const char *measure = slot.resource ? slot.resource->name : measure_name(slot.measure);
    const char *key = cap_in(caps, slot)->key;
    g_autoptr(GString) map = g_string_new(NULL);
    yaml_add(map, "name",
             unique_limit_name(importer, rules->names,
                               strstr(key, "TRES")
                                   ? import_text(importer, "%s-%s-%s", owner, key, measure)
                                   : import_text(importer, "%s-%s", owner, key)));
    yaml_add(map, "per", limit_scope_name(slot.scope));
    if (*where)
        g_string_append_printf(map, ", where: {%s}", where);
    if (*except)
        g_string_append_printf(map, ", except: {%s}", except);
    yaml_add(map, yaml_name(importer, measure),
             amount_text(importer, slot, cap_in(caps, slot)->value));
    put_line(importer, "  - {%s}", map->str);
}

static const char *only(struct importer *importer, const char *key, const char *name)
{
    return import_text(importer, "%s: %s", key, yaml_name(importer, name));
}

static const struct site_cap *caps_of_partition(struct rules *rules,
                                                const struct slurm_entry *entry)
{
    struct importer *importer = rules->importer;
    const char *name = slurm_value(entry, "QOS");
    if (!name || !qos_entry(importer, import_lower(importer, name)))
        return NULL;
    return rules->of_qos[qos_index(importer, import_lower(importer, name))];
}

/* Partitions that have the same QOS share its counts. The rule is named after the first. */
static void write_partitions_qos_rules(struct rules *rules, const char *except)
{
    struct importer *importer = rules->importer;
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GHashTable) sharers = multimap_new(NULL, NULL);
    entries_foreach (const struct slurm_entry, entry, importer->site->partitions) {
        void *caps = (void *)caps_of_partition(rules, entry);
        if (!cap_in(caps, rules->slot))
            continue;
        if (!g_hash_table_contains(sharers, caps))
            g_ptr_array_add(order, caps);
        g_ptr_array_add(multimap_list(sharers, caps), (char *)entry->name);
        g_ptr_array_add(rules->capped_partitions, (char *)entry->name);
    }
    entries_foreach (const struct site_cap, caps, order) {
        const GPtrArray *names = g_hash_table_lookup(sharers, caps);
        write_rule(rules, import_text(importer, "partition-%s", (char *)names->pdata[0]), caps,
                   import_text(importer, "partition: %s", yaml_names(importer, names)), except);
    }
}

static void write_qos_rules(struct rules *rules)
{
    struct importer *importer = rules->importer;
    entries_foreach (const struct slurm_entry, entry, importer->site->qos) {
        if (!cap_in(rules->of_qos[entry_index], rules->slot))
            continue;
        g_ptr_array_add(rules->capped_qos, (char *)entry->name);
        if (slurm_value_has(entry, "Flags", "OverPartQOS"))
            g_ptr_array_add(rules->overriding_qos, (char *)entry->name);
    }
    g_autoptr(GString) except = g_string_new(NULL);
    yaml_add_names(importer, except, "qos", rules->overriding_qos);
    write_partitions_qos_rules(rules, except->str);
    yaml_add_names(importer, g_string_truncate(except, 0), "partition", rules->capped_partitions);
    entries_foreach (const char, name, rules->capped_qos)
        write_rule(
            rules, import_text(importer, "qos-%s", name), rules->of_qos[qos_index(importer, name)],
            only(importer, "qos", name),
            slurm_value_has(qos_entry(importer, name), "Flags", "OverPartQOS") ? "" : except->str);
}

/* `accounts` and `users` are further exceptions, or NULL. */
static void write_association_rule(struct rules *rules, const struct association *holder,
                                   const struct site_cap *caps, const GPtrArray *accounts,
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
static bool differs(const struct site_cap *caps, const struct site_cap *inherited, struct slot slot)
{
    return cap_in(caps, slot) &&
           (!inherited || cap_in(caps, slot)->value != cap_in(inherited, slot)->value);
}

struct heirs {
    GPtrArray *accounts;    /* the highest that have a cap of their own */
    GPtrArray *users;       /* those who have, in some account */
    GHashTable *user_set;   /* the same */
    GPtrArray *plain_users; /* associations that take the cap as it is */
};

static void gather_heirs(const struct association *account, const struct site_cap *caps,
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
                                    const struct site_cap *inherited)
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

static int compare_slots(const void *left, const void *right)
{
    const struct slot *a = left;
    const struct slot *b = right;
    return a->scope != b->scope ? (int)a->scope - (int)b->scope : (int)a->measure - (int)b->measure;
}

void write_limits(struct importer *importer)
{
    const GPtrArray *table = importer->site->qos;
    g_autofree const struct site_cap **of_qos = g_new0(const struct site_cap *, table->len + 1);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    struct rules rules = {importer, .of_qos = of_qos, .names = names};
    for (guint i = 0; i < table->len; i++)
        of_qos[i] = import_caps(importer, table->pdata[i]);
    for (guint i = 0; i < importer->partitions->len; i++)
        write_partition_limits(importer, names, partition_at(importer, i));

    guint count_of_partitions = g_hash_table_size(names);
    g_array_sort(importer->slots, compare_slots);
    int64_t effort = (importer->associations->len + table->len + importer->partitions->len) / 4;
    for (guint i = 0;
         i < importer->slots->len && import_afford(importer, importer->cluster, effort); i++)
        write_slot(&rules, g_array_index(importer->slots, struct slot, i));
    if (g_hash_table_size(names) > count_of_partitions &&
        !slurm_enforces(importer->cluster, "limits"))
        omit(importer, importer->cluster, "AccountingStorageEnforce",
             "the policy enforces the caps of accounts and QOS, although Slurm does not");
}

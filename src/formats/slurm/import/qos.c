/* `qos`. */
#include "base/text.h"
#include "formats/policy/sizes.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

int32_t qos_index(const struct importer *importer, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(importer->qos_indices, name)) - 1;
}

const struct slurm_entry *qos_entry(const struct importer *importer, const char *name)
{
    const GPtrArray *table = importer->site->qos;
    int32_t index = qos_index(importer, name);
    return index >= 0 && (guint)index < table->len ? table->pdata[index] : NULL;
}

GPtrArray *qos_with_flag(const struct importer *importer, const char *flag)
{
    GPtrArray *names = g_ptr_array_new();
    entries_foreach (const struct slurm_entry, entry, importer->site->qos)
        if (slurm_value_has(entry, "Flags", flag))
            g_ptr_array_add(names, (char *)entry->name);
    return names;
}

static void add_name(struct importer *importer, const struct slurm_entry *user, const char *name)
{
    if (!*name || qos_index(importer, name) >= 0)
        return;
    if (importer->qos_names->len == POLICY_QOS_MAX)
        import_fail(importer, user, "at most %d QOS can be imported", POLICY_QOS_MAX);
    g_ptr_array_add(importer->qos_names, (char *)name);
    g_hash_table_insert(importer->qos_indices, (char *)name,
                        GUINT_TO_POINTER(importer->qos_names->len));
}

static void add_mentioned(struct importer *importer, const GPtrArray *entries, const char *keys)
{
    entries_foreach (const struct slurm_entry, entry, entries) {
        g_autoptr(GPtrArray) names = import_lower_names(importer, entry, keys);
        entries_foreach (const char, name, names)
            add_name(importer, entry, name + strspn(name, "+-"));
    }
}

/* A policy must define every QOS that it names. */
void gather_qos(struct importer *importer)
{
    const struct slurm_site *site = importer->site;
    entries_foreach (const struct slurm_entry, entry, site->qos) {
        if (qos_index(importer, entry->name) >= 0)
            import_fail(importer, entry, "QOS `%s` is listed twice", entry->name);
        add_name(importer, entry, entry->name);
        importer->time_limits_yield |= slurm_value_has(entry, "Flags", "PartitionTimeLimit");
    }
    add_name(importer, site->cluster, "normal");
    add_mentioned(importer, site->qos, "Preempt");
    add_mentioned(importer, site->partitions, "AllowQos");
    add_mentioned(importer, site->partitions, "DenyQos");
    add_mentioned(importer, site->reservations, "QOS");
    add_mentioned(importer, site->associations, QOS_KEYS);
    add_mentioned(importer, site->associations, DEFAULT_QOS_KEYS);
}

/* For each QOS, the highest accounts whose users may all use it, and the other users who may. */
struct holders {
    GPtrArray *accounts;
    GPtrArray *users;
    GHashTable *seen_users;
    bool is_everyone;
};

/* What every user under the account may use. */
static const struct bitset *common_qos(struct importer *importer, GHashTable *common,
                                       const struct association *account)
{
    struct bitset *all = import_own(importer, bitset_new((int32_t)importer->qos_names->len));
    bool is_empty = account->users->len + account->accounts->len == 0;
    for (int32_t i = 0; i < all->size; i++)
        bitset_put(all, i, !is_empty || !account->qos || bitset_has(account->qos, i));
    entries_foreach (const struct association, user, account->users)
        if (user->qos)
            bitset_keep_only(all, user->qos);
    entries_foreach (const struct association, child, account->accounts)
        bitset_keep_only(all, common_qos(importer, common, child));
    g_hash_table_insert(common, (void *)account, all);
    return all;
}

static void join(struct holders *holders, const struct association *association)
{
    if (!association->parent)
        holders->is_everyone = true;
    else if (association->users)
        g_ptr_array_add(holders->accounts, (char *)association->name);
    else if (g_hash_table_add(holders->seen_users, (char *)association->name))
        g_ptr_array_add(holders->users, (char *)association->name);
}

static void gather_holders(struct importer *importer, struct holders *by_qos)
{
    g_autoptr(GHashTable) common = g_hash_table_new(NULL, NULL);
    int32_t count = (int32_t)importer->qos_names->len;
    if (!import_afford(importer, importer->cluster,
                       (int64_t)importer->associations->len * count / 64))
        return;
    common_qos(importer, common, importer->root);
    entries_foreach (const struct association, each, importer->associations) {
        const struct bitset *own = each->users ? g_hash_table_lookup(common, each) : each->qos;
        const struct bitset *above = g_hash_table_lookup(common, each->parent);
        for (int32_t i = 0; i < count && !importer->error; i++)
            if ((!own || bitset_has(own, i)) && !(above && bitset_has(above, i)) &&
                import_afford(importer, importer->cluster, 1))
                join(&by_qos[i], each);
    }
}

/* An access list names a user, and not a user in one account. */
static void omit_lists_of_one_account(struct importer *importer, const struct holders *by_qos)
{
    entries_foreach (const struct association, user, importer->associations)
        for (int32_t i = 0; !user->users && user->qos && i < user->qos->size; i++)
            if (by_qos[i].users->len && !bitset_has(user->qos, i) &&
                g_hash_table_contains(by_qos[i].seen_users, user->name))
                omit_as(importer, user->entry, QOS_KEYS, "QOS lists that differ by account",
                        "the user may use those QOS with any of their accounts");
}

static void add_flags(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    g_auto(GStrv) items = slurm_items(entry, "Flags");
    g_autoptr(GPtrArray) flags = g_ptr_array_new();
    for (char **item = items; *item; item++) {
        if (slurm_list_has("NoReserve", *item))
            g_ptr_array_add(flags, "no_booking");
        else if (slurm_list_has("RequiresReservation", *item))
            g_ptr_array_add(flags, "reserved_only");
        else if (!slurm_list_has("DenyOnLimit,OverPartQOS,PartitionQOS,Relative,PartitionMaxNodes,"
                                 "PartitionTimeLimit",
                                 *item))
            omit_as(importer, entry, "Flags", import_text(importer, "Flags=%.80s", *item),
                    "mete has no such flag");
    }
    yaml_add_names(importer, map, "flags", flags);
}

static void add_terms(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    int64_t priority = import_count(importer, entry, "Priority", 0);
    if (priority > 0)
        yaml_add(map, "priority", yaml_number(importer, (double)priority));
    const struct slurm_setting *written = slurm_setting(entry, "UsageFactor");
    double factor = 1;
    GError *cause = NULL;
    if (written && !text_to_number(written->value, &factor, &cause))
        import_blame(importer, written, cause);
    if (factor != 1 && factor >= 0)
        yaml_add(map, "usage_factor", yaml_number(importer, factor));
    /* The factor counts against Slurm's budgets too. */
    if (factor != 1 && factor >= 0 && importer->has_budgets)
        yaml_add(map, "charge_factor", yaml_number(importer, factor));
    add_flags(importer, entry, map);
}

static void write_one(struct importer *importer, const char *name, const struct holders *holders,
                      struct manner manner)
{
    const struct slurm_entry *entry = qos_entry(importer, name);
    g_autoptr(GString) map = g_string_new(NULL);
    if (entry)
        add_terms(importer, entry, map);
    add_preemption(importer, entry, manner, map);
    if (importer->root && !holders->is_everyone) {
        g_autoptr(GString) lists = g_string_new(NULL);
        yaml_add_names(importer, lists, "accounts", holders->accounts);
        yaml_add_names(importer, lists, "users", holders->users);
        yaml_add(map, "allow",
                 import_text(importer, "{%s}", lists->len ? lists->str : "users: []"));
    }
    put_line(importer, "  %s: {%s}", yaml_name(importer, name), map->str);
}

void write_qos(struct importer *importer)
{
    guint count = importer->qos_names->len;
    g_autofree struct holders *by_qos = g_new(struct holders, count);
    for (guint i = 0; i < count; i++)
        by_qos[i] = (struct holders){g_ptr_array_new(), g_ptr_array_new(),
                                     g_hash_table_new(g_str_hash, g_str_equal)};
    if (importer->root)
        gather_holders(importer, by_qos);
    if (!importer->error)
        omit_lists_of_one_account(importer, by_qos);

    struct manner manner = manner_of_partitions(importer);
    put_section(importer, "qos", "Their caps are under `limits`.");
    for (guint i = 0; i < count; i++) {
        write_one(importer, importer->qos_names->pdata[i], &by_qos[i], manner);
        g_ptr_array_unref(by_qos[i].accounts);
        g_ptr_array_unref(by_qos[i].users);
        g_hash_table_unref(by_qos[i].seen_users);
    }
}

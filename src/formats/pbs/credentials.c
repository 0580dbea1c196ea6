/* `qos` and `accounts`, from Maui's credentials and Gold's balances. */
#include "base/text.h"
#include "formats/pbs/importer.h"

#include <math.h>
#include <string.h>

#define FLAGS_KEYS "QFLAGS,FLAGS"
#define OTHERS "others"
#define UNITS_MAX 1e12

static const char *const holders[][2] = {
    {"user", "users"}, {"group", "groups"}, {"account", "accounts"}, {"queue", "partitions"}};

/* Who may use one QOS. */
struct access {
    const char *name;
    GPtrArray *lists[G_N_ELEMENTS(holders)];
    bool is_open;
};

const char *pbs_qos_name(const char *name)
{
    return strcmp(name, DEFAULT_ENTRY) == 0 ? "normal" : name;
}

static void access_free(void *data)
{
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        g_ptr_array_unref(((struct access *)data)->lists[i]);
    g_free(data);
}

static struct access *access_to(struct importer *importer, GPtrArray *all, const char *written)
{
    const char *name = pbs_qos_name(written);
    if (qos_index(importer, name) >= 0)
        return all->pdata[qos_index(importer, name)];
    struct access *access = g_new(struct access, 1);
    *access = (struct access){name, .is_open = strcmp(name, "normal") == 0};
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        access->lists[i] = g_ptr_array_new();
    g_ptr_array_add(all, access);
    g_hash_table_insert(importer->qos_indices, (char *)name, GUINT_TO_POINTER(all->len));
    import_afford(importer, importer->cluster, 100);
    return access;
}

static void grant(struct importer *importer, GPtrArray *all, const struct slurm_entry *entry,
                  size_t kind)
{
    g_autoptr(GPtrArray) names = pbs_names(importer, entry, "QLIST");
    const char *usual = slurm_peek(entry, "QDEF");
    if (usual && *usual)
        g_ptr_array_add(names, (char *)usual);
    entries_foreach (const char, name, names) {
        struct access *access = access_to(importer, all, name);
        GPtrArray *list = access->lists[kind];
        access->is_open = access->is_open || is_default(entry);
        if (list->len == 0 || list->pdata[list->len - 1] != entry->name)
            g_ptr_array_add(list, (char *)entry->name);
    }
    if (usual && slurm_list_has("user,group", entry->kind))
        omit(importer, entry, "QDEF",
             "they may ask for it, but only an account or a partition has a default QOS");
}

static void add_flags(struct importer *importer, const struct slurm_entry *entry,
                      const GPtrArray *victims, GString *map)
{
    static const char *const known[][2] = {{"RUNNOW", "run_now"},
                                           {"NTR", "next_to_run"},
                                           {"NOBF", "no_backfill"},
                                           {"NORESERVATION", "no_booking"},
                                           {"USERESERVED", "reserved_only"}};
    g_autoptr(GPtrArray) flags = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (slurm_value_has(entry, FLAGS_KEYS, known[i][0]))
            g_ptr_array_add(flags, (char *)known[i][1]);
    yaml_add_names(importer, map, "flags", flags);
    g_auto(GStrv) items = slurm_items(entry, FLAGS_KEYS);
    for (char **item = items; *item; item++)
        if (!slurm_list_has(
                "RUNNOW,NTR,NOBF,NORESERVATION,USERESERVED,PREEMPTOR,PREEMPTEE,RESERVEALWAYS",
                *item))
            omit_as(importer, entry, FLAGS_KEYS, import_text(importer, "QFLAGS=%.80s", *item),
                    "mete has no such flag");
    if (slurm_value_has(entry, FLAGS_KEYS, "PREEMPTOR") &&
        import_afford(importer, entry, victims->len))
        yaml_add_names(importer, map, "preempts", victims);
    if (slurm_value_has(entry, FLAGS_KEYS, "PREEMPTEE") &&
        slurm_value_has(importer->cluster, "PREEMPTPOLICY", "CANCEL"))
        yaml_add(map, "on_preempt", "cancel");
}

static void write_one_qos(struct importer *importer, const struct access *access,
                          const GPtrArray *victims)
{
    const struct slurm_entry *entry = pbs_find(importer->site, "QOS", access->name);
    entry = entry || strcmp(access->name, "normal") != 0
                ? entry
                : pbs_find(importer->site, "QOS", DEFAULT_ENTRY);
    g_autoptr(GString) map = g_string_new(NULL);
    g_autoptr(GString) lists = g_string_new(NULL);
    double boost =
        pbs_number(importer, entry, "PRIORITY", 0) * credential_weight(importer, "QOSWEIGHT");
    if (boost != 0)
        yaml_add(map, "boost", yaml_number(importer, boost));
    if (entry) {
        add_flags(importer, entry, victims, map);
        g_ptr_array_extend_and_steal(access->lists[0], pbs_names(importer, entry, "MEMBERULIST"));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        yaml_add_names(importer, lists, holders[i][1], access->lists[i]);
    if (!access->is_open)
        yaml_add(map, "allow",
                 import_text(importer, "{%s}", lists->len ? lists->str : "users: []"));
    put_line(importer, "  %s: {%s}", yaml_name(importer, access->name), map->str);
}

void write_pbs_qos(struct importer *importer)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(access_free);
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    access_to(importer, all, "normal");
    kind_foreach(entry, importer, "QOS")
    {
        const char *name = access_to(importer, all, entry->name)->name;
        if (slurm_value_has(entry, FLAGS_KEYS, "PREEMPTEE"))
            g_ptr_array_add(victims, (char *)name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        kind_foreach(entry, importer, holders[i][0]) grant(importer, all, entry, i);
    const char *manner = slurm_value(importer->cluster, "PREEMPTPOLICY");
    if (manner && !slurm_list_has("REQUEUE,CANCEL", manner))
        omit(importer, importer->cluster, "PREEMPTPOLICY",
             "mete requeues or cancels, so the policy requeues");
    put_section(importer, "qos", "`boost` is the PRIORITY times its weights.");
    entries_foreach (const struct access, access, all)
        write_one_qos(importer, access, victims);
}

static bool any_has(const struct importer *importer, const char *kinds, const char *keys)
{
    entries_foreach (const struct slurm_entry, entry, importer->site->entries)
        if (slurm_list_has(kinds, entry->kind) && slurm_peek(entry, keys))
            return true;
    return false;
}

bool has_accounts(const struct importer *importer)
{
    return importer->has_budgets || any_has(importer, "account", "QDEF,MEMBERULIST") ||
           any_has(importer, "account,group,user", "FSTARGET");
}

static void add_units(struct importer *importer, const struct slurm_entry *account, const char *key,
                      const char *policy_key, GString *map)
{
    g_auto(GStrv) amounts = slurm_items(account, key);
    double credits = 0;
    double per_unit = pbs_number(importer, importer->cluster, CREDITS_KEY, 0);
    for (char **text = amounts; *text; text++) {
        double amount = UNITS_MAX * per_unit;
        GError *cause = NULL;
        if (!slurm_list_has("Infinity", *text) && !text_to_number(*text, &amount, &cause))
            import_blame(importer, slurm_setting(account, key), cause);
        credits += amount;
    }
    if (*amounts && per_unit <= 0)
        import_fail(importer, slurm_setting(account, key),
                    "credits may be CPU-seconds, as is Gold's default, or CPU-hours; give "
                    "--credits-per-unit 3600 or 1");
    else if (credits < 0)
        omit(importer, account, key, "an account opens with no debt, so it is 0");
    else if (credits > 0)
        yaml_add(map, policy_key,
                 import_text(importer, "%.6f", MIN(credits / per_unit, UNITS_MAX)));
}

static double target_of(struct importer *importer, const struct slurm_entry *entry)
{
    const struct slurm_entry *holder = entry ? holder_of(importer, entry, "FSTARGET") : NULL;
    const char *written = holder ? slurm_value(holder, "FSTARGET") : NULL;
    if (written && strchr("+-", written[strlen(written) - 1]))
        omit(importer, holder, "FSTARGET", "a share is neither a floor nor a ceiling");
    return fabs(pbs_number(importer, holder, "FSTARGET", 1));
}

/* `members` is a key and its value. */
static void write_account(struct importer *importer, const char *name,
                          const struct slurm_entry *entry, const char *members)
{
    g_autoptr(GString) map = g_string_new(NULL);
    const struct slurm_entry *usual_user = pbs_find(importer->site, "user", DEFAULT_ENTRY);
    yaml_add(map, "shares", yaml_number(importer, target_of(importer, entry)));
    yaml_add(map, "user_shares", yaml_number(importer, target_of(importer, usual_user)));
    g_string_append_printf(map, ", %s", members);
    if (entry && strcmp(entry->kind, "account") == 0) {
        const char *qos = slurm_value(holder_of(importer, entry, "QDEF"), "QDEF");
        if (qos)
            yaml_add(map, "default_qos", yaml_name(importer, pbs_qos_name(qos)));
        add_units(importer, entry, "Balance", "opening_balance", map);
        add_units(importer, entry, "CreditLimit", "credit_limit", map);
    }
    import_afford(importer, importer->cluster, (int64_t)map->len / 8);
    put_line(importer, "  %s: {%s}", yaml_name(importer, name), map->str);
}

/* Everyone, with the targets of those who have their own. */
static const char *all_users(struct importer *importer)
{
    g_autoptr(GString) users = g_string_new("\"*\": null");
    kind_foreach(user, importer, "user") if (!is_default(user) && slurm_value(user, "FSTARGET"))
        yaml_add(users, yaml_name(importer, user->name),
                 yaml_number(importer, target_of(importer, user)));
    return import_text(importer, "users: {%s}", users->str);
}

static void write_default_accounts(struct importer *importer)
{
    bool has_begun = false;
    kind_foreach(user, importer, "user")
    {
        const char *name = slurm_peek(user, "ADEF");
        const struct slurm_entry *account =
            name && !is_default(user) ? pbs_find(importer->site, "account", name) : NULL;
        if (!account || is_default(account) ||
            (slurm_value(account, "MEMBERULIST") &&
             !slurm_value_has(account, "MEMBERULIST", user->name)))
            continue;
        if (!has_begun)
            put_section(importer, "default_accounts", "From ADEF.");
        has_begun = true;
        put_line(importer, "  %s: %s", yaml_name(importer, user->name),
                 yaml_name(importer, slurm_value(user, "ADEF")));
    }
}

/* A job that names no account goes to its group's, or else to one for all others. */
void write_pbs_accounts(struct importer *importer)
{
    importer->has_budgets = any_has(importer, "account", "Balance");
    if (!has_accounts(importer))
        return;
    const char *everyone = all_users(importer);
    put_section(
        importer, "accounts",
        "Fair-share targets are `shares`. A job for an account that is not here is refused.");
    kind_foreach(group, importer, "group") if (!is_default(group) &&
                                               slurm_peek(group, "FSTARGET") &&
                                               !pbs_find(importer->site, "account", group->name))
        write_account(importer, group->name, group,
                      import_text(importer, "groups: [%s]", yaml_name(importer, group->name)));
    if (!pbs_find(importer->site, "account", OTHERS) && !pbs_find(importer->site, "group", OTHERS))
        write_account(importer, OTHERS, pbs_find(importer->site, "account", DEFAULT_ENTRY),
                      everyone);
    kind_foreach(account, importer, "account")
    {
        g_autoptr(GPtrArray) members = pbs_names(importer, account, "MEMBERULIST");
        if (is_default(account))
            continue;
        write_account(importer, account->name, account,
                      members->len
                          ? import_text(importer, "users: %s", yaml_names(importer, members))
                          : everyone);
        if (members->len == 0 && slurm_value(account, "Balance"))
            omit_as(importer, account, "MEMBERULIST", "MEMBERULIST unset",
                    "anyone may spend its balance until you list its `users`");
    }
    write_default_accounts(importer);
}

/* Commands that set a site up: `sacctmgr add`, `sacctmgr modify` and `scontrol create reservation`.
 */
#include "formats/slurm/records.h"

#include <string.h>

struct order {
    struct slurm_site *site;
    const struct slurm_place *place;
    GError **error;
    const char *kind;
    bool adds;
    GPtrArray *names;
    GPtrArray *accounts; /* of a user; or the one above an account */
    GPtrArray *assignments;
};

bool slurm_is_command(const char *line)
{
    line += strspn(line, " \t");
    return g_str_has_prefix(line, "sacctmgr ") || g_str_has_prefix(line, "scontrol ");
}

static void add_items(GPtrArray *list, const char *text)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        g_ptr_array_add(list, g_strdup(*item));
}

static void sort_words(struct order *order, char **words)
{
    const char *own_keys =
        strcmp(order->kind, "account") ? "Name,Names,User,Users" : "Name,Names,Account,Accounts";
    for (; *words && strcmp(*words, "||") != 0; words++) {
        g_autofree char *key = g_strndup(*words, strcspn(*words, "="));
        const char *value = strchr(*words, '=') ? *words + strlen(key) + 1 : NULL;
        if (value ? slurm_list_has("Cluster,Clusters", key)
                  : slurm_list_has("where,set", key) || *key == '-')
            continue;
        if (!value || slurm_list_has(own_keys, key))
            add_items(order->names, value ? value : key);
        else if (slurm_list_has("Account,Accounts,Parent", key))
            add_items(order->accounts, value);
        else
            g_ptr_array_add(order->assignments, *words);
    }
}

static bool assign_all(const struct order *order, struct slurm_entry *record)
{
    for (guint i = 0; record && i < order->assignments->len; i++)
        if (!slurm_record_assign(order->site, record, order->assignments->pdata[i], order->place,
                                 order->error))
            return false;
    return record != NULL;
}

/* A user's first account is their default until another is named. */
static bool add_record(const struct order *order, const char *name, const char *parent)
{
    bool is_new_user = !strcmp(order->kind, "user") && !slurm_records(order->site, "user", name);
    struct slurm_entry *record =
        slurm_record_add(order->site, order->kind, name, parent, order->place, order->error);
    return record &&
           (!is_new_user || slurm_record_set(order->site, record, "DefaultAccount", parent,
                                             order->place, order->error)) &&
           assign_all(order, record);
}

static bool add_records(const struct order *order, const char *name)
{
    if (order->accounts->len == 0 && strcmp(order->kind, "user") == 0)
        return slurm_failure(order->place, order->error, "user `%.80s` needs `Account=NAME`", name);
    for (guint i = 0; i < order->accounts->len; i++)
        if (!add_record(order, name, order->accounts->pdata[i]))
            return false;
    return order->accounts->len > 0 || add_record(order, name, NULL);
}

static bool is_in_accounts(const struct order *order, const struct slurm_entry *user)
{
    for (guint i = 0; i < order->accounts->len; i++)
        if (slurm_value_has(user, "ParentName", order->accounts->pdata[i]))
            return true;
    return order->accounts->len == 0;
}

static bool modify_records(const struct order *order, const char *name)
{
    const GPtrArray *records = slurm_records(order->site, order->kind, name);
    bool is_user = strcmp(order->kind, "user") == 0;
    /* Slurm begins with these. */
    if (!records && slurm_list_has(strcmp(order->kind, "QOS") ? "root" : "normal", name))
        return add_record(order, name, is_user ? "root" : NULL);
    if (!records)
        return slurm_failure(order->place, order->error, "no %s `%.80s` has been added",
                             order->kind, name);
    for (guint i = 0; i < records->len; i++) {
        struct slurm_entry *record = records->pdata[i];
        if (!slurm_site_afford(order->site, order->accounts->len + 1, order->error) ||
            ((!is_user || is_in_accounts(order, record)) && !assign_all(order, record)))
            return false;
    }
    return is_user || order->accounts->len == 0 ||
           slurm_record_set(order->site, records->pdata[0], "ParentName", order->accounts->pdata[0],
                            order->place, order->error);
}

static bool carry_out(struct order *order, char **words, bool coordinates)
{
    g_autoptr(GPtrArray) names = order->names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) accounts = order->accounts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) assignments = order->assignments = g_ptr_array_new();
    sort_words(order, words);
    g_autoptr(GString) role = g_string_new("Coordinator+=");
    for (guint i = 0; coordinates && i < accounts->len; i++)
        g_string_append_printf(role, "%s%s", i ? "," : "", (char *)accounts->pdata[i]);
    if (coordinates) {
        g_ptr_array_set_size(accounts, 0);
        g_ptr_array_add(assignments, role->str);
    }
    bool ok =
        names->len > 0 || slurm_failure(order->place, order->error, "it names no %s", order->kind);
    for (guint i = 0; ok && i < names->len; i++)
        ok = order->adds && !coordinates ? add_records(order, names->pdata[i])
                                         : modify_records(order, names->pdata[i]);
    return ok;
}

bool slurm_parse_command(struct slurm_site *site, const char *line, const struct slurm_place *place,
                         GError **error)
{
    g_auto(GStrv) all_words = NULL;
    if (!g_shell_parse_argv(line, NULL, &all_words, NULL))
        return slurm_failure(place, error, "the command lacks a closing quote");
    char **words = all_words + 1;
    while (*words && **words == '-')
        words++;
    const char *verb = words[0] ? words[0] : "";
    const char *noun = words[0] && words[1] ? words[1] : "";
    struct order order = {site, place, error, .adds = slurm_list_has("add,create", verb)};
    if (order.adds && slurm_list_has("reservation", noun))
        return slurm_parse_reservation_words(site, words + 2, place, error);
    if (order.adds && slurm_list_has("cluster", noun) && g_strv_length(words) == 3)
        return true;
    bool coordinates = order.adds && slurm_list_has("coordinator", noun);
    if ((!order.adds && !slurm_list_has("modify,update", verb)) ||
        (!coordinates && !slurm_list_has("account,user,qos", noun)))
        return slurm_failure(place, error,
                             "only commands that add or modify an account, a user or a QOS can be "
                             "read; save the result with `sacctmgr dump CLUSTER file=FILE`");
    order.kind = slurm_list_has("account", noun) ? "account" : "user";
    order.kind = slurm_list_has("qos", noun) ? "QOS" : order.kind;
    return carry_out(&order, words + 2, coordinates);
}

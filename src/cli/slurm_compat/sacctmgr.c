#include "base/text.h"
#include "cli/client.h"
#include "cli/slurm_compat/jobs.h"

#include <string.h>

static const struct field association_fields[] = {
    {"Account", "account", AS_USERS_TEXT, NULL, 10},
    {"Cluster", NULL, AS_TEXT, CLUSTER_NAME, 10},
    {"DefaultAccount", "default_account", AS_USERS_TEXT, NULL, 10, 0, "Def Acct"},
    {"Share,Shares,Fairshare", "shares", AS_TEXT, NULL, 9},
    {"ParentName", "parent", AS_TEXT, NULL, 10, 0, "Par Name"},
    {"Partition", NULL, AS_TEXT, NULL, 10},
    {"QOS", "qos", AS_TEXT, NULL, 20},
    {"User", "user", AS_TEXT, NULL, 10},
    {0},
};

static const struct field qos_fields[] = {
    {"Name,QOS", "name", AS_TEXT, NULL, 10},
    {"Priority", "priority", AS_TEXT, NULL, 10},
    {"GraceTime", "grace_s", AS_CLOCK, NULL, 10},
    {"Preempt", "preempts", AS_TEXT, NULL, 10},
    {"UsageFactor", "usage_factor", AS_FRACTION, NULL, 11},
    {0},
};

static const struct entity {
    const char *name;
    const char *key; /* that a bare name selects by */
    const char *format;
} entities[] = {
    {"users", "user", "User,DefaultAccount"},
    {"accounts", "account", "Account,ParentName,Share"},
    {"associations", NULL, "Cluster,Account,User,Partition,Share,QOS"},
    {"qos", "name", "ALL"},
    {"clusters", "cluster", "Cluster"},
    {0},
};

static bool begins(const char *word, const char *keyword)
{
    return *word && g_ascii_strncasecmp(word, keyword, strlen(word)) == 0;
}

static void add_to_list(json_t *terms, const char *key, const char *value)
{
    const char *earlier = json_text_at(terms, key);
    g_autofree char *list = earlier ? g_strjoin(",", earlier, value, NULL) : g_strdup(value);
    row_put(terms, key, json_text(list));
}

static bool read_term(const struct entity *entity, const char *word, json_t *terms, GError **error)
{
    static const char *const keys[][2] = {
        {"format", "format"}, {"users", "user"}, {"accounts", "account"}, {"clusters", "cluster"}};
    g_auto(GStrv) pair = g_strsplit(word, "=", 2);
    bool is_keyed = pair[0] && pair[1];
    if (!is_keyed && g_ascii_strncasecmp(word, "withass", strlen("withass")) == 0) {
        row_put(terms, "associations", json_true());
        return true;
    }
    if (g_ascii_strcasecmp(word, "where") == 0)
        return true;
    const char *key = !is_keyed || begins(pair[0], "names") ? entity->key : NULL;
    for (size_t i = 0; is_keyed && !key && i < G_N_ELEMENTS(keys); i++)
        key = begins(pair[0], keys[i][0]) ? keys[i][1] : NULL;
    if (key)
        add_to_list(terms, key, is_keyed ? pair[1] : word);
    return key || failure(error, "Unknown or unsupported condition: %s", word);
}

/* One row for each user or account, unless its associations are wanted. */
static json_t *rows_of(const json_t *associations, const char *key, bool whole)
{
    json_t *rows = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (associations, i, row) {
        const char *name = key ? json_text_at(row, key) : NULL;
        if (!key || (name && (g_hash_table_add(seen, (char *)name) || whole)))
            json_array_append(rows, row);
    }
    return rows;
}

static json_t *select_rows(const struct entity *entity, const json_t *terms, GError **error)
{
    bool is_qos = strcmp(entity->name, "qos") == 0;
    const char *clusters = json_text_at(terms, "cluster");
    g_autoptr(Json) reply = client_call(
        NULL, is_qos ? "site" : "associations",
        json_pack("{sO? sb}", "user", json_object_get(terms, "user"), "terms", 1), error);
    if (!reply)
        return NULL;
    if (clusters && !text_list_has(clusters, CLUSTER_NAME))
        return json_array();
    if (strcmp(entity->name, "clusters") == 0)
        return json_pack("[{}]");
    if (is_qos) {
        rows_keep(json_object_get(reply, "qos"), "name", json_text_at(terms, "name"));
        return json_incref(json_object_get(reply, "qos"));
    }
    rows_keep(reply, "user", json_text_at(terms, "user"));
    rows_keep(reply, "account", json_text_at(terms, "account"));
    return rows_of(reply, entity->key, json_flag_at(terms, "associations"));
}

static int run(const struct slurm_line *line)
{
    char **words = line->operands;
    if (!words[0] || !words[1] || (!begins(words[0], "list") && !begins(words[0], "show")))
        return slurm_error(
            "`%s` is not supported; only `list` and `show` are, as in `sacctmgr list "
            "user`. Accounts are set in the policy file",
            words[0] ? words[0] : "");
    const struct entity *entity = entities;
    while (entity->name && !begins(words[1], entity->name))
        entity++;
    if (!entity->name)
        return slurm_error("`%s` is not supported; list user, account, association, qos or cluster",
                           words[1]);

    g_autoptr(GError) error = NULL;
    g_autoptr(Json) terms =
        json_pack("{sb}", "associations", line_value(line, "associations") != NULL);
    for (words += 2; *words; words++)
        if (!read_term(entity, *words, terms, &error))
            return slurm_fail(error);
    const char *format = json_text_at(terms, "format");
    if (!format && json_flag_at(terms, "associations"))
        format = "User,DefaultAccount,Cluster,Account,Partition,Share,QOS";
    g_auto(Layout) layout =
        layout_new(strcmp(entity->name, "qos") == 0 ? qos_fields : association_fields, line);
    g_autoptr(Json) rows = layout_read_ruled(&layout, format ? format : entity->format, &error)
                               ? select_rows(entity, terms, &error)
                               : NULL;
    if (!rows)
        return slurm_fail(error);
    layout_print(&layout, rows);
    return 0;
}

static const struct slurm_option options[] = {
    {"associations", 's', NULL, "A line for each association, as `withassoc`"},
    RULED_LAYOUT_OPTIONS,
    {"immediate", 'i'},
    {"readonly", 'r'},
    {"quiet", 'Q'},
    {0},
};

const struct slurm_command slurm_sacctmgr = {
    .name = "sacctmgr",
    .operands = "list user|account|association|qos|cluster [NAME...] [KEY=LIST...] [format=LIST]",
    .summary = "List users, accounts and QOS",
    .example = "sacctmgr -s list user ada format=Account%20,QOS",
    .options = options,
    .run = run,
};

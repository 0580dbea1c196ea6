/* The fair-share tree, which anyone may ask for: `shares` and `associations`. */
#include "daemon/api/handlers.h"
#include "daemon/api/turns.h"
#include "formats/shares_json.h"
#include "model/access.h"
#include "os/users.h"

struct tree {
    struct policy *policy;
    GArray *rows; /* struct share_row */
    GStringChunk *names;
    char *user; /* whose accounts to add; NULL: nobody's */
    bool with_terms;
    GHashTable *groups; /* by user; NULL for one whom the system does not know */
};

static void *copy_tree(struct request *request, size_t *count, GError **error G_GNUC_UNUSED)
{
    struct tree tree = {policy_ref(request->policy), engine_shares(request->engine),
                        g_string_chunk_new(1024),
                        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < tree.rows->len; i++) {
        struct share_row *row = &g_array_index(tree.rows, struct share_row, i);
        row->account = g_string_chunk_insert(tree.names, row->account);
        row->user = row->user ? g_string_chunk_insert(tree.names, row->user) : NULL;
    }
    *count = tree.rows->len;
    return g_memdup2(&tree, sizeof tree);
}

static void *copy_tree_for_user(struct request *request, size_t *count, GError **error)
{
    struct tree *tree = copy_tree(request, count, error);
    const char *user = json_text_at(request->arguments, "user");
    tree->user = g_strdup(user ? user : request->caller->user);
    tree->with_terms = json_flag_at(request->arguments, "terms");
    /* The name service may be far away. */
    *count = tree->with_terms ? SIZE_MAX : *count;
    return tree;
}

static const char *groups_of(const struct tree *tree, const char *user)
{
    if (user && !g_hash_table_contains(tree->groups, user))
        g_hash_table_insert(tree->groups, g_strdup(user), user_groups(user));
    return user ? g_hash_table_lookup(tree->groups, user) : NULL;
}

static json_t *idle_row(const char *account, const char *user, int64_t depth)
{
    return json_pack("{so so* sI si}", "account", json_text(account), "user",
                     user ? json_text(user) : NULL, "depth", (json_int_t)depth, "usage", 0);
}

static bool may_join(const struct tree *tree, const char *name)
{
    const struct account *account = policy_account(tree->policy, name);
    if (tree->policy->account_count == 0)
        return g_str_equal(name, tree->user);
    return account &&
           account_admits(account, &(struct identity){tree->user, groups_of(tree, tree->user)});
}

/* The share tree learns of those who join by group or by "*" only from their first job. */
static json_t *with_memberships(const struct tree *tree, const json_t *rows)
{
    g_autoptr(GHashTable) joined = g_hash_table_new(g_str_hash, g_str_equal);
    const struct share_row *row = (const struct share_row *)tree->rows->data;
    for (guint i = 0; i < tree->rows->len; i++)
        if (g_strcmp0(row[i].user, tree->user) == 0)
            g_hash_table_add(joined, (char *)row[i].account);
    json_t *all = json_array();
    for (guint i = 0; i < tree->rows->len; i++) {
        json_array_append(all, json_array_get(rows, i));
        if (!row[i].user && may_join(tree, row[i].account) &&
            g_hash_table_add(joined, (char *)row[i].account))
            json_array_append_new(all, idle_row(row[i].account, tree->user, row[i].depth + 1));
    }
    if (tree->policy->account_count == 0 && !g_hash_table_contains(joined, tree->user)) {
        json_array_append_new(all, idle_row(tree->user, NULL, 1));
        json_array_append_new(all, idle_row(tree->user, tree->user, 2));
    }
    return all;
}

/* Finding one may take a look at every account, so `known` has them by user. */
static json_t *default_account_of(const struct policy *policy, const struct identity *who,
                                  json_t *known)
{
    if (!json_object_get(known, who->user)) {
        const struct account *account = default_account(policy, who);
        const char *name = account ? account->name : NULL;
        json_put_text(known, who->user, policy->account_count ? name : who->user);
    }
    return json_object_get(known, who->user);
}

static void add_terms(const struct tree *tree, json_t *row, json_t *default_accounts)
{
    const struct policy *policy = tree->policy;
    const char *user = json_text_at(row, "user");
    struct identity who = {user, groups_of(tree, user), json_text_at(row, "account")};
    const struct account *account = policy_account(policy, who.account);
    json_t *open = json_array();
    for (int32_t i = 0; i < policy->qos_count; i++)
        if (!policy->qos[i].automatic.given && qos_is_open_to(policy, &policy->qos[i], &who))
            json_array_append_new(open, json_text(policy->qos[i].name));
    json_object_set_new(row, "qos", open);
    json_put_text(row, "parent", account ? account->parent : NULL);
    if (user)
        json_object_set(row, "default_account", default_account_of(policy, &who, default_accounts));
}

static json_t *tree_json(void *data)
{
    g_autofree struct tree *tree = data;
    g_autoptr(Json) known = share_rows_to_json(tree->rows);
    json_t *rows = groups_of(tree, tree->user) ? with_memberships(tree, known) : json_incref(known);
    g_autoptr(Json) default_accounts = json_object();
    for (size_t i = 0; tree->with_terms && i < json_array_size(rows); i++)
        add_terms(tree, json_array_get(rows, i), default_accounts);
    policy_unref(tree->policy);
    g_array_unref(tree->rows);
    g_string_chunk_free(tree->names);
    g_hash_table_unref(tree->groups);
    g_free(tree->user);
    return rows;
}

static json_t *shares(struct request *request, GError **error)
{
    return turn_answer_from_copy(request, copy_tree, tree_json, error);
}

/* The rows of `shares`, with every account that {user} (by default the caller) may use; with
 * {terms}, also each row's QOS, parent and default account. */
static json_t *associations(struct request *request, GError **error)
{
    return turn_answer_from_copy(request, copy_tree_for_user, tree_json, error);
}

const struct request_type share_requests[] = {
    {"shares", shares},
    {"associations", associations},
    {0},
};

#include "engine/fairshare/share_tree.h"

static struct share_node *add_node(struct share_tree *tree, struct share_node *parent,
                                   const char *account, const char *user, double shares)
{
    struct share_node *node = g_new(struct share_node, 1);
    *node = (struct share_node){(int32_t)tree->nodes->len, account, user, shares, parent};
    node->rated = node->index;
    g_ptr_array_add(tree->nodes, node);
    if (!user) {
        node->children = g_ptr_array_new();
        node->users = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!parent)
        return node;
    g_ptr_array_add(parent->children, node);
    node->level = parent->shares == SHARES_PARENT ? parent->level : parent;
    return node;
}

static void node_free(void *data)
{
    struct share_node *node = data;
    if (!node->user) {
        g_ptr_array_unref(node->children);
        g_hash_table_unref(node->users);
    }
    g_free(node);
}

static struct share_node *add_user(struct share_tree *tree, struct share_node *account,
                                   const char *user, double shares)
{
    char *name = g_string_chunk_insert(tree->names, user);
    struct share_node *node = add_node(tree, account, account->account, name, shares);
    g_hash_table_insert(account->users, name, node);
    return node;
}

static struct share_node *account_node(struct share_tree *tree, const char *name)
{
    struct share_node *node = g_hash_table_lookup(tree->accounts, name);
    if (node)
        return node;
    const struct account *account = policy_account(tree->policy, name);
    struct share_node *parent =
        account && account->parent ? account_node(tree, account->parent) : tree->nodes->pdata[0];
    double unlisted_shares = tree->policy->account_count == 0 ? 1 : 0;
    char *kept_name = g_string_chunk_insert(tree->names, name);
    node = add_node(tree, parent, kept_name, NULL, account ? account->shares : unlisted_shares);
    g_hash_table_insert(tree->accounts, kept_name, node);
    node->is_listed = account != NULL;
    for (int32_t i = 0; account && i < account->member_count; i++)
        add_user(tree, node, account->members[i].user, account->members[i].shares)->is_listed =
            true;
    return node;
}

struct share_tree share_tree_new(const struct policy *policy)
{
    struct share_tree tree = {policy, g_ptr_array_new_with_free_func(node_free),
                              g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(1024)};
    add_node(&tree, NULL, "root", NULL, 1);
    for (int32_t i = 0; i < policy->account_count; i++)
        account_node(&tree, policy->accounts[i].name);
    return tree;
}

void share_tree_release(struct share_tree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_hash_table_unref(tree->accounts);
    g_string_chunk_free(tree->names);
}

static const struct share_node *made_up_account(struct share_tree *tree, const char *account,
                                                const char *user)
{
    const struct share_node *own = share_tree_user(tree, user, user);
    struct share_node *node = g_hash_table_lookup(own->parent->users, account);
    if (node)
        return node;
    node = add_user(tree, own->parent, account, 0);
    node->account = node->user;
    node->user = own->user;
    node->rated = own->index;
    return node;
}

const struct share_node *share_tree_user(struct share_tree *tree, const char *account,
                                         const char *user)
{
    if (tree->policy->account_count == 0 && !g_str_equal(account, user))
        return made_up_account(tree, account, user);
    struct share_node *parent = account_node(tree, account);
    const struct share_node *node = g_hash_table_lookup(parent->users, user);
    if (node)
        return node;
    const struct account *listed = policy_account(tree->policy, account);
    return add_user(tree, parent, user, listed ? listed->user_shares : 1);
}

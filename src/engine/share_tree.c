#include "engine/share_tree.h"

#include "engine/fair_tree.h"

#include <math.h>

static struct share_node *add_node(struct share_tree *tree, struct share_node *parent,
                                   const char *account, const char *user, double shares)
{
    struct share_node *node = g_new(struct share_node, 1);
    *node = (struct share_node){(int32_t)tree->nodes->len, account, user, shares, parent};
    g_ptr_array_add(tree->nodes, node);
    if (!user) {
        node->children = g_ptr_array_new();
        node->rivals = g_ptr_array_new();
        node->users = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!parent)
        return node;
    g_ptr_array_add(parent->children, node);
    node->arena = parent->shares == SHARES_PARENT ? parent->arena : parent;
    if (user || shares != SHARES_PARENT)
        g_ptr_array_add(node->arena->rivals, node);
    node->arena->rival_shares += MAX(shares, 0);
    return node;
}

static void node_free(void *data)
{
    struct share_node *node = data;
    if (!node->user) {
        g_ptr_array_unref(node->children);
        g_ptr_array_unref(node->rivals);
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
    tree->user_count++;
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
    for (int32_t i = 0; account && i < account->member_count; i++)
        add_user(tree, node, account->members[i].user, account->members[i].shares);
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

const struct share_node *share_tree_user(struct share_tree *tree, const char *account,
                                         const char *user)
{
    struct share_node *parent = account_node(tree, account);
    const struct share_node *node = g_hash_table_lookup(parent->users, user);
    if (node)
        return node;
    const struct account *listed = policy_account(tree->policy, account);
    return add_user(tree, parent, user, listed ? listed->user_shares : 1);
}

static double fraction(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static void compare_with_rivals(const struct share_node *node, struct standing *standings)
{
    struct standing *own = &standings[node->index];
    const struct standing *arena = &standings[node->arena->index];
    bool inherits = node->shares == SHARES_PARENT;
    own->share_fraction =
        inherits ? arena->share_fraction : fraction(node->shares, node->arena->rival_shares);
    own->usage_fraction = fraction(own->usage, arena->usage);
    if (node->shares == 0)
        own->level = 0;
    else if (inherits || own->usage_fraction == 0)
        own->level = INFINITY;
    else
        own->level = own->share_fraction / own->usage_fraction;
    own->factor = NAN;
}

static void rate_classically(const struct share_node *node, struct standing *standings)
{
    struct standing *own = &standings[node->index];
    const struct standing *arena = &standings[node->arena->index];
    double used = fraction(own->usage, standings[0].usage);
    if (node->shares == SHARES_PARENT) {
        own->effective_share = arena->effective_share;
        own->effective_usage = arena->effective_usage;
    } else {
        double pull = node->arena->parent ? own->share_fraction : 0;
        own->effective_share = arena->effective_share * own->share_fraction;
        own->effective_usage = used + (arena->effective_usage - used) * pull;
    }
    own->factor = own->effective_share > 0 ? exp2(-own->effective_usage / own->effective_share) : 0;
}

void share_tree_rate(const struct share_tree *tree, struct standing *standings)
{
    struct share_node **nodes = (struct share_node **)tree->nodes->pdata;
    bool classic = tree->policy->fairshare.classic;
    for (guint i = tree->nodes->len - 1; i > 0; i--)
        standings[nodes[i]->parent->index].usage += standings[i].usage;

    struct standing *root = &standings[0];
    root->share_fraction = root->effective_share = 1;
    root->usage_fraction = root->effective_usage = root->usage > 0;
    root->factor = NAN;
    for (guint i = 1; i < tree->nodes->len; i++) {
        compare_with_rivals(nodes[i], standings);
        if (classic)
            rate_classically(nodes[i], standings);
    }
    if (!classic)
        fair_tree_rank(tree, standings);
}

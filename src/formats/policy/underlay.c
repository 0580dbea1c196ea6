/* What a running cluster says of itself, laid under a policy. */
#include "base/hostlist.h"
#include "formats/policy/reader.h"

#include <string.h>

static void drop(struct tree *map, const char *key)
{
    struct tree *child = map ? tree_child(map, key) : NULL;
    if (child)
        g_ptr_array_remove(map->children, child);
}

static void add_names(GHashTable *names, const struct tree *value)
{
    g_autoptr(GPtrArray) hosts = value->text ? hostlist_expand(value->text, NULL) : NULL;
    for (unsigned i = 0; hosts && i < hosts->len; i++)
        g_hash_table_add(names, g_strdup(hosts->pdata[i]));
    tree_foreach (child, value)
        add_names(names, child);
}

static GHashTable *node_names(const struct tree *nodes)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; nodes && i < nodes->children->len; i++)
        if (tree_given(tree_at(nodes, i), "names"))
            add_names(names, tree_given(tree_at(nodes, i), "names"));
    return names;
}

/* Returns whether any is left. */
static bool keep_known_hosts(struct tree *list, GHashTable *known)
{
    if (!list || !list->text)
        return false;
    g_autoptr(GPtrArray) hosts = hostlist_expand(list->text, NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (unsigned i = 0; hosts && i < hosts->len; i++)
        if (g_hash_table_contains(known, hosts->pdata[i]))
            g_ptr_array_add(kept, hosts->pdata[i]);
    if (kept->len == 0)
        return false;
    GString *text = g_string_new(NULL);
    hostlist_append(text, (const char *const *)kept->pdata, kept->len);
    g_free(list->text);
    list->text = g_string_free(text, false);
    return true;
}

static void keep_to_nodes(struct tree *section, GHashTable *known)
{
    for (unsigned i = section ? section->children->len : 0; i-- > 0;)
        if (!keep_known_hosts(tree_child(tree_at(section, i), "nodes"), known))
            g_ptr_array_remove_index(section->children, i);
}

/* Takes out of the cluster's partitions what would clash with the policy's. */
static void yield_partitions(struct tree *partitions, const struct tree *own)
{
    bool names_default = false;
    tree_foreach (partition, own) {
        names_default |= tree_given(partition, "default") != NULL;
        if (tree_given(partition, "route"))
            drop(partitions, partition->key);
        if (tree_given(partition, "default_time"))
            drop(tree_child(partitions, partition->key), "max_time");
        if (tree_given(partition, "max_time"))
            drop(tree_child(partitions, partition->key), "default_time");
    }
    for (unsigned i = 0; names_default && i < partitions->children->len; i++)
        drop(tree_at(partitions, i), "default");
}

/* Makes a name, or a list of them, a map in which they have the account's usual shares. */
static void key_by_name(struct tree *users)
{
    if (users->kind == TREE_TEXT)
        tree_append(users, users->text, tree_new(TREE_BLANK, users->origin, users->line));
    g_clear_pointer(&users->text, g_free);
    for (unsigned i = 0; users->kind == TREE_LIST && i < users->children->len; i++) {
        struct tree *user = tree_at(users, i);
        user->key = g_steal_pointer(&user->text);
        user->kind = TREE_BLANK;
    }
    users->kind = TREE_MAP;
}

static bool are_names(const struct tree *users)
{
    tree_foreach (user, users)
        if (users->kind == TREE_LIST && user->kind != TREE_TEXT)
            return false;
    return true;
}

/* The cluster's members join the policy's, or one who was added there later could not run. */
static void join_members(struct tree *account, const struct tree *members)
{
    struct tree *users = tree_child(account, "users");
    if (!members || !tree_given(account, "users") || !are_names(users))
        return;
    key_by_name(users);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    tree_foreach (user, users)
        g_hash_table_add(listed, user->key);
    if (g_hash_table_contains(listed, "*"))
        return;
    bool has_usual_shares = tree_given(account, "user_shares") != NULL;
    tree_foreach (member, members)
        if (member->key && !g_hash_table_contains(listed, member->key))
            tree_append(users, member->key,
                        has_usual_shares ? tree_new(TREE_BLANK, member->origin, member->line)
                                         : tree_copy(member));
}

/* A policy that has accounts admits no strangers. An imported one calls the others `root`. */
static void yield_accounts(struct tree *accounts, const struct tree *own)
{
    struct tree *others = tree_child(accounts, UNDERLAY_OTHERS);
    if (others && own->children->len > 0)
        drop(tree_child(others, "users"), "*");
    if (others && tree_given(own, "root") && !tree_given(own, UNDERLAY_OTHERS)) {
        g_free(others->key);
        others->key = g_strdup("root");
    }
    for (unsigned i = 0; own->kind == TREE_MAP && i < own->children->len; i++) {
        struct tree *account = tree_at(own, i);
        struct tree *under = tree_child(accounts, account->key);
        if (tree_given(account, "groups"))
            drop(under, "users");
        join_members(account, tree_given(under, "users"));
    }
}

static void yield_reservations(struct tree *reservations, const struct tree *own)
{
    tree_foreach (reservation, own)
        drop(reservations, reservation->key);
}

static void yield(struct tree *cluster, const struct tree *own, const char *section,
                  void (*yield_section)(struct tree *, const struct tree *))
{
    if (tree_child(cluster, section) && tree_given(own, section))
        yield_section(tree_child(cluster, section), tree_given(own, section));
}

/* Moves what `own` lacks from `under`, looking `depth` maps deep. The policy's entries stay first,
 * as their order has meaning. */
static void fill(struct tree *own, struct tree *under, int depth)
{
    if (own->kind == TREE_BLANK || own->kind == TREE_NULL)
        own->kind = under->kind == TREE_MAP ? TREE_MAP : own->kind;
    if (own->kind != TREE_MAP || under->kind != TREE_MAP)
        return;
    gsize count = 0;
    g_autofree struct tree **children = (struct tree **)g_ptr_array_steal(under->children, &count);
    for (gsize i = 0; i < count; i++) {
        struct tree *given = tree_child(own, children[i]->key);
        if (!given) {
            tree_append(own, children[i]->key, children[i]);
            continue;
        }
        if (depth > 1)
            fill(given, children[i], depth - 1);
        tree_free(children[i]);
    }
}

bool policy_source_underlay(struct policy_source *source, const char *cluster, GError **error)
{
    if (!cluster)
        return true;
    g_autoptr(Tree) under = tree_parse(cluster, strlen(cluster), "the cluster", false, error);
    if (!under)
        return false;
    struct tree *own = source->root;
    if (!policy_source_has_nodes(source))
        drop(own, "nodes");
    g_autoptr(GHashTable) known =
        node_names(tree_given(policy_source_has_nodes(source) ? own : under, "nodes"));
    keep_to_nodes(tree_child(under, "partitions"), known);
    keep_to_nodes(tree_child(under, "reservations"), known);
    yield(under, own, "partitions", yield_partitions);
    yield(under, own, "accounts", yield_accounts);
    yield(under, own, "reservations", yield_reservations);
    fill(own, under, 3);
    return true;
}

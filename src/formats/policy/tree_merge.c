/* `extends` and --set: one tree laid over another. */
#include "base/text.h"
#include "formats/policy/tree.h"

#include <string.h>

/* The keys whose values are lists. Elsewhere a `+` may be part of a name. */
#define GROWING_KEYS                                                                               \
    "nodes,limits,pools,features,partitions,route,preempts,users,groups,accounts,qos,"             \
    "coordinators,flags,days,outages"

/* Takes `top`, and frees `old` unless that is the result: what belongs in its place, if anything.
 */
static struct tree *laid_over(struct tree *old, struct tree *top)
{
    if (old->kind == TREE_MAP && (top->kind == TREE_MAP || top->kind == TREE_BLANK)) {
        tree_merge(old, top);
        return old;
    }
    g_free(top->key);
    top->key = g_steal_pointer(&old->key);
    top->parent = old->parent;
    tree_free(old);
    if (top->kind == TREE_NULL)
        g_clear_pointer(&top, tree_free);
    return top;
}

static void lay_over(struct tree *old, struct tree *top)
{
    GPtrArray *siblings = old->parent->children;
    guint index = 0;
    g_ptr_array_find(siblings, old, &index);
    siblings->pdata[index] = laid_over(old, top);
    if (!siblings->pdata[index])
        g_ptr_array_remove_index(siblings, index);
}

/* Takes `more`, which is a list or one item. A name alone stands for a list of one. */
static void append_items(struct tree *list, struct tree *more)
{
    if (list->kind == TREE_TEXT) {
        tree_append(list, NULL, tree_copy(list));
        g_clear_pointer(&list->text, g_free);
        list->kind = TREE_LIST;
    }
    if (more->kind != TREE_LIST) {
        tree_append(list, NULL, more);
        return;
    }
    tree_foreach (item, more)
        tree_append(list, NULL, tree_copy(item));
    tree_free(more);
}

static bool can_grow(const struct tree *tree)
{
    return tree && tree->key && (tree->kind == TREE_LIST || tree->kind == TREE_TEXT) &&
           text_list_has(GROWING_KEYS, tree->key);
}

/* Takes `child`, which `base` does not have. `nodes+` adds to `nodes`. */
static void add_child(struct tree *base, struct tree *child)
{
    size_t length = strlen(child->key);
    bool adds = g_str_has_suffix(child->key, "+");
    g_autofree char *key = g_strndup(child->key, length - adds);
    struct tree *list = adds && text_list_has(GROWING_KEYS, key) ? tree_child(base, key) : NULL;
    if (can_grow(list))
        append_items(list, child);
    else
        tree_append(base, child->key, child);
}

void tree_merge(struct tree *base, struct tree *top)
{
    gsize old_count = 0;
    gsize new_count = 0;
    g_autofree struct tree **olds = (struct tree **)g_ptr_array_steal(base->children, &old_count);
    g_autofree struct tree **news = (struct tree **)g_ptr_array_steal(top->children, &new_count);
    g_autoptr(GHashTable) unplaced = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < new_count; i++)
        g_hash_table_insert(unplaced, news[i]->key, &news[i]);
    for (gsize i = 0; i < old_count; i++) {
        struct tree **over = g_hash_table_lookup(unplaced, olds[i]->key);
        g_hash_table_remove(unplaced, olds[i]->key);
        struct tree *child = over ? laid_over(olds[i], g_steal_pointer(over)) : olds[i];
        if (child)
            g_ptr_array_add(base->children, child);
    }
    for (gsize i = 0; i < new_count; i++)
        if (news[i])
            add_child(base, news[i]);
    tree_free(top);
}

/* A name may have dots in it, so a step is the longest one that the path begins with. Items of a
 * list go by their `name`. Returns NULL if none fits. */
static struct tree *named_step(const struct tree *tree, const char *path, size_t *length)
{
    struct tree *found = NULL;
    for (guint i = 0; i < tree->children->len; i++) {
        struct tree *child = tree_at(tree, i);
        const struct tree *label = tree_child(child, "name");
        const char *name = child->key || !label ? child->key : label->text;
        if (!name || !g_str_has_prefix(path, name) || (found && strlen(name) <= *length))
            continue;
        if (path[strlen(name)] == '.' || !path[strlen(name)]) {
            found = child;
            *length = strlen(name);
        }
    }
    return found;
}

/* Follows one step of *path, making the child if need be. */
static struct tree *take_step(struct tree *tree, const char **path, const char *origin,
                              GError **error)
{
    size_t length = strcspn(*path, ".");
    struct tree *child = named_step(tree, *path, &length);
    g_autofree char *step = g_strndup(*path, length);
    *path += length + ((*path)[length] == '.');
    if (child)
        return child;

    if (tree->kind != TREE_MAP && tree->kind != TREE_LIST) {
        bool is_list = tree->key && text_list_has("nodes,limits,pools,outages", tree->key);
        tree->kind = is_list ? TREE_LIST : TREE_MAP;
        g_clear_pointer(&tree->text, g_free);
    }
    if (tree->kind == TREE_LIST) {
        int64_t index = 0;
        if (!text_to_integer(step, 0, tree->children->len, &index, NULL)) {
            (void)failure(error, "%s: the list has no item `%s`; count from 0, and %u adds one",
                          origin, step, tree->children->len);
            return NULL;
        }
        if (index < tree->children->len)
            return tree_at(tree, (guint)index);
    }
    child = tree_new(TREE_BLANK, origin, 0);
    tree_append(tree, tree->kind == TREE_MAP ? step : NULL, child);
    return child;
}

bool tree_override(struct tree *root, const char *assignment, GError **error)
{
    g_autofree char *origin = g_strconcat("--set ", assignment, NULL);
    const char *equals = strchr(assignment, '=');
    g_autoptr(GString) dotted = g_string_new_len(assignment, equals ? equals - assignment : 0);
    bool adds = g_str_has_suffix(dotted->str, "+");
    g_string_truncate(dotted, dotted->len - adds);
    g_string_replace(dotted, "[", ".", 0);
    g_string_replace(dotted, "]", "", 0);
    const char *path = g_strstrip(dotted->str);
    if (!equals || !equals[1] || !*path || *path == '.' || strstr(path, "..") ||
        g_str_has_suffix(path, "."))
        return usage_failure(error, "%s: write KEY=VALUE, as in scheduling.bookings=4", origin);
    if (!g_utf8_validate(assignment, -1, NULL))
        return usage_failure(error, "%s: the text is not UTF-8", origin);

    g_autoptr(Tree) value = tree_parse(equals + 1, strlen(equals + 1), origin, false, error);
    struct tree *target = value ? root : NULL;
    while (target && *path)
        target = take_step(target, &path, origin, error);
    if (!target)
        return false;
    if (value->kind == TREE_NULL && target->kind == TREE_BLANK && target->origin == value->origin)
        return failure(error, "%s: the policy has no such key to remove", origin);
    if (adds && target->kind == TREE_BLANK && g_strcmp0(target->key, "limits") == 0)
        target->kind = TREE_LIST;
    if (adds && !can_grow(target))
        return failure(error, "%s: the policy has no such list to add to; give it whole, with `=`",
                       origin);
    if (adds)
        append_items(target, g_steal_pointer(&value));
    else
        lay_over(target, g_steal_pointer(&value));
    return true;
}

#include "formats/policy/tree.h"

#include <string.h>

struct tree *tree_new(enum tree_kind kind, const char *origin, int line)
{
    struct tree *tree = g_new0(struct tree, 1);
    tree->kind = kind;
    tree->children = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    tree->origin = g_ref_string_new_intern(origin);
    tree->line = line;
    return tree;
}

struct tree *tree_copy(const struct tree *tree)
{
    struct tree *copy = tree_new(tree->kind, tree->origin, tree->line);
    copy->text = g_strdup(tree->text);
    tree_foreach (child, tree)
        tree_append(copy, child->key, tree_copy(child));
    return copy;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->children);
    g_ref_string_release(tree->origin);
    g_free(tree->key);
    g_free(tree->text);
    g_free(tree);
}

void tree_append(struct tree *tree, const char *key, struct tree *child)
{
    char *copy = g_strdup(key);
    g_free(child->key);
    child->key = copy;
    child->parent = tree;
    g_ptr_array_add(tree->children, child);
}

struct tree *tree_at(const struct tree *tree, guint index)
{
    return index < tree->children->len ? tree->children->pdata[index] : NULL;
}

struct tree *tree_child(const struct tree *map, const char *key)
{
    for (guint i = 0; i < map->children->len; i++)
        if (g_strcmp0(tree_at(map, i)->key, key) == 0)
            return tree_at(map, i);
    return NULL;
}

const struct tree *tree_given(const struct tree *map, const char *key)
{
    const struct tree *child = map ? tree_child(map, key) : NULL;
    return child && child->kind != TREE_NULL ? child : NULL;
}

static void append_path(GString *path, const struct tree *tree)
{
    if (!tree->parent)
        return;
    append_path(path, tree->parent);
    if (path->len)
        g_string_append_c(path, '.');
    guint index = 0;
    if (tree->key)
        g_string_append(path, tree->key);
    else if (g_ptr_array_find(tree->parent->children, tree, &index))
        g_string_append_printf(path, "%u", index);
}

void tree_locate_error(const struct tree *tree, GError **error)
{
    if (!tree->line) {
        g_prefix_error(error, "%s: ", tree->origin);
        return;
    }
    g_autoptr(GString) path = g_string_new(NULL);
    append_path(path, tree);
    g_prefix_error(error, "%s:%d: %s%s", tree->origin, tree->line, path->str,
                   path->len ? ": " : "");
}

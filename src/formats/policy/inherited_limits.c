/* How the `limits` of an extending file join those of the file that it extends. */
#include "formats/policy/reader.h"

#define EVERY_LIMIT "*"

/* The inherited rules. One that is removed leaves a NULL. */
struct heritage {
    GPtrArray *rules;
    GHashTable *places; /* by name, from 1 */
};

static const char *written_name(const struct tree *rule)
{
    const struct tree *name = tree_given(rule, "name");
    return name ? name->text : NULL;
}

/* Each name is found once, so that a second rule of that name is reported as such. */
static struct tree **take_place(const struct heritage *heritage, const char *name)
{
    guint place = name ? GPOINTER_TO_UINT(g_hash_table_lookup(heritage->places, name)) : 0;
    if (place == 0)
        return NULL;
    g_hash_table_remove(heritage->places, name);
    struct tree **rule = (struct tree **)&heritage->rules->pdata[place - 1];
    g_clear_pointer(rule, tree_free);
    return rule;
}

static bool remove_named(const struct heritage *heritage, const struct tree *names, GError **error)
{
    if (names->kind == TREE_LIST) {
        tree_foreach (name, names)
            if (!remove_named(heritage, name, error))
                return false;
        return true;
    }
    if (g_strcmp0(names->text, EVERY_LIMIT) == 0) {
        g_ptr_array_set_size(heritage->rules, 0);
        g_hash_table_remove_all(heritage->places);
        return true;
    }
    return take_place(heritage, names->text) ||
           tree_failure(names, error,
                        "the extended policy has no limit `%s`; `mete check` lists its limits",
                        names->text ? names->text : "");
}

static bool apply_removals(const struct heritage *heritage, const struct tree *own, GError **error)
{
    tree_foreach (rule, own) {
        const struct tree *names = tree_child(rule, "remove");
        if (names && rule->children->len > 1)
            return tree_failure(rule, error, "`remove` stands alone, as in {remove: NAME}");
        if (names && !remove_named(heritage, names, error))
            return false;
    }
    return true;
}

static void add_own(const struct heritage *heritage, const struct tree *own)
{
    tree_foreach (rule, own) {
        if (tree_child(rule, "remove"))
            continue;
        struct tree **place = take_place(heritage, written_name(rule));
        if (place)
            *place = tree_copy(rule);
        else
            g_ptr_array_add(heritage->rules, tree_copy(rule));
    }
}

/* A rule that goes by its place keeps that name when an earlier one is removed. */
static void name_by_place(struct tree *rule, const char *default_name)
{
    if (rule->kind != TREE_MAP || tree_child(rule, "name"))
        return;
    struct tree *name = tree_new(TREE_TEXT, rule->origin, rule->line);
    name->text = g_strdup(default_name);
    tree_append(rule, "name", name);
}

bool inherit_limits(struct tree *base, struct tree *top, GError **error)
{
    struct tree *own = tree_child(top, "limits");
    struct tree *inherited = tree_child(base, "limits");
    if (!own || own->kind != TREE_LIST || own->children->len == 0)
        return true;
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) default_names = inherited ? default_limit_names(inherited) : NULL;
    struct heritage heritage = {rules, places};
    for (guint i = 0; inherited && i < inherited->children->len; i++) {
        struct tree *rule = tree_at(inherited, i);
        name_by_place(rule, default_names->pdata[i]);
        g_ptr_array_add(rules, tree_copy(rule));
        if (written_name(rule))
            g_hash_table_insert(places, (char *)written_name(rule), GUINT_TO_POINTER(i + 1));
    }
    if (inherited && inherited->kind == TREE_MAP)
        return tree_failure(inherited, error, "expected a list");
    if (!apply_removals(&heritage, own, error))
        return false;
    add_own(&heritage, own);
    g_ptr_array_set_size(own->children, 0);
    /* Only `[]` and "*" say that there are none, which lifts inferred caps too. */
    bool has_some = false;
    for (guint i = 0; i < rules->len; i++)
        has_some |= rules->pdata[i] != NULL;
    if (rules->len > 0 && !has_some)
        own->kind = TREE_NULL;
    for (guint i = 0; i < rules->len; i++)
        if (rules->pdata[i])
            tree_append(own, NULL, g_steal_pointer(&rules->pdata[i]));
    return true;
}

/* Finds a policy's text, and merges what it extends and the overrides into one tree. */
#include "base/text.h"
#include "formats/policy/reader.h"
#include "formats/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define EXTENDS_DEPTH_MAX 16

static const char *const preset_names[] = {
#define PRESET(name, text) name,
#include "preset_list.h"
#undef PRESET
    NULL,
};

static const char *const preset_texts[] = {
#define PRESET(name, text) text,
#include "preset_list.h"
#undef PRESET
    NULL,
};

/* The files being loaded, from the innermost out. */
struct chain {
    const char *identity;
    const struct chain *outer;
};

static struct tree *load(const char *name, const struct tree *request, const struct chain *chain,
                         GPtrArray *inferred, GError **error);

/* Takes `parsed`, which may be NULL. */
static struct tree *extend(struct tree *parsed, const struct chain *chain, GPtrArray *inferred,
                           GError **error)
{
    g_autoptr(Tree) tree = parsed;
    if (!tree)
        return NULL;
    if (tree->kind == TREE_TEXT || tree->kind == TREE_LIST) {
        (void)tree_failure(tree, error, "a policy is a map of keys such as `nodes` and `limits`");
        return NULL;
    }
    tree->kind = TREE_MAP;
    note_inferred_limits(inferred, tree);
    struct tree *extends = tree_child(tree, "extends");
    if (!extends)
        return g_steal_pointer(&tree);
    if (extends->kind != TREE_TEXT) {
        (void)tree_failure(extends, error, "expected the name of one preset or file");
        return NULL;
    }
    g_autoptr(Tree) base = load(extends->text, extends, chain, inferred, error);
    g_ptr_array_remove(tree->children, extends);
    if (!base || !inherit_limits(base, tree, error))
        return NULL;
    tree_merge(base, g_steal_pointer(&tree));
    return g_steal_pointer(&base);
}

static struct tree *resolve(const char *text, size_t length, const char *origin,
                            const struct chain *chain, GPtrArray *inferred, GError **error)
{
    return extend(tree_parse(text, length, origin, true, error), chain, inferred, error);
}

static bool report_missing(const char *name, const char *path, GError **error)
{
    g_autofree char *presets = g_strjoinv(", ", (char **)preset_names);
    const char *nearest = text_nearest(name, preset_names);
    if (nearest)
        return failure(error, "`%s` is neither a file nor a preset; did you mean `%s`?", path,
                       nearest);
    return failure(error, "`%s` is neither a file nor a preset (%s)", path, presets);
}

static GString *read_file(const char *name, const char *path, GError **error)
{
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return text_file_read(path, "a policy", POLICY_TEXT_MAX_MIB, error);
    report_missing(name, path, error);
    return NULL;
}

char *path_beside(const char *name, const struct tree *request)
{
    if (!request || !request->line || g_path_is_absolute(name) || !strchr(request->origin, '/'))
        return g_strdup(name);
    g_autofree char *folder = g_path_get_dirname(request->origin);
    return g_build_filename(folder, name, NULL);
}

static bool check_no_cycle(const struct chain *link, const char *path, GError **error)
{
    int depth = 0;
    for (const struct chain *outer = link->outer; outer; outer = outer->outer, depth++)
        if (strcmp(outer->identity, link->identity) == 0)
            return failure(error, "a cycle: %s comes to extend itself", path);
    return depth <= EXTENDS_DEPTH_MAX ||
           failure(error, "`extends` can be nested at most %d deep", EXTENDS_DEPTH_MAX);
}

/* `request` is the `extends` that names it, if any. */
static struct tree *load(const char *name, const struct tree *request, const struct chain *chain,
                         GPtrArray *inferred, GError **error)
{
    for (size_t i = 0; preset_names[i]; i++) {
        if (strcmp(preset_names[i], name) == 0) {
            g_autofree char *origin = g_strconcat("preset ", name, NULL);
            return resolve(preset_texts[i], strlen(preset_texts[i]), origin, chain, inferred,
                           error);
        }
    }
    g_autofree char *path = path_beside(name, request);
    g_autofree char *real_path = realpath(path, NULL);
    struct chain link = {real_path ? real_path : path, chain};
    g_autoptr(GString) text =
        check_no_cycle(&link, path, error) ? read_file(name, path, error) : NULL;
    if (text)
        return resolve(text->str, text->len, path, &link, inferred, error);
    if (request)
        tree_locate_error(request, error);
    return NULL;
}

static struct policy_source *source_new(void)
{
    struct policy_source *source = g_new0(struct policy_source, 1);
    source->inferred = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    return source;
}

/* Takes `loaded`, which has no root if that has failed. */
static struct policy_source *with_overrides(struct policy_source *loaded, name_list overrides,
                                            GError **error)
{
    g_autoptr(PolicySource) source = loaded;
    if (!source->root)
        return NULL;
    for (; overrides && *overrides; overrides++)
        if (!tree_override(source->root, *overrides, error))
            return NULL;
    return g_steal_pointer(&source);
}

struct policy_source *policy_source_load(const char *name, name_list overrides, GError **error)
{
    struct policy_source *source = source_new();
    source->root = load(name, NULL, NULL, source->inferred, error);
    return with_overrides(source, overrides, error);
}

struct policy_source *policy_source_parse(const char *text, const char *label, name_list overrides,
                                          GError **error)
{
    struct policy_source *source = source_new();
    source->root = resolve(text, strlen(text), label, NULL, source->inferred, error);
    return with_overrides(source, overrides, error);
}

struct policy_source *policy_source_take(struct tree *value, name_list overrides, GError **error)
{
    struct policy_source *source = source_new();
    g_autoptr(Tree) name = value->kind == TREE_TEXT ? value : NULL;
    source->root = name ? load(name->text, name, NULL, source->inferred, error)
                        : extend(value, NULL, source->inferred, error);
    return with_overrides(source, overrides, error);
}

void policy_source_free(struct policy_source *source)
{
    if (!source)
        return;
    tree_free(source->root);
    g_ptr_array_unref(source->inferred);
    g_free(source);
}

char *policy_source_text(const struct policy_source *source)
{
    return tree_to_yaml(source->root);
}

char *policy_source_sections(const struct policy_source *source, name_list keys, bool wanted)
{
    g_autoptr(Tree) part = tree_new(TREE_MAP, source->root->origin, 0);
    tree_foreach (section, source->root)
        if (name_list_has(keys, section->key) == wanted)
            tree_append(part, section->key, tree_copy(section));
    return part->children->len > 0 ? tree_to_yaml(part) : g_strdup("");
}

bool policy_source_gives(const struct policy_source *source, const char *key)
{
    return tree_given(source->root, key) != NULL;
}

bool policy_source_has_nodes(const struct policy_source *source)
{
    return policy_source_gives(source, "nodes");
}

bool policy_is_preset(const char *name)
{
    return name_list_has(preset_names, name);
}

/* A YAML document as a tree whose values remember where they were written. */
#pragma once

#include "base/error.h"

enum tree_kind {
    TREE_BLANK, /* `key:` and nothing more */
    TREE_NULL,  /* `null` or `~` */
    TREE_TEXT,
    TREE_LIST,
    TREE_MAP,
};

typedef struct tree {
    enum tree_kind kind;
    char *key; /* in a map */
    char *text;
    GPtrArray *children; /* in order; empty for anything but a list or a map */
    struct tree *parent;
    char *origin; /* a GRefString: the file, or the option */
    int line;     /* 0: the origin has no lines */
} Tree;

#define tree_foreach(child, container)                                                             \
    for (guint child##_index = 0, child##_once = 1; child##_once; child##_once = 0)                \
        for (const Tree *(child); ((child) = tree_at(container, child##_index)); child##_index++)

struct tree *tree_new(enum tree_kind kind, const char *origin, int line);
struct tree *tree_copy(const struct tree *tree);
void tree_free(struct tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* Takes `child`. `key` is copied, and is NULL in a list. */
void tree_append(struct tree *tree, const char *key, struct tree *child);
/* These are NULL where there is no such child. */
struct tree *tree_at(const struct tree *tree, guint index);
struct tree *tree_child(const struct tree *map, const char *key);
/* As tree_child, but `null` counts as absent, and `map` may be NULL. */
const struct tree *tree_given(const struct tree *map, const char *key);

/* Puts `FILE:LINE: dotted.path: ` before the message. */
void tree_locate_error(const struct tree *tree, GError **error);
#define tree_failure(tree, error, ...)                                                             \
    ((void)failure(error, __VA_ARGS__), tree_locate_error(tree, error), false)

/* Anchors and `<<` are resolved; a repeated key is an error. */
struct tree *tree_parse(const char *text, size_t length, const char *origin, bool has_lines,
                        GError **error);
/* Whether YAML takes this text, without quotes, for `null`. */
bool tree_spells_null(const char *text);
/* Free with g_free. */
char *tree_to_yaml(const struct tree *tree);

/* Lays `top`, which it takes, over `base`: maps merge, `null` removes, `KEY+` adds to the list
 * under KEY, and all else replaces. */
void tree_merge(struct tree *base, struct tree *top);
/* Applies one KEY=VALUE or KEY+=VALUE in the same way. */
bool tree_override(struct tree *root, const char *assignment, GError **error);

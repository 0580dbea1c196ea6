/* Between YAML text and trees. */
#include "base/text.h"
#include "formats/policy/tree.h"

#include <string.h>
#include <yaml.h>

/* Aliases can make a short text endless or enormous. */
#define DEPTH_MAX 32
#define VALUES_MAX 2000000

struct conversion {
    yaml_document_t *document;
    const char *origin;
    bool has_lines;
    int value_count;
    GError **error;
};

static struct tree *convert(struct conversion *conversion, int node_id, int depth);

static bool spells_null(const char *text)
{
    return text_list_has("~,null,Null,NULL", text);
}

static int line_of(const struct conversion *conversion, const yaml_node_t *node)
{
    return conversion->has_lines ? (int)node->start_mark.line + 1 : 0;
}

static bool fill_scalar(struct conversion *conversion, struct tree *tree, const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    bool plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(text) != node->data.scalar.length)
        return tree_failure(tree, conversion->error, "the text holds a zero byte");
    tree->text = g_strdup(text);
    if (plain && !*text)
        tree->kind = TREE_BLANK;
    else if (plain && spells_null(text))
        tree->kind = TREE_NULL;
    return true;
}

static bool fill_list(struct conversion *conversion, struct tree *list, const yaml_node_t *node,
                      int depth)
{
    list->kind = TREE_LIST;
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        struct tree *child = convert(conversion, *item, depth + 1);
        if (!child)
            return false;
        tree_append(list, NULL, child);
    }
    return true;
}

/* YAML's `<<`: the keys of a map, or of a list of maps, fill in those that are missing. */
static bool inherit(struct tree *map, struct tree *from, GError **error)
{
    if (from->kind != TREE_MAP && from->kind != TREE_LIST)
        return tree_failure(from, error, "`<<` takes a map, or a list of maps");
    while (from->children->len) {
        g_autoptr(Tree) child = g_ptr_array_steal_index(from->children, 0);
        const char *key = child->key;
        child->parent = NULL;
        if (!key && !inherit(map, child, error))
            return false;
        if (key && !tree_child(map, key))
            tree_append(map, key, g_steal_pointer(&child));
    }
    return true;
}

static bool fill_map(struct conversion *conversion, struct tree *map, const yaml_node_t *node,
                     int depth)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    map->kind = TREE_MAP;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        g_autoptr(Tree) key = convert(conversion, pair->key, depth + 1);
        if (!key)
            return false;
        if (!key->text)
            return tree_failure(key, conversion->error, "a key must be text, not a list or a map");
        const struct tree *first = g_hash_table_lookup(seen, key->text);
        if (first)
            return tree_failure(key, conversion->error,
                                "the key `%s` is repeated (first on line %d); keep one of them",
                                key->text, MAX(first->line, 1));
        struct tree *child = convert(conversion, pair->value, depth + 1);
        if (!child)
            return false;
        child->line = key->line;
        tree_append(map, key->text, child);
        g_hash_table_insert(seen, child->key, child);
    }
    guint index = 0;
    if (!g_ptr_array_find(map->children, g_hash_table_lookup(seen, "<<"), &index))
        return true;
    g_autoptr(Tree) inherited = g_ptr_array_steal_index(map->children, index);
    return inherit(map, inherited, conversion->error);
}

static bool fill(struct conversion *conversion, struct tree *tree, const yaml_node_t *node,
                 int depth)
{
    if (depth > DEPTH_MAX || ++conversion->value_count > VALUES_MAX)
        return tree_failure(tree, conversion->error,
                            "too deeply nested or too large; does an alias refer to itself?");
    if (node->type == YAML_MAPPING_NODE)
        return fill_map(conversion, tree, node, depth);
    if (node->type == YAML_SEQUENCE_NODE)
        return fill_list(conversion, tree, node, depth);
    return fill_scalar(conversion, tree, node);
}

static struct tree *convert(struct conversion *conversion, int node_id, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(conversion->document, node_id);
    g_autoptr(Tree) tree = tree_new(TREE_TEXT, conversion->origin, line_of(conversion, node));
    return fill(conversion, tree, node, depth) ? g_steal_pointer(&tree) : NULL;
}

/* The usual slips, which libyaml's own words do not name. */
static const char *advice_for(const char *line)
{
    if (strchr(line, '\t'))
        return "; this line has a tab, and YAML is indented with spaces only";
    if (g_regex_match_simple("[{[].*[:,] +[\\w.-]+\\[", line, G_REGEX_RAW, 0))
        return "; put a host list in quotes, as in \"n[1-4]\"";
    if (g_regex_match_simple("[ []\\* *($|[],}])", line, G_REGEX_RAW, 0))
        return "; put the star in quotes: \"*\"";
    return "";
}

static void report_syntax(const struct conversion *conversion, const yaml_parser_t *parser,
                          const char *text, size_t length)
{
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR) /* which gives an offset instead */
        for (size_t i = 0; i < MIN(parser->problem_offset, length); i++)
            line += text[i] == '\n';
    g_auto(GStrv) lines = g_strsplit(text, "\n", (int)line + 2);
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" %s from line %zu", parser->context, parser->context_mark.line + 1)
            : g_strdup("");
    g_autoptr(Tree) place =
        tree_new(TREE_BLANK, conversion->origin, conversion->has_lines ? (int)line + 1 : 0);
    (void)tree_failure(place, conversion->error, "not valid YAML: %s%s%s", parser->problem, context,
                       advice_for(line < g_strv_length(lines) ? lines[line] : ""));
}

static struct tree *load_document(struct conversion conversion, yaml_parser_t *parser,
                                  const char *text, size_t length)
{
    yaml_document_t document;
    if (!yaml_parser_load(parser, &document)) {
        report_syntax(&conversion, parser, text, length);
        return NULL;
    }
    conversion.document = &document;
    struct tree *tree = yaml_document_get_root_node(&document)
                            ? convert(&conversion, 1, 0)
                            : tree_new(TREE_BLANK, conversion.origin, 0);
    yaml_document_delete(&document);
    return tree;
}

struct tree *tree_parse(const char *text, size_t length, const char *origin, bool has_lines,
                        GError **error)
{
    struct conversion conversion = {.origin = origin, .has_lines = has_lines, .error = error};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    g_autoptr(Tree) tree = load_document(conversion, &parser, text, length);
    bool ok = tree != NULL;
    while (ok && !parser.stream_end_produced) {
        g_autoptr(Tree) next = load_document(conversion, &parser, text, length);
        ok = next && (next->kind == TREE_BLANK ||
                      tree_failure(next, error, "a second document begins here; remove the `---`"));
    }
    yaml_parser_delete(&parser);
    return ok ? g_steal_pointer(&tree) : NULL;
}

static int add_scalar(yaml_document_t *document, const char *text, bool quoted)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_PLAIN_SCALAR_STYLE);
}

static int add_tree(yaml_document_t *document, const struct tree *tree)
{
    if (tree->kind == TREE_TEXT)
        return add_scalar(document, tree->text, !*tree->text || spells_null(tree->text));
    if (tree->kind == TREE_BLANK || tree->kind == TREE_NULL)
        return add_scalar(document, tree->kind == TREE_NULL ? "null" : "", false);
    int id = tree->kind == TREE_MAP
                 ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                 : yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
    tree_foreach (child, tree) {
        int value_id = add_tree(document, child);
        if (child->key)
            yaml_document_append_mapping_pair(document, id, add_scalar(document, child->key, false),
                                              value_id);
        else
            yaml_document_append_sequence_item(document, id, value_id);
    }
    return id;
}

static int append_output(void *out, unsigned char *bytes, size_t length)
{
    g_string_append_len(out, (const char *)bytes, (gssize)length);
    return 1;
}

char *tree_to_yaml(const struct tree *tree)
{
    GString *out = g_string_new(NULL);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_tree(&document, tree);

    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_dump(&emitter, &document); /* which deletes the document */
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(out, false);
}

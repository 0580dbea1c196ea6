/* From YAML text to a tree. It is built from the parser's events, so that a text which is too deep
 * or too large is refused before it has been read. */
#include "base/text.h"
#include "formats/policy/tree.h"

#include <string.h>
#include <yaml.h>

#define DEPTH_MAX 32
#define VALUES_MAX 2000000
/* Aliases can make a short text enormous. */
#define REPEATED_VALUES_MAX 500000
#define REPEATED_TEXT_MAX_MIB 64

struct conversion {
    yaml_parser_t parser;
    yaml_event_t event; /* the one in hand */
    const char *text;
    size_t length;
    const char *origin;
    bool has_lines;
    GHashTable *anchors; /* to copies of their values */
    int value_count;
    int repeated_values;
    size_t repeated_bytes;
    GError **error;
};

static struct tree *convert(struct conversion *conversion, int depth);

bool tree_spells_null(const char *text)
{
    return text_list_has("~,null,Null,NULL", text);
}

static struct tree *tree_on_line(const struct conversion *conversion, size_t line)
{
    return tree_new(TREE_BLANK, conversion->origin, conversion->has_lines ? (int)line + 1 : 0);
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

static char *line_of_text(const char *text, size_t line)
{
    for (; line > 0 && *text; text++)
        line -= *text == '\n';
    return g_strndup(text, MIN(strcspn(text, "\n"), 1000));
}

static void report_syntax(const struct conversion *conversion)
{
    const yaml_parser_t *parser = &conversion->parser;
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR) /* which gives an offset instead */
        for (size_t i = 0; i < MIN(parser->problem_offset, conversion->length); i++)
            line += conversion->text[i] == '\n';
    g_autofree char *text = line_of_text(conversion->text, line);
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" %s from line %zu", parser->context, parser->context_mark.line + 1)
            : g_strdup("");
    g_autoptr(Tree) place = tree_on_line(conversion, line);
    (void)tree_failure(place, conversion->error, "not valid YAML: %s%s%s",
                       parser->problem ? parser->problem : "out of memory", context,
                       advice_for(text));
}

static bool advance(struct conversion *conversion)
{
    yaml_event_delete(&conversion->event);
    if (yaml_parser_parse(&conversion->parser, &conversion->event))
        return true;
    report_syntax(conversion);
    return false;
}

static bool check_depth(struct conversion *conversion, const struct tree *place, int depth)
{
    return depth <= DEPTH_MAX || tree_failure(place, conversion->error,
                                              "values can be nested at most %d deep", DEPTH_MAX);
}

static bool may_repeat(struct conversion *conversion, const struct tree *tree,
                       const struct tree *place, int depth)
{
    conversion->repeated_bytes += strlen(tree->key ? tree->key : "");
    conversion->repeated_bytes += strlen(tree->text ? tree->text : "");
    if (++conversion->repeated_values > REPEATED_VALUES_MAX ||
        conversion->repeated_bytes > (size_t)REPEATED_TEXT_MAX_MIB << 20)
        return tree_failure(place, conversion->error,
                            "anchors and aliases can repeat at most %d values, or %d MiB",
                            REPEATED_VALUES_MAX, REPEATED_TEXT_MAX_MIB);
    tree_foreach (child, tree)
        if (!may_repeat(conversion, child, place, depth + 1))
            return false;
    return check_depth(conversion, place, depth);
}

static struct tree *follow_alias(struct conversion *conversion, const struct tree *place, int depth)
{
    const char *name = (const char *)conversion->event.data.alias.anchor;
    const struct tree *value = g_hash_table_lookup(conversion->anchors, name);
    if (!value)
        (void)tree_failure(place, conversion->error,
                           "the alias `*%s` must come after the whole of its anchor `&%s`", name,
                           name);
    return value && may_repeat(conversion, value, place, depth) ? tree_copy(value) : NULL;
}

static bool fill_scalar(struct conversion *conversion, struct tree *tree)
{
    const yaml_event_t *event = &conversion->event;
    const char *text = (const char *)event->data.scalar.value;
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(text) != event->data.scalar.length)
        return tree_failure(tree, conversion->error, "the text holds a zero byte");
    tree->text = g_strdup(text);
    if (plain && tree_spells_null(text))
        tree->kind = TREE_NULL;
    else if (!plain || *text)
        tree->kind = TREE_TEXT;
    return true;
}

static bool fill_list(struct conversion *conversion, struct tree *list, int depth)
{
    list->kind = TREE_LIST;
    while (advance(conversion)) {
        if (conversion->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct tree *child = convert(conversion, depth + 1);
        if (!child)
            return false;
        tree_append(list, NULL, child);
    }
    return false;
}

/* YAML's `<<`: the keys of a map, or of a list of maps, fill in those that are missing. */
static bool inherit(struct tree *map, GHashTable *seen, const struct tree *from, GError **error)
{
    if (from->kind != TREE_MAP && from->kind != TREE_LIST)
        return tree_failure(from, error, "`<<` takes a map, or a list of maps");
    tree_foreach (child, from) {
        if (!child->key && !inherit(map, seen, child, error))
            return false;
        if (child->key && g_hash_table_add(seen, child->key))
            tree_append(map, child->key, tree_copy(child));
    }
    return true;
}

static bool add_pair(struct conversion *conversion, struct tree *map, GHashTable *seen, int depth)
{
    g_autoptr(Tree) key = convert(conversion, depth + 1);
    if (!key)
        return false;
    if (!key->text)
        return tree_failure(key, conversion->error, "a key must be text, not a list or a map");
    const struct tree *first = g_hash_table_lookup(seen, key->text);
    if (first)
        return tree_failure(key, conversion->error,
                            "the key `%s` is repeated (first on line %d); keep one of them",
                            key->text, MAX(first->line, 1));
    struct tree *child = advance(conversion) ? convert(conversion, depth + 1) : NULL;
    if (!child)
        return false;
    child->line = key->line;
    tree_append(map, key->text, child);
    return g_hash_table_insert(seen, child->key, child);
}

static bool fill_map(struct conversion *conversion, struct tree *map, int depth)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    map->kind = TREE_MAP;
    if (!advance(conversion))
        return false;
    while (conversion->event.type != YAML_MAPPING_END_EVENT)
        if (!add_pair(conversion, map, seen, depth) || !advance(conversion))
            return false;
    guint index = 0;
    if (!g_ptr_array_find(map->children, g_hash_table_lookup(seen, "<<"), &index))
        return true;
    g_autoptr(Tree) inherited = g_ptr_array_steal_index(map->children, index);
    return inherit(map, seen, inherited, conversion->error);
}

static bool fill(struct conversion *conversion, struct tree *tree, int depth)
{
    if (!check_depth(conversion, tree, depth))
        return false;
    if (++conversion->value_count > VALUES_MAX)
        return tree_failure(tree, conversion->error, "a file can hold at most %d values",
                            VALUES_MAX);
    if (conversion->event.type == YAML_MAPPING_START_EVENT)
        return fill_map(conversion, tree, depth);
    if (conversion->event.type == YAML_SEQUENCE_START_EVENT)
        return fill_list(conversion, tree, depth);
    return fill_scalar(conversion, tree);
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_MAPPING_START_EVENT)
        return event->data.mapping_start.anchor;
    return event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                                            : event->data.sequence_start.anchor;
}

/* The value that begins with the event in hand. Its last event is left in hand. */
static struct tree *convert(struct conversion *conversion, int depth)
{
    g_autoptr(Tree) tree = tree_on_line(conversion, conversion->event.start_mark.line);
    if (conversion->event.type == YAML_ALIAS_EVENT)
        return follow_alias(conversion, tree, depth);
    g_autofree char *anchor = g_strdup((const char *)anchor_of(&conversion->event));
    if (!fill(conversion, tree, depth) || (anchor && !may_repeat(conversion, tree, tree, depth)))
        return NULL;
    if (anchor)
        g_hash_table_insert(conversion->anchors, g_steal_pointer(&anchor), tree_copy(tree));
    return g_steal_pointer(&tree);
}

/* Documents after the first may be there, if they are empty. */
static struct tree *convert_stream(struct conversion *conversion)
{
    g_autoptr(Tree) first = NULL;
    while (advance(conversion)) {
        if (conversion->event.type == YAML_STREAM_END_EVENT)
            return first ? g_steal_pointer(&first) : tree_new(TREE_BLANK, conversion->origin, 0);
        if (conversion->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_autoptr(Tree) next = advance(conversion) ? convert(conversion, 0) : NULL;
        if (!next || (first && next->kind != TREE_BLANK &&
                      !tree_failure(next, conversion->error,
                                    "a second document begins here; remove the `---`")))
            return NULL;
        if (!first)
            first = g_steal_pointer(&next);
    }
    return NULL;
}

struct tree *tree_parse(const char *text, size_t length, const char *origin, bool has_lines,
                        GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)tree_free);
    struct conversion conversion = {.text = text,
                                    .length = length,
                                    .origin = origin,
                                    .has_lines = has_lines,
                                    .anchors = anchors,
                                    .error = error};
    yaml_parser_initialize(&conversion.parser);
    yaml_parser_set_input_string(&conversion.parser, (const unsigned char *)text, length);
    struct tree *tree = convert_stream(&conversion);
    yaml_event_delete(&conversion.event);
    yaml_parser_delete(&conversion.parser);
    return tree;
}

#include "formats/json_wire.h"

#include <string.h>

#define PLAIN_DIGITS_MAX 18

/* How far a string goes before it ends or needs an escape. */
static size_t plain_length(const char *text, const char *end)
{
    const char *at = text;
    while (at < end && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return (size_t)(at - text);
}

static int append_bytes(const char *bytes, size_t size, void *text)
{
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

static void append_by_jansson(GString *text, const json_t *value)
{
    json_dump_callback(value, append_bytes, text, JSON_ENCODE_ANY);
}

static void append_string(GString *text, const char *string, size_t length)
{
    if (plain_length(string, string + length) < length) {
        g_autoptr(Json) value = json_stringn_nocheck(string, length);
        append_by_jansson(text, value);
        return;
    }
    g_string_append_c(text, '"');
    g_string_append_len(text, string, (gssize)length);
    g_string_append_c(text, '"');
}

static void append_count(GString *text, json_int_t count)
{
    char digits[sizeof "9223372036854775807"];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + count % 10);
    while ((count /= 10) > 0);
    g_string_append_len(text, first, digits + sizeof digits - first);
}

static void append_array(GString *text, const json_t *array)
{
    g_string_append_c(text, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0)
            g_string_append_c(text, ',');
        json_append(text, json_array_get(array, i));
    }
    g_string_append_c(text, ']');
}

static void append_object(GString *text, const json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    size_t count = 0;
    g_string_append_c(text, '{');
    json_object_foreach ((json_t *)object, key, value) {
        if (count++ > 0)
            g_string_append_c(text, ',');
        append_string(text, key, strlen(key));
        g_string_append_c(text, ':');
        json_append(text, value);
    }
    g_string_append_c(text, '}');
}

void json_append(GString *text, const json_t *value)
{
    if (json_is_object(value))
        append_object(text, value);
    else if (json_is_array(value))
        append_array(text, value);
    else if (json_is_string(value))
        append_string(text, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value) && json_integer_value(value) >= 0)
        append_count(text, json_integer_value(value));
    else if (json_is_boolean(value))
        g_string_append(text, json_is_true(value) ? "true" : "false");
    else
        append_by_jansson(text, value);
}

struct parser {
    const char *at;
    const char *end;
    int depth;
};

/* Skips white space. NUL at the end. */
static char peek(struct parser *parser)
{
    for (; parser->at < parser->end; parser->at++)
        if (*parser->at != ' ' && *parser->at != '\n' && *parser->at != '\t' && *parser->at != '\r')
            return *parser->at;
    return '\0';
}

static bool take(struct parser *parser, char wanted)
{
    bool found = peek(parser) == wanted;
    parser->at += found;
    return found;
}

static json_t *parse_by_jansson(struct parser *parser)
{
    json_error_t outcome;
    json_t *value = json_loadb(parser->at, (size_t)(parser->end - parser->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &outcome);
    parser->at += value ? outcome.position : 0;
    return value;
}

static json_t *parse_string(struct parser *parser)
{
    const char *start = parser->at + 1;
    const char *stop = start + plain_length(start, parser->end);
    if (stop == parser->end || *stop != '"')
        return parse_by_jansson(parser);
    parser->at = stop + 1;
    return json_stringn(start, (size_t)(stop - start));
}

static json_t *parse_scalar(struct parser *parser)
{
    const char *start = parser->at;
    const char *stop = start;
    json_int_t number = 0;
    for (; stop < parser->end && stop - start < PLAIN_DIGITS_MAX && g_ascii_isdigit(*stop); stop++)
        number = number * 10 + (*stop - '0');
    bool is_plain = stop > start && (*start != '0' || stop == start + 1) && stop < parser->end &&
                    (*stop == ',' || *stop == '}' || *stop == ']');
    if (!is_plain)
        return parse_by_jansson(parser);
    parser->at = stop;
    return json_integer(number);
}

static json_t *parse_value(struct parser *parser);

static bool parse_item(struct parser *parser, json_t *array)
{
    return json_array_append_new(array, parse_value(parser)) == 0;
}

static bool parse_member(struct parser *parser, json_t *object)
{
    g_autoptr(Json) name = peek(parser) == '"' ? parse_string(parser) : NULL;
    const char *key = json_string_value(name);
    return key && take(parser, ':') && !json_object_get(object, key) &&
           json_object_set_new_nocheck(object, key, parse_value(parser)) == 0;
}

/* Takes over `empty`. */
static json_t *parse_container(struct parser *parser, json_t *empty, char closer,
                               bool (*parse_part)(struct parser *, json_t *))
{
    g_autoptr(Json) container = empty;
    if (take(parser, closer))
        return g_steal_pointer(&container);
    if (++parser->depth >= JSON_PARSER_MAX_DEPTH)
        return NULL;
    do {
        if (!parse_part(parser, container))
            return NULL;
    } while (take(parser, ','));
    parser->depth--;
    return take(parser, closer) ? g_steal_pointer(&container) : NULL;
}

static json_t *parse_value(struct parser *parser)
{
    if (take(parser, '{'))
        return parse_container(parser, json_object(), '}', parse_member);
    if (take(parser, '['))
        return parse_container(parser, json_array(), ']', parse_item);
    return peek(parser) == '"' ? parse_string(parser) : parse_scalar(parser);
}

json_t *json_parse(const char *text, size_t length)
{
    struct parser parser = {text, text + length};
    g_autoptr(Json) value = parse_value(&parser);
    bool is_whole = peek(&parser) == '\0' && parser.at == parser.end;
    return is_whole && (json_is_object(value) || json_is_array(value)) ? g_steal_pointer(&value)
                                                                       : NULL;
}

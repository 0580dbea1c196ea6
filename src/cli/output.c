#include "cli/output.h"

#include "base/text.h"

#include <stdio.h>

#define INDENT 2
#define JSON_STYLE (JSON_INDENT(INDENT) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY)
/* A shorter table is aligned as a whole. In a longer one a column may widen on the way. */
#define ROWS_HELD 10000

/* Jansson passes on a few bytes at a time, for which a lock would cost more than the writing. */
static int write_unlocked(const char *text, size_t size, void *stream)
{
    return fwrite_unlocked(text, 1, size, stream) == size ? 0 : -1;
}

void print_json(const json_t *value)
{
    flockfile(stdout);
    json_dump_callback(value, write_unlocked, stdout, JSON_STYLE);
    funlockfile(stdout);
    putchar('\n');
}

static void begin_part(struct json_stream *stream, const char *key)
{
    char opening = stream->is_object ? '{' : '[';
    printf("%c\n%*s", stream->count++ ? ',' : opening, INDENT * (stream->depth + 1), "");
    if (key)
        printf("\"%s\": ", key);
}

/* Jansson passes each line break on by itself, and escapes those in texts. */
static int append_indented(const char *text, size_t size, void *context)
{
    GString **out_and_indent = context;
    g_string_append_len(out_and_indent[0], text, (gssize)size);
    if (size == 1 && *text == '\n')
        g_string_append(out_and_indent[0], out_and_indent[1]->str);
    return 0;
}

void json_stream_add(struct json_stream *stream, const char *key, const json_t *value)
{
    begin_part(stream, key);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) indent = g_string_new(NULL);
    g_string_printf(indent, "%*s", INDENT * (stream->depth + 1), "");
    json_dump_callback(value, append_indented, (GString *[]){out, indent}, JSON_STYLE);
    fputs(out->str, stdout);
}

struct json_stream json_stream_open(struct json_stream *stream, const char *key, bool is_object)
{
    begin_part(stream, key);
    return (struct json_stream){is_object, stream->depth + 1};
}

void json_stream_close(const struct json_stream *stream)
{
    const char *brackets = stream->is_object ? "{}" : "[]";
    if (stream->count)
        printf("\n%*s%s", INDENT * stream->depth, "", brackets + 1);
    else
        fputs(brackets, stdout);
    if (stream->depth == 0)
        putchar('\n');
}

void print_table_so_far(struct table *table)
{
    if (table_row_count(table) < ROWS_HELD)
        return;
    print_table(table);
    table_clear(table);
}

void print_table(const struct table *table)
{
    g_autofree char *text = table_render(table);
    fputs(text, stdout);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(line);
    puts(printable);
}

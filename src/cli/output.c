#include "cli/output.h"

#include "base/text.h"

#include <stdio.h>

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    putchar('\n');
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

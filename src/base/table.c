#include "base/table.h"

#include "base/text.h"

#include <string.h>

#define COLUMN_GAP 2

struct column {
    bool right_aligned;
    size_t width;
};

struct table {
    struct column *columns;
    size_t column_count;
    GPtrArray *cells;
};

static size_t display_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

struct table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    struct table *table = g_new0(struct table, 1);
    table->column_count = g_strv_length(names);
    table->columns = g_new0(struct column, table->column_count);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < table->column_count; i++) {
        bool right_aligned = g_str_has_suffix(names[i], ">");
        table->columns[i].right_aligned = right_aligned;
        table_cell(table, "%.*s", (int)strlen(names[i]) - right_aligned, names[i]);
    }
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char *text = text_printable(raw);
    struct column *column = &table->columns[table->cells->len % table->column_count];
    size_t width = display_width(text);
    column->width = MAX(column->width, width);
    g_ptr_array_add(table->cells, text);
}

char *table_render(const struct table *table)
{
    GString *out = g_string_new(NULL);
    size_t spaces = 0; /* written only before text, so that no line ends in blanks */
    for (size_t i = 0; i < table->cells->len; i++) {
        const struct column *column = &table->columns[i % table->column_count];
        const char *text = table->cells->pdata[i];
        size_t padding = column->width - display_width(text);
        spaces += column->right_aligned ? padding : 0;
        for (; *text && spaces > 0; spaces--)
            g_string_append_c(out, ' ');
        g_string_append(out, text);
        spaces += COLUMN_GAP + (column->right_aligned ? 0 : padding);
        if ((i + 1) % table->column_count == 0 || i + 1 == table->cells->len) {
            g_string_append_c(out, '\n');
            spaces = 0;
        }
    }
    return g_string_free(out, FALSE);
}

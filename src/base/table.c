#include "base/table.h"

#include "base/text.h"

#include <stdint.h>
#include <string.h>

#define COLUMN_GAP 2

struct column {
    bool right_aligned;
    size_t width;
};

struct cell {
    uint32_t length;
    uint32_t width;
};

struct table {
    struct column *columns;
    size_t column_count;
    GString *texts; /* of all the cells, end to end */
    GArray *cells;
};

static size_t display_width(const char *text)
{
    size_t width = 0;
    while (text[width] && !(text[width] & 0x80))
        width++;
    for (text += width; *text; text = g_utf8_next_char(text)) {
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
    table->texts = g_string_new(NULL);
    table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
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
    g_string_free(table->texts, TRUE);
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_text(struct table *table, const char *text)
{
    size_t length = text_printable_length(text);
    g_autofree char *escaped = text[length] ? text_printable(text) : NULL;
    if (escaped)
        length = strlen(text = escaped);
    struct cell cell = {(uint32_t)length, (uint32_t)display_width(text)};
    struct column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, cell.width);
    g_string_append_len(table->texts, text, (gssize)length);
    g_array_append_val(table->cells, cell);
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_text(table, text);
}

size_t table_row_count(const struct table *table)
{
    return table->cells->len / table->column_count;
}

void table_clear(struct table *table)
{
    g_string_truncate(table->texts, 0);
    g_array_set_size(table->cells, 0);
}

char *table_render(const struct table *table)
{
    GString *out = g_string_new(NULL);
    const char *text = table->texts->str;
    size_t spaces = 0; /* written only before text, so that no line ends in blanks */
    for (size_t i = 0, at = 0; i < table->cells->len; i++) {
        const struct column *column = &table->columns[at++];
        struct cell cell = g_array_index(table->cells, struct cell, i);
        size_t padding = column->width - cell.width;
        spaces += column->right_aligned ? padding : 0;
        if (cell.length > 0) {
            g_string_set_size(out, out->len + spaces + cell.length);
            char *start = out->str + out->len - cell.length;
            memset(start - spaces, ' ', spaces);
            memcpy(start, text, cell.length);
            text += cell.length;
            spaces = 0;
        }
        spaces += COLUMN_GAP + (column->right_aligned ? 0 : padding);
        if (at == table->column_count || i + 1 == table->cells->len) {
            g_string_append_c(out, '\n');
            spaces = at = 0;
        }
    }
    return g_string_free(out, FALSE);
}

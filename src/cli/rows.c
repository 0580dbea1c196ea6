#include "cli/rows.h"

#include "cli/output.h"

#include <stdio.h>

GPtrArray *columns_shown(const struct column *columns, const json_t *rows)
{
    GPtrArray *shown = g_ptr_array_new();
    for (const struct column *column = columns; column->key; column++)
        if (rows ? column_has_values(column, rows) : column->heading != NULL)
            g_ptr_array_add(shown, (void *)column);
    return shown;
}

struct table *columns_table(const GPtrArray *shown)
{
    g_autoptr(GString) headings = g_string_new(NULL);
    for (guint i = 0; i < shown->len; i++) {
        const struct column *column = shown->pdata[i];
        g_string_append_printf(headings, "%s%s%s", i ? "|" : "", column->heading,
                               column->kind >= FIGURE_INSTANT ? "" : ">");
    }
    return table_new(g_string_ascii_up(headings)->str);
}

void table_add_rows(struct table *table, const GPtrArray *shown, const json_t *rows, size_t most,
                    GTimeZone *zone)
{
    for (size_t i = 0; i < MIN(most, json_array_size(rows)); i++) {
        for (guint k = 0; k < shown->len; k++) {
            g_autofree char *cell = column_cell(shown->pdata[k], json_array_get(rows, i), zone);
            table_text(table, cell);
        }
    }
}

struct table *rows_table(const struct column *columns, const json_t *rows, size_t most,
                         GTimeZone *zone)
{
    g_autoptr(GPtrArray) shown = rows ? columns_shown(columns, rows) : NULL;
    if (!shown || shown->len < 2)
        return NULL;
    struct table *table = columns_table(shown);
    table_add_rows(table, shown, rows, most, zone);
    return table;
}

bool print_rows(const char *title, const struct column *columns, const json_t *rows, size_t most,
                GTimeZone *zone)
{
    g_autoptr(Table) table = rows_table(columns, rows, most, zone);
    if (!table)
        return false;
    putchar('\n');
    if (title)
        print_line("%s", title);
    print_table(table);
    return true;
}

void print_sentences(GPtrArray *sentences)
{
    if (sentences->len)
        putchar('\n');
    for (guint i = 0; i < sentences->len; i++)
        print_line("%s", (const char *)sentences->pdata[i]);
    g_ptr_array_unref(sentences);
}

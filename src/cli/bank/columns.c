#include "cli/bank/columns.h"

#include "base/calendar.h"
#include "base/text.h"
#include "cli/bank/subcommands.h"
#include "formats/csv.h"

#include <math.h>
#include <stdio.h>

static bool is_empty(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

static char *money_text(double money, int decimals)
{
    bool rounds_to_zero = fabs(money) * pow(10, decimals) < 0.5; /* and would print as -0.00 */
    return g_strdup_printf("%.*f", decimals, rounds_to_zero ? 0 : money);
}

/* Free with g_free. */
static char *cell_text(const struct column *column, const json_t *row, GTimeZone *zone,
                       int money_decimals)
{
    const json_t *value = json_object_get(row, column->key);
    if (is_empty(value))
        return g_strdup("");
    switch (column->type) {
    case COLUMN_INTEGER:
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    case COLUMN_TIME:
        return g_strdup(instant_format(json_integer_value(value), zone).text);
    case COLUMN_UNITS:
        return g_strdup(units_format(json_integer_value(value)).text);
    case COLUMN_MONEY:
        return money_text(json_number_value(value), money_decimals);
    default:
        return text_printable(json_string_value(value));
    }
}

static bool is_in_table(const struct column *column, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows) && !column->not_in_table; i++)
        if (!is_empty(json_object_get(json_array_get(rows, i), column->key)))
            return true;
    return false;
}

void columns_print_table(const struct column *columns, const json_t *rows, GTimeZone *zone)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GString) headings = g_string_new(NULL);
    for (const struct column *column = columns; column->key; column++) {
        if (!is_in_table(column, rows))
            continue;
        bool is_figure = column->type != COLUMN_TEXT && column->type != COLUMN_TIME;
        g_string_append_printf(headings, "%s%s%s", shown->len ? "|" : "", column->key,
                               is_figure ? ">" : "");
        g_ptr_array_add(shown, (void *)column);
    }
    g_autoptr(Table) table = table_new(g_strdelimit(g_string_ascii_up(headings)->str, "_", ' '));
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (guint j = 0; j < shown->len; j++) {
            g_autofree char *text = cell_text(shown->pdata[j], json_array_get(rows, i), zone, 2);
            table_cell(table, "%s", text);
        }
    print_table(table);
}

void columns_print_csv(const struct column *columns, const json_t *rows, GTimeZone *zone)
{
    for (const struct column *column = columns; column->key; column++)
        printf("%s%c", column->key, column[1].key ? ',' : '\n');
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (const struct column *column = columns; column->key; column++) {
            g_autofree char *text = cell_text(column, json_array_get(rows, i), zone, 6);
            if (column->type == COLUMN_TEXT)
                csv_append_text(line, text);
            else
                g_string_append(line, text);
            g_string_append_c(line, column[1].key ? ',' : '\n');
        }
        fputs(line->str, stdout);
    }
}

json_t *columns_json(const struct column *columns, const json_t *rows)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const struct column *column = columns; column->key; column++)
        if (column->type == COLUMN_UNITS)
            g_ptr_array_add(keys, (void *)column->key);
    g_ptr_array_add(keys, NULL);

    json_t *objects = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *object = json_object();
        for (const struct column *column = columns; column->key; column++) {
            json_t *value = json_object_get(json_array_get(rows, i), column->key);
            json_object_set(object, column->key, value ? value : json_null());
        }
        units_publish(object, (const char *const *)keys->pdata);
        json_array_append_new(objects, object);
    }
    return objects;
}

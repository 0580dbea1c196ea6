#include "report/sections.h"

#include <stdlib.h>

/* Counted from year 0; the name is `2026-03`. */
static long month_number(const json_t *row)
{
    char *rest = NULL;
    long year = strtol(row_name(row), &rest, 10);
    return *rest == '-' ? 12 * year + strtol(rest + 1, NULL, 10) - 1 : 0;
}

json_t *calendar_months(const json_t *statistics, size_t most)
{
    const json_t *rows = group_rows(statistics, BY_MONTH);
    long last = month_number(json_array_get(rows, json_array_size(rows) - 1));
    json_t *months = json_array();
    long next = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        long month = month_number(json_array_get(rows, i));
        if (month == 0 || month <= last - (long)most)
            continue;
        for (; next > 0 && next < month; next++)
            json_array_append_new(
                months,
                json_pack("{so}", "name", json_sprintf("%04ld-%02ld", next / 12, next % 12 + 1)));
        json_array_append(months, json_array_get(rows, i));
        next = month + 1;
    }
    return months;
}

void chart_allocate_rows(struct chart *chart, const json_t *rows, size_t most)
{
    chart_allocate(chart, MIN(json_array_size(rows), most));
    for (size_t i = 0; i < chart->count; i++) {
        const char *name = row_name(json_array_get(rows, i));
        chart_name_point(chart, i, name, name);
    }
}

void chart_add_field(struct chart *chart, const char *name, enum colour colour, const json_t *rows,
                     const char *key)
{
    double *values = chart_add_series(chart, name, colour);
    for (size_t i = 0; i < chart->count; i++)
        values[i] = figure_value(json_array_get(rows, i), key);
}

void chart_add_held(struct chart *chart, const json_t *whole, const json_t *rows,
                    const char *const keys[HELD_COUNT])
{
    static const char *const names[] = {"CPUs", "Memory", "GPUs"};
    static const enum colour colours[] = {COLOUR_BLUE, COLOUR_PINK, COLOUR_GREEN};
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (figure_value(whole, keys[held]) > 0)
            chart_add_field(chart, names[held], colours[held], rows, keys[held]);
}

static double class_figure(const json_t *row, enum accuracy_class class, const char *key)
{
    const json_t *classes = json_object_get(row, "accuracy");
    return json_figure_at(json_object_get(classes, accuracy_class_name(class)), key);
}

void chart_add_classes(struct chart *chart, const json_t *rows, const char *key)
{
    static const enum colour colours[] = {COLOUR_GREY, COLOUR_SKY, COLOUR_BLUE, COLOUR_ORANGE};
    for (enum accuracy_class class = 0; class < ACCURACY_CLASS_COUNT; class ++) {
        double *values = chart_add_series(chart, accuracy_heading(class), colours[class]);
        for (size_t i = 0; i < chart->count; i++) {
            const json_t *row = json_array_get(rows, i);
            double total = 0;
            for (enum accuracy_class other = 0; other < ACCURACY_CLASS_COUNT; other++)
                total += class_figure(row, other, key);
            values[i] =
                class_figure(row, class, key) / (chart->value_kind == FIGURE_FRACTION ? total : 1);
        }
    }
}

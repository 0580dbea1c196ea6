#include "report/figures.h"

#include "analysis/money.h"
#include "base/calendar.h"
#include "base/size.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

#define NAME_NONE "(none)"

static struct number_text with_suffix(struct number_text number, const char *suffix)
{
    g_strlcat(number.text, suffix, sizeof number.text);
    return number;
}

enum figure_kind money_kind(const char *currency)
{
    int decimals = currency_decimals(currency);
    return decimals == 2 ? FIGURE_MONEY : (decimals ? FIGURE_FINE_MONEY : FIGURE_WHOLE_MONEY);
}

static int telling_decimals(double value)
{
    if (fabs(value) >= 10)
        return fabs(value) >= 100 ? 0 : 1;
    return fabs(value) >= 0.1 ? 2 : 4;
}

/* Any less would be rounded to 0%. */
#define LEAST_FRACTION 5e-4

static struct number_text percent(double fraction)
{
    return with_suffix(number_format(100 * fraction, 1), "%");
}

struct number_text figure_format(double value, enum figure_kind kind)
{
    if (isnan(value))
        return (struct number_text){"-"};
    if (kind == FIGURE_FRACTION)
        return value > 0 && value < LEAST_FRACTION ? (struct number_text){"<0.1%"} : percent(value);
    if (kind == FIGURE_CHANGE)
        return with_suffix((struct number_text){{value >= LEAST_FRACTION ? '+' : '\0'}},
                           percent(value).text);
    if (kind == FIGURE_WHOLE_MONEY || kind == FIGURE_MONEY || kind == FIGURE_FINE_MONEY)
        return money_format(value, kind == FIGURE_MONEY ? 2 : 3 * (kind == FIGURE_FINE_MONEY));
    if (kind == FIGURE_CHARGE)
        return fabs(value) < 0.1 ? number_format(value, 6) : money_format(value, 2);
    if (kind == FIGURE_SIZE)
        return with_suffix((struct number_text){""}, size_format(llround(value)).text);
    if (kind == FIGURE_DURATION && value < 0)
        return with_suffix((struct number_text){"-"}, figure_format(-value, kind).text);
    if (kind == FIGURE_DURATION && (value >= 10 || value == floor(value)))
        return with_suffix((struct number_text){""}, duration_format_brief(llround(value)).text);
    return with_suffix(number_format(value, telling_decimals(value)),
                       kind == FIGURE_DURATION ? "s" : "");
}

struct number_text figure_format_short(double value, enum figure_kind kind)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    if (kind != FIGURE_NUMBER)
        return figure_format(value, kind);
    size_t prefix = 0;
    for (; fabs(value) >= 1000 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    return with_suffix(number_format(value, prefix ? 1 : 4), prefixes[prefix]);
}

static const json_t *value_at(const json_t *object, const char *key)
{
    const char *dot = strchr(key, '.');
    return dot ? value_at(json_object_getn(object, key, (size_t)(dot - key)), dot + 1)
               : json_object_get(object, key);
}

double figure_value(const json_t *object, const char *key)
{
    const json_t *value = value_at(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

struct number_text figure_at(const json_t *object, const char *key, enum figure_kind kind)
{
    return figure_format(figure_value(object, key), kind);
}

bool column_has_values(const struct column *column, const json_t *rows)
{
    for (size_t i = 0; column->heading && i < json_array_size(rows); i++) {
        const json_t *value = value_at(json_array_get(rows, i), column->key);
        if ((json_is_string(value) && (!column->is_optional || json_string_length(value))) ||
            (json_is_number(value) && (!column->is_optional || json_number_value(value) != 0)))
            return true;
    }
    return false;
}

char *column_cell(const struct column *column, const json_t *row, GTimeZone *zone)
{
    if (column->kind == FIGURE_TEXT) {
        const char *text = json_text_at(row, column->key);
        return g_strdup(text ? text : (column->is_optional ? "" : NAME_NONE));
    }
    if (column->kind < FIGURE_DATE)
        return g_strdup(figure_at(row, column->key, column->kind).text);
    const json_t *value = json_object_get(row, column->key);
    if (column->kind == FIGURE_ID)
        return json_is_integer(value)
                   ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                   : g_strdup("");
    if (column->kind == FIGURE_UNITS)
        return g_strdup(json_is_integer(value) ? units_format(json_integer_value(value)).text : "");
    struct instant_text date = instant_format(json_seconds_at(row, column->key, TIME_NONE), zone);
    if (column->kind == FIGURE_INSTANT)
        return g_strdup(date.text);
    size_t length = column->kind == FIGURE_DATE ? strlen("2026-03-02") : strlen("2026-03-02 22:30");
    return g_strdelimit(g_strndup(date.text, length), "T", ' ');
}

const char *row_name(const json_t *row)
{
    const char *name = json_text_at(row, "name");
    return name ? name : NAME_NONE;
}

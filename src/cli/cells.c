#include "cli/cells.h"

#include <math.h>

#define NAME_CELL_CHARACTERS 20

static bool has_number(const json_t *object, const char *key)
{
    return json_is_number(json_object_get(object, key));
}

const char *text_field(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? text : "-";
}

struct number_text number_field(const json_t *object, const char *key, int max_decimals)
{
    if (!has_number(object, key))
        return (struct number_text){"-"};
    return number_format(json_number_at(object, key), max_decimals);
}

struct duration_text duration_field(const json_t *object, const char *key)
{
    if (!has_number(object, key))
        return (struct duration_text){"-"};
    return duration_format_brief(llround(json_number_at(object, key)));
}

struct size_text size_field(const json_t *object, const char *key)
{
    if (!has_number(object, key))
        return (struct size_text){"-"};
    return size_format((int64_t)ceil(json_number_at(object, key)));
}

struct instant_text instant_field(const json_t *object, const char *key, GTimeZone *zone)
{
    return instant_format(json_seconds_at(object, key, TIME_NONE), zone);
}

char *list_field(const json_t *object, const char *key, const char *separator)
{
    const json_t *list = json_object_get(object, key);
    GString *text = g_string_new(json_array_size(list) ? NULL : "-");
    for (size_t i = 0; i < json_array_size(list); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "",
                               json_string_value(json_array_get(list, i)));
    return g_string_free(text, FALSE);
}

void name_cell(struct table *table, const char *name)
{
    if (g_utf8_strlen(name, -1) <= NAME_CELL_CHARACTERS)
        table_text(table, name);
    else
        table_cell(table, "%.*s...",
                   (int)(g_utf8_offset_to_pointer(name, NAME_CELL_CHARACTERS - 3) - name), name);
}

GTimeZone *zone_field(const json_t *object)
{
    GTimeZone *zone = g_time_zone_new_identifier(json_text_at(object, "timezone"));
    return zone ? zone : g_time_zone_new_local();
}

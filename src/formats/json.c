#include "formats/json.h"

#include "formats/json_wire.h"

#include <math.h>

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_texts(const char *const *texts)
{
    json_t *array = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(array, json_text(*texts));
    return array;
}

json_t *json_text_array(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, json_text(texts->pdata[i]));
    return list;
}

json_t *json_seconds(int64_t seconds)
{
    return seconds <= TIME_NONE || seconds >= TIME_NEVER ? json_null() : json_integer(seconds);
}

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool json_flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

int64_t json_integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

int64_t json_seconds_at(const json_t *object, const char *key, int64_t if_absent)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_integer(value))
        return if_absent;
    return CLAMP(json_integer_value(value), TIME_NONE, TIME_NEVER);
}

bool json_has_more_values(const char *text, size_t length, size_t most)
{
    size_t count = 0;
    bool in_string = false;
    for (size_t i = 0; length > most && i < length && count <= most; i++) {
        if (text[i] == '"')
            in_string = !in_string;
        else if (in_string)
            i += text[i] == '\\';
        else
            count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    return count > most;
}

char *json_to_text(const json_t *value)
{
    GString *text = g_string_new(NULL);
    json_append(text, value);
    return g_string_free(text, FALSE);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

void json_put_count(json_t *object, const char *key, int64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

void json_put_figure(json_t *object, const char *key, double figure)
{
    json_object_set_new(object, key, json_figure(figure));
}

double json_figure_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

void json_sort_with_data(json_t *array, GCompareDataFunc compare, void *data)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(items, json_incref(json_array_get(array, i)));
    g_ptr_array_sort_with_data(items, compare, data);
    for (guint i = 0; i < items->len; i++)
        json_array_set_new(array, i, items->pdata[i]);
}

struct ordering {
    int (*compare)(const json_t *a, const json_t *b, const char *key);
    const char *key;
};

static int compare_items(const void *a, const void *b, void *data)
{
    const struct ordering *ordering = data;
    return ordering->compare(*(json_t *const *)a, *(json_t *const *)b, ordering->key);
}

void json_sort(json_t *array, int (*compare)(const json_t *a, const json_t *b, const char *key),
               const char *key)
{
    json_sort_with_data(array, compare_items, &(struct ordering){compare, key});
}

int json_compare_rising(const json_t *a, const json_t *b, const char *key)
{
    double first = json_number_at(a, key);
    double second = json_number_at(b, key);
    return (first > second) - (first < second);
}

int json_compare_falling(const json_t *a, const json_t *b, const char *key)
{
    return -json_compare_rising(a, b, key);
}

int json_compare_texts(const json_t *a, const json_t *b, const char *key)
{
    return g_strcmp0(json_text_at(a, key), json_text_at(b, key));
}

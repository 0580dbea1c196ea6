#include "formats/json.h"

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

static int append_bytes(const char *bytes, size_t size, void *text)
{
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

char *json_to_text(const json_t *value)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(value, append_bytes, text, JSON_COMPACT | JSON_ENCODE_ANY);
    return g_string_free(text, FALSE);
}

#include "formats/array_spec.h"

#include <string.h>

struct range {
    int64_t first;
    int64_t last;
    int64_t step;
};

static bool take_number(const char **cursor, int64_t *number)
{
    size_t length = strspn(*cursor, "0123456789");
    *number = g_ascii_strtoll(*cursor, NULL, 10);
    *cursor += length;
    return length > 0 && *number <= INT32_MAX;
}

static bool take(const char **cursor, char mark)
{
    bool found = **cursor == mark;
    *cursor += found;
    return found;
}

static bool take_range(const char **cursor, struct range *range)
{
    range->step = 1;
    if (!take_number(cursor, &range->first))
        return false;
    range->last = range->first;
    if (!take(cursor, '-'))
        return true;
    return take_number(cursor, &range->last) && range->last >= range->first &&
           (!take(cursor, ':') || (take_number(cursor, &range->step) && range->step > 0));
}

static bool malformed(const char *text, GError **error)
{
    return failure(error,
                   "`%.60s` is not an array; write 0-9, 1,3,7 or 1-99:2, and %%4 after it "
                   "to run four at a time",
                   text);
}

static bool read_ranges(const char *text, GArray *indices, int64_t *throttle, GError **error)
{
    const char *cursor = text;
    bool bracketed = take(&cursor, '[');
    do {
        struct range range;
        if (*cursor == ',' || (*cursor == '\0' && indices->len))
            continue;
        if (!take_range(&cursor, &range))
            return malformed(text, error);
        if (range.last > ARRAY_MAX_INDEX)
            return failure(error, "an array's indices end at %d", ARRAY_MAX_INDEX);
        if (indices->len + (range.last - range.first) / range.step >= ARRAY_MAX_TASKS)
            return failure(error, "an array has at most %d tasks; split it", ARRAY_MAX_TASKS);
        for (int64_t index = range.first; index <= range.last; index += range.step)
            g_array_append_vals(indices, &(int32_t){(int32_t)index}, 1);
    } while (take(&cursor, ','));

    bool closed = bracketed && take(&cursor, ']');
    if (take(&cursor, '%') && !take_number(&cursor, throttle))
        return malformed(text, error);
    if (bracketed && !closed && !take(&cursor, ']'))
        return malformed(text, error);
    return (*cursor == '\0' && indices->len > 0) || malformed(text, error);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

bool array_spec_parse(const char *text, struct array_spec *spec, GError **error)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int32_t));
    int64_t throttle = 0;
    if (!read_ranges(text, indices, &throttle, error))
        return false;
    g_array_sort(indices, compare_indices);

    size_t listed = 0;
    *spec = (struct array_spec){g_array_steal(indices, &listed), 1, (int32_t)throttle};
    for (size_t i = 1; i < listed; i++)
        if (spec->indices[i] != spec->indices[spec->count - 1])
            spec->indices[spec->count++] = spec->indices[i];
    return true;
}

struct array_task array_spec_task(const struct array_spec *spec, int64_t array_id, int32_t position)
{
    int32_t min = spec->indices[0];
    int32_t max = spec->indices[spec->count - 1];
    int32_t gap = spec->count > 1 ? spec->indices[1] - min : 1;
    bool even = (int64_t)gap * (spec->count - 1) == max - min;
    return (struct array_task){array_id, spec->indices[position], spec->count, min,
                               max,      even ? gap : 1};
}

int32_t array_spec_count(const char *text)
{
    struct array_spec spec;
    if (!text || !array_spec_parse(text, &spec, NULL))
        return 0;
    g_free(spec.indices);
    return spec.count;
}

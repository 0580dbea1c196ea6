#include "cli/slurm_compat/values.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void append_memory(GString *out, double size_mib, char unit)
{
    static const char units[] = "KMGTP";
    const char *at = size_mib == floor(size_mib) && unit != 'K' ? units + 1 : units;
    double size = at == units ? ceil(size_mib * 1024) : size_mib;
    for (; at[1] && (unit ? *at != unit : size >= 1024 && fmod(size, 512) == 0); at++)
        size /= 1024;
    if (size == 0)
        g_string_append_c(out, '0');
    else
        g_string_append_printf(out, "%.*f%c", size == floor(size) ? 0 : 2, size, *at);
}

static void append_clock(GString *out, int64_t duration_s, bool is_short)
{
    int hours = (int)(duration_s % DAY_S / HOUR_S);
    int minutes = (int)(duration_s % HOUR_S / MINUTE_S);
    int seconds = (int)(duration_s % MINUTE_S);
    if (duration_s >= DAY_S)
        g_string_append_printf(out, "%" PRId64 "-%02d:%02d:%02d", duration_s / DAY_S, hours,
                               minutes, seconds);
    else if (hours || !is_short)
        g_string_append_printf(out, "%0*d:%02d:%02d", is_short ? 1 : 2, hours, minutes, seconds);
    else
        g_string_append_printf(out, "%d:%02d", minutes, seconds);
}

static void append_cpu_time(GString *out, double time_s)
{
    int64_t time_ms = llround(time_s * 1000);
    if (time_ms == 0 || time_ms >= HOUR_S * 1000)
        append_clock(out, time_ms / 1000, false);
    else
        g_string_append_printf(out, "%02d:%02d.%03d", (int)(time_ms / 60000),
                               (int)(time_ms / 1000 % 60), (int)(time_ms % 1000));
}

static void append_instant(GString *out, int64_t time_s)
{
    const char *format = g_getenv("SLURM_TIME_FORMAT");
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(time_s);
    g_autofree char *text =
        time && format && strchr(format, '%') ? g_date_time_format(time, format) : NULL;
    if (time && !text)
        text = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    g_string_append(out, text ? text : "Unknown");
}

static void append_text(GString *out, const json_t *value)
{
    if (json_is_string(value))
        g_string_append(out, json_string_value(value));
    else if (!json_is_array(value))
        g_string_append_printf(out, "%.15g", json_number_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_string_append(out, i ? "," : "");
        append_text(out, json_array_get(value, i));
    }
}

void append_value(GString *out, enum value_kind kind, const json_t *value, char memory_unit)
{
    double number = json_number_value(value);
    /* A word such as `None` may stand in any field. */
    switch (json_is_string(value) ? AS_TEXT : kind) {
    case AS_TEXT:
    case AS_USERS_TEXT:
        append_text(out, value);
        break;
    case AS_YES_NO:
        g_string_append(out, json_is_true(value) ? "YES" : "NO");
        break;
    case AS_ROUNDED:
        g_string_append_printf(out, "%.0f", number);
        break;
    case AS_FRACTION:
        g_string_append_printf(out, "%f", number);
        break;
    case AS_INSTANT:
        append_instant(out, (int64_t)number);
        break;
    case AS_CLOCK:
    case AS_SHORT_CLOCK:
        append_clock(out, MAX((int64_t)number, 0), kind == AS_SHORT_CLOCK);
        break;
    case AS_CPU_TIME:
        append_cpu_time(out, number);
        break;
    case AS_MINUTES:
        g_string_append_printf(out, "%.0f", ceil(number / (double)MINUTE_S));
        break;
    case AS_MEMORY:
        append_memory(out, number, memory_unit);
        break;
    }
}

const json_t *value_at(const json_t *row, const char *path)
{
    const char *dot = strchr(path, '.');
    if (dot) {
        g_autofree char *key = g_strndup(path, (size_t)(dot - path));
        return value_at(json_object_get(row, key), dot + 1);
    }
    const json_t *value = json_object_get(row, path);
    bool is_empty = json_is_null(value) || (json_is_array(value) && !json_array_size(value));
    return is_empty ? NULL : value;
}

void row_put(json_t *row, const char *key, json_t *value)
{
    json_object_set_new_nocheck(row, key, value);
}

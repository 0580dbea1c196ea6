#include "base/calendar.h"

#include <string.h>

#define LAST_INSTANT_S INT64_C(253402214400) /* GLib's dates end with the year 9999 */
#define DATE_LENGTH 10

static bool read_unix_seconds(const char *text, int64_t *time_s)
{
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (digits == 0 || *rest)
        return false;
    *time_s = g_ascii_strtoll(text, NULL, 10);
    return true;
}

/* GLib reads ISO 8601 only with a time that has its seconds. */
static char *with_seconds(const char *text)
{
    const size_t minutes_end = strlen("2026-03-02T22:30");
    size_t length = strlen(text);
    if (length == DATE_LENGTH)
        return g_strconcat(text, "T00:00:00", NULL);
    if (length >= minutes_end && text[minutes_end] != ':')
        return g_strdup_printf("%.*s:00%s", (int)minutes_end, text, text + minutes_end);
    return g_strdup(text);
}

bool instant_parse(const char *text, GTimeZone *zone, int64_t *time_s, GError **error)
{
    if (read_unix_seconds(text, time_s)) {
        if (*time_s > LAST_INSTANT_S)
            return failure(error, "`%s` is past the year 9999; give seconds, not milliseconds",
                           text);
        return true;
    }
    g_autofree char *whole = with_seconds(text);
    bool looks_right = strlen(text) >= DATE_LENGTH && text[4] == '-' && text[7] == '-';
    g_autoptr(GDateTime) date = looks_right ? g_date_time_new_from_iso8601(whole, zone) : NULL;
    if (!date)
        return failure(error, "`%s` is not a date; write 2026-03-02T22:30:00 or Unix seconds",
                       text);
    *time_s = g_date_time_to_unix(date);
    return true;
}

bool time_of_day_parse(const char *text, int32_t *clock_s, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 4);
    guint count = g_strv_length(fields);
    bool valid = count == 2 || count == 3;
    guint64 total_s = 0;
    for (guint i = 0; valid && i < 3; i++) {
        guint64 value = 0;
        valid = i == count || g_ascii_string_to_unsigned(fields[i], 10, 0, 59, &value, NULL);
        total_s = total_s * 60 + value;
    }
    if (!valid || total_s > DAY_S)
        return failure(error, "`%s` is not a time of day; write HH:MM, from 00:00 to 24:00", text);
    *clock_s = (int32_t)total_s;
    return true;
}

static int64_t to_local_s(int64_t time_s, GTimeZone *zone)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s);
    return time_s + g_time_zone_get_offset(zone, interval);
}

struct instant_text instant_format(int64_t time_s, GTimeZone *zone)
{
    struct instant_text out = {"-"};
    if (time_s <= TIME_NONE || time_s >= TIME_NEVER)
        return out;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(to_local_s(time_s, zone));
    if (date) {
        g_autofree char *text = g_date_time_format(date, "%Y-%m-%dT%H:%M:%S");
        g_strlcpy(out.text, text, sizeof out.text);
    }
    return out;
}

int64_t calendar_day(int64_t time_s, GTimeZone *zone)
{
    int64_t local_s = to_local_s(time_s, zone);
    return local_s / DAY_S - (local_s % DAY_S < 0);
}

int64_t calendar_steady_until_s(int64_t time_s, int64_t before_s, GTimeZone *zone)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s);
    if (g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, before_s) == interval)
        return before_s;
    while (before_s - time_s > DAY_S) {
        int64_t middle_s = time_s + (before_s - time_s) / 2;
        bool is_steady =
            g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, middle_s) == interval;
        *(is_steady ? &time_s : &before_s) = middle_s;
    }
    return time_s;
}

int calendar_weekday(int64_t day)
{
    const int thursday = 3; /* 1970-01-01 */
    return (int)((day % 7 + 7 + thursday) % 7);
}

int64_t calendar_instant(int64_t day, int32_t clock_s, GTimeZone *zone)
{
    gint64 local_s = day * DAY_S + clock_s;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &local_s);
    return local_s - g_time_zone_get_offset(zone, interval);
}

bool weekday_add(const char *name, uint8_t *weekdays)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    size_t length = strlen(name);
    for (size_t day = 0; day < G_N_ELEMENTS(days); day++) {
        if (length >= 3 && g_ascii_strncasecmp(name, days[day], length) == 0) {
            *weekdays |= 1U << day;
            return true;
        }
    }
    return false;
}

#include "formats/cron_times.h"

#include "base/calendar.h"
#include "base/text.h"

#include <string.h>

/* A day of the year falls on every weekday within so many, even 29 February. */
#define CYCLE_DAYS (INT64_C(40) * 366)
#define JULIAN_DAY_OF_1970 719163
#define NAME_LENGTH 3

static const struct field_rule {
    const char *noun;
    int64_t least;
    int64_t most;
    const char *names; /* from `least` on */
} rules[CRON_FIELDS] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static const char *const shorthands[][2] = {
    {"@yearly", "0 0 1 1 *"},   {"@annually", "0 0 1 1 *"},   {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},   {"@daily", "0 0 * * *"},      {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},   {"@elevenses", "0 11 * * *"}, {"@fika", "0 15 * * *"},
    {"@teatime", "0 16 * * *"},
};

static bool read_value(const struct field_rule *rule, const char *text, int64_t *value)
{
    for (size_t at = 0; strlen(text) == NAME_LENGTH && rule->names[at]; at += NAME_LENGTH) {
        *value = rule->least + (int64_t)(at / NAME_LENGTH);
        if (g_ascii_strncasecmp(text, rule->names + at, NAME_LENGTH) == 0)
            return true;
    }
    return g_ascii_isdigit(*text) && text_to_integer(text, rule->least, rule->most, value, NULL);
}

/* A star, a value or a range, and then perhaps a slash and a step. */
static bool add_item(const struct field_rule *rule, const char *item, uint64_t *values)
{
    g_auto(GStrv) parts = g_strsplit(item, "/", 2);
    g_auto(GStrv) ends = g_strsplit(parts[0] ? parts[0] : "", "-", 2);
    int64_t first = rule->least;
    int64_t last = rule->most;
    int64_t step = 1;
    if (!parts[0] || !ends[0] ||
        (parts[1] && !text_to_integer(parts[1], 1, rule->most + 1, &step, NULL)))
        return false;
    if (strcmp(parts[0], "*") != 0 &&
        (!read_value(rule, ends[0], &first) ||
         ((ends[1] || !parts[1]) && !read_value(rule, ends[ends[1] != NULL], &last))))
        return false;
    /* As in `fri-sun`. */
    if (rule == &rules[CRON_WEEKDAY] && last == 0 && first > 0)
        last = rule->most;
    g_assert(first >= 0);
    for (int64_t value = first; value <= last; value += step)
        *values |= UINT64_C(1) << (rule == &rules[CRON_WEEKDAY] ? value % 7 : value);
    return first <= last;
}

static bool read_field(const struct field_rule *rule, const char *text, uint64_t *values,
                       GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        if (!add_item(rule, *item, values))
            return failure(
                error, "`%.40s` is not a %s; write *, or numbers from %d to %d as in 1,3-5 or */2",
                text, rule->noun, (int)rule->least, (int)rule->most);
    return true;
}

static bool has(const struct cron_times *times, enum cron_field field, int value)
{
    return (times->values[field] >> value) & 1U;
}

static bool has_day(const struct cron_times *times, int64_t day)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(day + JULIAN_DAY_OF_1970));
    bool by_day = has(times, CRON_DAY, g_date_get_day(&date));
    bool by_weekday = has(times, CRON_WEEKDAY, (calendar_weekday(day) + 1) % 7);
    return has(times, CRON_MONTH, g_date_get_month(&date)) &&
           (times->needs_either_day ? by_day || by_weekday : by_day && by_weekday);
}

int64_t cron_times_next_s(const struct cron_times *times, int64_t after_s, GTimeZone *zone)
{
    int64_t today = calendar_day(after_s, zone);
    for (int64_t day = today; day <= today + CYCLE_DAYS; day++) {
        for (int minute = 0, end = has_day(times, day) ? 24 * 60 : 0; minute < end; minute++) {
            if (!has(times, CRON_HOUR, minute / 60) || !has(times, CRON_MINUTE, minute % 60))
                continue;
            int64_t time_s = calendar_instant(day, minute * 60, zone);
            if (time_s > after_s)
                return time_s;
        }
    }
    return TIME_NEVER;
}

bool cron_times_parse(const char *text, struct cron_times *times, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        text = g_ascii_strcasecmp(text, shorthands[i][0]) == 0 ? shorthands[i][1] : text;
    if (*text == '@')
        return failure(
            error, "`%.40s` is not supported; write @hourly, @daily, @weekly, @monthly or @yearly",
            text);
    *times = (struct cron_times){.needs_either_day = true};
    const char *cursor = text;
    for (enum cron_field field = 0; field < CRON_FIELDS; field++) {
        g_autofree char *word = g_strndup(cursor, strcspn(cursor, " \t"));
        cursor += strlen(word);
        cursor += strspn(cursor, " \t");
        if (!*word || (field == CRON_WEEKDAY && *cursor))
            return failure(
                error,
                "write five times: the minute, the hour, the day, the month and the weekday");
        if (!read_field(&rules[field], word, &times->values[field], error))
            return false;
        if ((field == CRON_DAY || field == CRON_WEEKDAY) && *word == '*')
            times->needs_either_day = false;
    }
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    return cron_times_next_s(times, 0, zone) < TIME_NEVER ||
           failure(error, "none of those months has such a day");
}

#include "formats/pbs_values.h"

#include "base/calendar.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"
/* The longest wait for a 29th of February. */
#define DAYS_AHEAD_MAX (8 * INT64_C(366))

struct pbs_id pbs_id_format(int64_t job_id, int64_t array_id, int64_t task)
{
    struct pbs_id id;
    if (!array_id)
        g_snprintf(id.text, sizeof id.text, "%" PRId64 "." PBS_SERVER, job_id);
    else if (task < 0)
        g_snprintf(id.text, sizeof id.text, "%" PRId64 "[]." PBS_SERVER, array_id);
    else
        g_snprintf(id.text, sizeof id.text, "%" PRId64 "[%" PRId64 "]." PBS_SERVER, array_id, task);
    return id;
}

char *pbs_id_parse(const char *text, bool of_any_server)
{
    int number = (int)strspn(text, DIGITS);
    const char *tasks = text + number + (text[number] == '[' || text[number] == '_');
    int length = tasks == text + number
                     ? 0
                     : (int)strspn(tasks, text[number] == '[' ? DIGITS "-,:" : DIGITS);
    const char *server = tasks + length;
    if (!number || (text[number] == '[' && *server++ != ']') || (text[number] == '_' && !length))
        return NULL;
    if (*server && !(of_any_server && strchr(".@", *server)) &&
        !text_list_has("." PBS_SERVER ",@" PBS_SERVER ",." PBS_SERVER "@" PBS_SERVER, server))
        return NULL;
    if (!length)
        return g_strndup(text, (gsize)number);
    bool is_one = (int)strspn(tasks, DIGITS) == length;
    return g_strdup_printf("%.*s_%s%.*s%s", number, text, is_one ? "" : "[", length, tasks,
                           is_one ? "" : "]");
}

/* Whether the day's date, as `20260302`, ends in these digits. */
static bool day_ends_in(int64_t day, const char *digits)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(day * DAY_S);
    g_autofree char *text = g_date_time_format(date, "%Y%m%d");
    return g_str_has_suffix(text, digits);
}

static bool read_open_date(const char *date, const char *clock, int64_t now_s, GTimeZone *zone,
                           int64_t *time_s)
{
    int32_t clock_s = 0;
    if (!time_of_day_parse(clock, &clock_s, NULL))
        return false;
    int64_t today = calendar_day(now_s, zone);
    for (int64_t day = today; day < today + DAYS_AHEAD_MAX; day++)
        if (day_ends_in(day, date) && (*time_s = calendar_instant(day, clock_s, zone)) >= now_s)
            return true;
    return false;
}

static bool read_date(const char *text, int64_t now_s, GTimeZone *zone, int64_t *time_s)
{
    if (!g_regex_match_simple("^(\\d\\d){2,6}(\\.\\d\\d)?$", text,
                              G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return false;
    size_t length = strspn(text, DIGITS) - strlen("hhmm");
    g_autofree char *date = g_strndup(text, length);
    const char *hour = text + length;
    g_autofree char *clock =
        g_strdup_printf("%.2s:%.2s:%s", hour, hour + 2, hour[4] ? hour + 5 : "00");
    if (length <= strlen("MMDD"))
        return read_open_date(date, clock, now_s, zone, time_s);
    const char *month = date + length - strlen("MMDD");
    g_autofree char *whole =
        g_strdup_printf("%s%.*s-%.2s-%sT%s", length == strlen("YYMMDD") ? "20" : "",
                        (int)(month - date), date, month, month + 2, clock);
    return instant_parse(whole, zone, time_s, NULL);
}

bool pbs_date_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *time_s,
                    GError **error)
{
    if (!read_date(text, now_s, zone, time_s))
        return failure(error, "`%.40s` is not a time; write [[[[CC]YY]MM]DD]hhmm[.SS], as in 2230",
                       text);
    *time_s = MAX(*time_s, now_s);
    return true;
}

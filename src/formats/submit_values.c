#include "formats/submit_values.h"

#include "base/calendar.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>

#define DEFAULT_WARNING_S 60

bool time_limit_parse(const char *text, int64_t *limit_s, GError **error)
{
    if (strcmp(text, "-1") == 0) {
        *limit_s = TIME_NEVER;
        return true;
    }
    bool slurm_form = text[strspn(text, "0123456789:-.")] == '\0';
    g_autofree char *whole = g_strconcat(text, g_str_has_suffix(text, "-") ? "0" : "", NULL);
    if ((slurm_form && strchr(text, '.')) || !duration_parse(whole, MINUTE_S, limit_s, NULL))
        return failure(error,
                       "`%s` is not a time limit; write minutes, M:S, H:M:S, D-H, D-H:M:S, "
                       "or a length such as 90s or 2h",
                       text);
    if (*limit_s == 0)
        *limit_s = TIME_NEVER;
    else if (slurm_form)
        *limit_s = (*limit_s + MINUTE_S - 1) / MINUTE_S * MINUTE_S;
    return true;
}

/* What follows `now`: nothing, or a sign and `90`, `5minutes` or `1h30m`. */
static bool read_offset(const char *text, int64_t *offset_s)
{
    static const char *const words[] = {"second", "minute", "hour", "day", "week"};
    *offset_s = 0;
    if (*text != '+' && *text != '-')
        return *text == '\0';
    g_autofree char *length = g_strdup(text + 1);
    char *unit = length + strspn(length, "0123456789");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_has_prefix(unit, words[i]) &&
            (!unit[strlen(words[i])] || strcmp(unit + strlen(words[i]), "s") == 0))
            unit[1] = '\0';
    if (!duration_parse(length, 1, offset_s, NULL) || *offset_s == TIME_NEVER)
        return false;
    *offset_s *= *text == '-' ? -1 : 1;
    return true;
}

static bool read_clock(const char *text, int32_t *clock_s)
{
    static const struct {
        const char *name;
        int32_t hour;
    } names[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strcmp(text, names[i].name) == 0) {
            *clock_s = (int32_t)(names[i].hour * HOUR_S);
            return true;
        }
    }
    bool afternoon = g_str_has_suffix(text, "pm");
    if (!afternoon && !g_str_has_suffix(text, "am"))
        return time_of_day_parse(text, clock_s, NULL);
    g_autofree char *face = g_strchomp(g_strndup(text, strlen(text) - 2));
    if (!time_of_day_parse(face, clock_s, NULL) || *clock_s >= 13 * HOUR_S)
        return false;
    *clock_s = (int32_t)(*clock_s % (12 * HOUR_S) + (afternoon ? 12 * HOUR_S : 0));
    return true;
}

/* MM/DD/YY, MM.DD.YY and MMDDYY, each with or without `-HH:MM`, are put in ISO order first. */
static bool read_date(const char *text, GTimeZone *zone, int64_t *time_s)
{
    g_autoptr(GRegex) american =
        g_regex_new("^(\\d\\d)[/.]?(\\d\\d)[/.]?(\\d\\d)(?:-(\\d\\d:.*))?$", G_REGEX_RAW, 0, NULL);
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_autofree char *iso = g_regex_replace(american, upper, -1, 0, "20\\3-\\1-\\2 \\4", 0, NULL);
    /* A short number is a mistake, not an instant in 1970. */
    bool short_number = strlen(iso) < 9;
    return !short_number && instant_parse(g_strchomp(iso), zone, time_s, NULL);
}

static bool read_moment(const char *text, int64_t now_s, GTimeZone *zone, bool looks_ahead,
                        int64_t *begin_s)
{
    int64_t today = calendar_day(now_s, zone);
    int32_t clock_s = 0;
    int64_t offset_s = 0;
    if (g_str_has_prefix(text, "now") && read_offset(text + 3, &offset_s)) {
        *begin_s = now_s + offset_s;
    } else if (text_list_has("today,tomorrow", text)) {
        *begin_s = calendar_instant(today + (strcmp(text, "tomorrow") == 0), 0, zone);
    } else if (read_clock(text, &clock_s)) {
        *begin_s = calendar_instant(today, clock_s, zone);
        if (looks_ahead && *begin_s < now_s)
            *begin_s = calendar_instant(today + 1, clock_s, zone);
    } else {
        return read_date(text, zone, begin_s);
    }
    return true;
}

bool begin_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *begin_s, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!read_moment(lower, now_s, zone, true, begin_s))
        return failure(error,
                       "`%s` is not a time; write now+2hours, 16:00, 4:30PM, tomorrow or "
                       "2031-03-04T05:06",
                       text);
    *begin_s = MAX(*begin_s, now_s);
    return true;
}

bool moment_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *time_s)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return read_moment(lower, now_s, zone, false, time_s);
}

/* By number. The C library has these only from version 2.32. */
#define NAMED(name) [SIG##name] = #name
static const char *const signal_names[NSIG] = {
    NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),  NAMED(TRAP),   NAMED(ABRT), NAMED(BUS),
    NAMED(FPE),  NAMED(KILL),   NAMED(USR1), NAMED(SEGV), NAMED(USR2),   NAMED(PIPE), NAMED(ALRM),
    NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT), NAMED(STOP),   NAMED(TSTP), NAMED(TTIN),
    NAMED(TTOU), NAMED(URG),    NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),
    NAMED(POLL), NAMED(PWR),    NAMED(SYS),
};

bool signal_parse(const char *text, int32_t *signal, GError **error)
{
    const char *name = g_ascii_strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    int64_t number = 0;
    text_to_integer(text, 1, NSIG - 1, &number, NULL);
    for (int i = 1; i < NSIG && !number; i++)
        if (signal_names[i] && g_ascii_strcasecmp(name, signal_names[i]) == 0)
            number = i;
    *signal = (int32_t)number;
    return number > 0 ||
           failure(error, "`%s` is not a signal; write a name such as USR1, or a number", text);
}

bool limit_warning_parse(const char *text, struct limit_warning *warning, GError **error)
{
    *warning = (struct limit_warning){.before_s = DEFAULT_WARNING_S};
    warning->shell_only = g_ascii_strncasecmp(text, "B:", 2) == 0;
    g_auto(GStrv) parts = g_strsplit(text + (warning->shell_only ? 2 : 0), "@", 2);
    if (!signal_parse(parts[0] ? parts[0] : "", &warning->signal, error))
        return false;
    if (parts[1] &&
        (!duration_parse(parts[1], 1, &warning->before_s, NULL) || warning->before_s == TIME_NEVER))
        return failure(error, "`%s` is not a number of seconds; write B:USR1@60", parts[1]);
    return true;
}

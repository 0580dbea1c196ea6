#include "base/duration.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct unit {
    char letter;
    int64_t length_s;
} units[] = {{'w', 7 * DAY_S}, {'d', DAY_S}, {'h', HOUR_S}, {'m', MINUTE_S}, {'s', 1}};

/* Reads digits, and with `fraction` a decimal part too. Signs and exponents are not numbers here.
 */
static bool take_number(const char **cursor, bool fraction, double *number)
{
    char digits[32];
    size_t length = strspn(*cursor, "0123456789");
    if (length && fraction && (*cursor)[length] == '.')
        length += 1 + strspn(*cursor + length + 1, "0123456789");
    if (length == 0 || length >= sizeof digits)
        return false;
    g_strlcpy(digits, *cursor, length + 1);
    *number = g_ascii_strtod(digits, NULL);
    *cursor += length;
    return true;
}

static bool read_with_units(const char *text, double *total_s)
{
    const struct unit *unit = units;
    const struct unit *end = units + G_N_ELEMENTS(units);
    do {
        double count = 0;
        if (!take_number(&text, true, &count))
            return false;
        while (unit < end && unit->letter != g_ascii_tolower(*text))
            unit++;
        if (unit == end)
            return false;
        *total_s += count * (double)(unit++)->length_s;
    } while (*++text);
    return true;
}

static bool read_slurm_form(const char *text, double *total_s)
{
    bool has_days = strchr(text, '-') != NULL;
    double days = 0;
    double fields[3] = {0};
    int count = 0;
    if (has_days && !(take_number(&text, false, &days) && *text++ == '-'))
        return false;
    do {
        if (count == 3 || !take_number(&text, false, &fields[count++]))
            return false;
    } while (*text++ == ':');
    if (text[-1] != '\0')
        return false;
    if (!has_days && count == 2)
        *total_s = fields[0] * MINUTE_S + fields[1];
    else
        *total_s = days * DAY_S + fields[0] * HOUR_S + fields[1] * MINUTE_S + fields[2];
    return true;
}

bool duration_parse(const char *text, int64_t bare_unit_s, int64_t *duration_s, GError **error)
{
    if (g_ascii_strcasecmp(text, "unlimited") == 0 || g_ascii_strcasecmp(text, "infinite") == 0) {
        *duration_s = TIME_NEVER;
        return true;
    }
    double total_s = 0;
    const char *rest = text;
    if (take_number(&rest, true, &total_s) && *rest == '\0') {
        if (bare_unit_s == 0 && total_s > 0)
            return failure(error, "the duration `%s` needs a unit, as in %ss, %sm or %sh", text,
                           text, text, text);
        total_s *= (double)bare_unit_s;
    } else {
        total_s = 0;
        if (!(strpbrk(text, ":-") ? read_slurm_form : read_with_units)(text, &total_s))
            return failure(error, "`%s` is not a duration; write 90s, 30m, 24h, 14d or D-H:M:S",
                           text);
    }
    if (total_s > (double)DURATION_MAX_S)
        return failure(error, "the duration `%s` is over 1,000 years", text);
    /* Less than a second must not become 0, which often means "none". */
    *duration_s = total_s > 0 ? MAX(1, llround(total_s)) : 0;
    return true;
}

static struct duration_text format_units(int64_t duration_s, int most_units)
{
    struct duration_text out = {"0s"};
    if (duration_s >= TIME_NEVER)
        return (struct duration_text){"unlimited"};
    int length = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(units) && most_units > 0; i++) {
        int64_t count = duration_s / units[i].length_s;
        duration_s %= units[i].length_s;
        if (count > 0)
            length += g_snprintf(out.text + length, sizeof out.text - length, "%" PRId64 "%c",
                                 count, units[i].letter);
        most_units -= length > 0;
    }
    return out;
}

struct duration_text duration_format(int64_t duration_s)
{
    return format_units(duration_s, G_N_ELEMENTS(units));
}

struct duration_text duration_format_brief(int64_t duration_s)
{
    return format_units(duration_s, 2);
}

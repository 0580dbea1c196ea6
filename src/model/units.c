#include "model/units.h"

#include "base/duration.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DECIMAL_PLACES 6

bool units_parse(const char *text, micro_units *amount, GError **error)
{
    size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, "0123456789");
    if (*text == '-' && (g_ascii_isdigit(text[1]) || text[1] == '.'))
        return failure(error, "the amount `%s` is negative", text);
    if (whole + places == 0 || fraction[places] != '\0')
        return failure(error, "`%s` is not an amount; write digits, as in 1200 or 0.25", text);
    while (places > 0 && fraction[places - 1] == '0')
        places--;
    if (places > DECIMAL_PLACES)
        return failure(error, "the amount `%s` has more than six decimal places", text);

    micro_units sum = 0;
    for (size_t i = 0; i < whole + DECIMAL_PLACES; i++) {
        int digit = 0;
        if (i < whole + places)
            digit = (i < whole ? text[i] : fraction[i - whole]) - '0';
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return failure(error, "the amount `%s` is too large; the most is %s", text,
                           units_format(MICRO_UNITS_MAX).text);
    }
    *amount = sum;
    return true;
}

struct units_text units_format(micro_units amount)
{
    struct units_text out;
    uint64_t size = amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
    int length = g_snprintf(out.text, sizeof out.text, "%s%" PRIu64 ".%06" PRIu64,
                            amount < 0 ? "-" : "", size / MICRO_PER_UNIT, size % MICRO_PER_UNIT);
    while (out.text[length - 1] == '0')
        length--;
    out.text[length - (out.text[length - 1] == '.')] = '\0';
    return out;
}

bool units_for_time(double units_per_hour, int64_t duration_s, micro_units *amount)
{
    /* Whole hours at a whole rate are multiplied as integers: a double alone would lose the last
     * places of a large charge. */
    double micro_per_hour = units_per_hour * (double)MICRO_PER_UNIT;
    int64_t hours = duration_s / HOUR_S;
    if (!(micro_per_hour >= 0 && micro_per_hour < (double)MICRO_UNITS_MAX))
        return false;
    double whole_rate = floor(micro_per_hour);
    double rest = (micro_per_hour - whole_rate) * (double)hours +
                  micro_per_hour * (double)(duration_s % HOUR_S) / (double)HOUR_S;
    return !__builtin_mul_overflow((int64_t)whole_rate, hours, amount) &&
           !__builtin_add_overflow(*amount, llround(rest), amount);
}

micro_units cost_of_time(double billing, double charge_factor, int64_t duration_s)
{
    micro_units cost = 0;
    if (duration_s < TIME_NEVER && !units_for_time(billing * charge_factor, duration_s, &cost))
        return MICRO_UNITS_MAX;
    return cost;
}

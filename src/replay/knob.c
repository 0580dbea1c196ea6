#include "replay/knob.h"

#include "base/duration.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define RANGE_STEPS 16
#define WIDE_RATIO 20
/* A wide range from 0 goes on from this part of its top. */
#define LEAST_PART 1e-3

enum unit {
    UNIT_WHOLE,
    UNIT_DECIMAL,
    UNIT_PERCENT,
    UNIT_SECONDS,
};

struct range {
    double low;
    double high;
    enum unit unit; /* the later of its ends' */
};

static bool read_end(const char *text, double *value, enum unit *unit)
{
    bool is_percentage = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strndup(text, strlen(text) - is_percentage);
    int64_t duration_s = 0;
    enum unit own = UNIT_SECONDS;
    if (text_to_number(digits, value, NULL))
        own = strchr(digits, '.') || *value != floor(*value) ? UNIT_DECIMAL : UNIT_WHOLE;
    else if (duration_parse(text, 0, &duration_s, NULL) && duration_s < TIME_NEVER)
        *value = (double)duration_s;
    else
        return false;
    own = is_percentage ? UNIT_PERCENT : own;
    *unit = MAX(*unit, own);
    return fabs(*value) < 1e15;
}

static double value_at(const struct range *range, int step)
{
    double part = (double)step / RANGE_STEPS;
    if (range->low > 0 && range->high >= WIDE_RATIO * range->low)
        return range->low * pow(range->high / range->low, part);
    if (range->low == 0 && range->high * LEAST_PART >= 1)
        return range->high * pow(LEAST_PART, (RANGE_STEPS - step) / (RANGE_STEPS - 1.0));
    return range->low + part * (range->high - range->low);
}

/* To two digits, or more if the range is narrow. */
static double rounded(const struct range *range, double value)
{
    static const int64_t clock_units_s[] = {DAY_S, HOUR_S, MINUTE_S};
    double scale = fmin(fabs(value), range->high - range->low);
    double grain = scale > 0 ? pow(10, floor(log10(scale)) - 1) : 1;
    if (range->unit == UNIT_WHOLE || range->unit == UNIT_SECONDS)
        grain = fmax(1, grain);
    for (size_t i = G_N_ELEMENTS(clock_units_s); range->unit == UNIT_SECONDS && i-- > 0;)
        if (scale >= 3 * (double)clock_units_s[i])
            grain = (double)clock_units_s[i];
    return CLAMP(grain * round(value / grain), range->low, range->high);
}

static void add_value(GPtrArray *values, double value, enum unit unit)
{
    char *text = unit == UNIT_SECONDS
                     ? g_strdup(duration_format(llround(value)).text)
                     : g_strdup_printf("%.15g%s", value + 0.0, unit == UNIT_PERCENT ? "%" : "");
    if (values->len && strcmp(text, values->pdata[values->len - 1]) == 0)
        g_free(text);
    else
        g_ptr_array_add(values, text);
}

static bool add_range(GPtrArray *values, const char *text, const char *dots)
{
    g_autofree char *low = g_strndup(text, (size_t)(dots - text));
    struct range range = {0};
    if (!read_end(low, &range.low, &range.unit) || !read_end(dots + 2, &range.high, &range.unit) ||
        range.low >= range.high)
        return false;
    add_value(values, range.low, range.unit);
    for (int step = 1; step < RANGE_STEPS; step++)
        add_value(values, rounded(&range, value_at(&range, step)), range.unit);
    add_value(values, range.high, range.unit);
    return true;
}

/* A comma inside brackets belongs to a list or a map that is one value. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++)
        depth += (strchr("[{", text[length]) != NULL) - (strchr("]}", text[length]) != NULL);
    return length;
}

static bool add_items(GPtrArray *values, const char *list)
{
    for (const char *rest = list;; rest++) {
        size_t length = item_length(rest);
        g_autofree char *item = g_strstrip(g_strndup(rest, length));
        const char *dots = strstr(item, "..");
        if (!*item || (dots && !add_range(values, item, dots)))
            return false;
        if (!dots)
            g_ptr_array_add(values, g_steal_pointer(&item));
        rest += length;
        if (!*rest)
            return true;
    }
}

struct knob *knob_parse(const char *text, GError **error)
{
    const char *equals = strchr(text, '=');
    g_autoptr(Knob) knob = g_new0(struct knob, 1);
    knob->values = g_ptr_array_new_with_free_func(g_free);
    if (!equals || equals == text || !add_items(knob->values, equals + 1)) {
        (void)usage_failure(error,
                            "--vary %s: write KEY=A,B,C or KEY=LOW..HIGH, as in "
                            "fairshare.half_life=1d..30d",
                            text);
        return NULL;
    }
    knob->key = g_strndup(text, (size_t)(equals - text));
    return g_steal_pointer(&knob);
}

void knob_free(struct knob *knob)
{
    if (!knob)
        return;
    g_free(knob->key);
    g_ptr_array_unref(knob->values);
    g_free(knob);
}

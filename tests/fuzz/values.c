/* Durations, and the other values that have a grammar: what is read must survive being written. */
#include "base/calendar.h"
#include "base/size.h"
#include "base/text.h"
#include "formats/array_spec.h"
#include "formats/dependency.h"
#include "formats/submit_values.h"
#include "fuzz/support/input.h"
#include "model/units.h"

#define NOW_S 1800000000

static void try_amounts(const char *text)
{
    int64_t value = 0;
    int64_t again = 0;
    if (duration_parse(text, MINUTE_S, &value, NULL)) {
        g_assert(value == TIME_NEVER || (value >= 0 && value <= DURATION_MAX_S));
        g_assert(duration_parse(duration_format(value).text, 0, &again, NULL) && again == value);
    }
    if (units_parse(text, &value, NULL))
        g_assert(units_parse(units_format(value).text, &again, NULL) && again == value);
    if (size_parse(text, &value, NULL))
        g_assert(value >= 0 && value <= SIZE_MAX_MIB);
    if (time_limit_parse(text, &value, NULL))
        g_assert(value > 0);
}

static void try_dates(const char *text)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("EST5EDT,M3.2.0,M11.1.0");
    int64_t time_s = 0;
    int32_t clock_s = 0;
    if (instant_parse(text, zone, &time_s, NULL))
        instant_format(time_s, zone);
    if (begin_parse(text, NOW_S, zone, &time_s, NULL))
        g_assert(time_s >= NOW_S);
    if (time_of_day_parse(text, &clock_s, NULL))
        g_assert(clock_s >= 0 && clock_s <= DAY_S);
}

static void try_options(const char *text)
{
    struct array_spec array = {0};
    if (array_spec_parse(text, &array, NULL))
        g_assert(array.count >= 1 && array.count <= ARRAY_MAX_TASKS);
    g_free(array.indices);
    dependency_list_free(dependency_parse(text, NULL));
    limit_warning_parse(text, &(struct limit_warning){0}, NULL);
}

static void try_showing(const char *text)
{
    g_autofree char *shown = text_printable(text);
    g_assert(g_utf8_validate(shown, -1, NULL));
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    try_amounts(text);
    try_dates(text);
    try_options(text);
    try_showing(text);
    return 0;
}

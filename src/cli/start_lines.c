#include "cli/start_lines.h"

#include "cli/cells.h"
#include "cli/output.h"

/* `14:10`, or on another day `2026-03-03 14:10`. */
static struct instant_text brief_time(int64_t time_s, int64_t now_s, GTimeZone *zone)
{
    struct instant_text full = instant_format(time_s, zone);
    struct instant_text brief;
    const char *clock = full.text + sizeof "2026-03-03";
    if (calendar_day(time_s, zone) == calendar_day(now_s, zone))
        g_snprintf(brief.text, sizeof brief.text, "%.5s", clock);
    else
        g_snprintf(brief.text, sizeof brief.text, "%.10s %.5s", full.text, clock);
    return brief;
}

static void print_range(const char *indent, const json_t *reply, GTimeZone *zone)
{
    const json_t *range = json_object_get(reply, "start_range");
    if (!json_is_array(range))
        return;
    int64_t now_s = json_integer_at(reply, "now");
    struct instant_text earliest =
        brief_time(json_integer_value(json_array_get(range, 0)), now_s, zone);
    struct instant_text latest =
        brief_time(json_integer_value(json_array_get(range, 1)) + MINUTE_S - 1, now_s, zone);
    if (json_flag_at(reply, "range_is_learnt"))
        print_line(
            "%sGoing by past estimates: most likely %s, four times in five between %s and %s.",
            indent, brief_time(json_integer_at(reply, "likely_start"), now_s, zone).text,
            earliest.text, latest.text);
    else
        print_line("%sWith too few past estimates to go by, expect it between %s and %s.", indent,
                   earliest.text, latest.text);
}

void print_start_estimate(const char *indent, const json_t *reply)
{
    g_autoptr(GTimeZone) zone = zone_field(reply);
    int64_t start_s = json_seconds_at(reply, "estimated_start", TIME_NONE);
    if (start_s == TIME_NONE) {
        print_line("%sThere is no estimate of its start.", indent);
        return;
    }
    print_line("%sEstimated start: %s (in %s), if nothing new arrives.", indent,
               instant_format(start_s, zone).text,
               duration_format_brief(MAX(0, start_s - json_integer_at(reply, "now"))).text);
    print_range(indent, reply, zone);
}

void print_advice(const char *indent, const json_t *reply)
{
    const json_t *advice = json_object_get(reply, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++)
        print_line("%sAdvice: %s", indent, json_string_value(json_array_get(advice, i)));
}

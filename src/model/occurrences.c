#include "model/occurrences.h"

#include "base/calendar.h"

/* Days that touch join into one occurrence; with a day off in the week it is under this long. */
#define LONGEST_OCCURRENCE_DAYS 8
/* A question further ahead than this starts the cache afresh rather than fill the gap. */
#define LONGEST_GAP_DAYS 60

static struct span span_on(const struct occurrences *occurrences, int64_t day)
{
    const struct reservation *rule = occurrences->reservation;
    int64_t end_day = day + (rule->until_clock_s <= rule->from_clock_s);
    return (struct span){calendar_instant(day, rule->from_clock_s, occurrences->zone),
                         calendar_instant(end_day, rule->until_clock_s, occurrences->zone)};
}

static bool never_pauses(const struct reservation *rule)
{
    return rule->weekdays == EVERY_DAY && (rule->until_clock_s - rule->from_clock_s) % DAY_S == 0;
}

/* When the first daily occurrence from `time_s` on begins. An open end stays open. */
static int64_t first_daily_start_s(const struct occurrences *occurrences, int64_t time_s)
{
    if (time_s <= TIME_NONE || time_s >= TIME_NEVER)
        return time_s;
    int64_t day = calendar_day(time_s, occurrences->zone) - 1;
    while (span_on(occurrences, day).start_s < time_s)
        day++;
    return span_on(occurrences, day).start_s;
}

struct occurrences occurrences_new(const struct reservation *reservation, GTimeZone *zone)
{
    struct occurrences occurrences = {reservation, zone,
                                      g_array_new(FALSE, FALSE, sizeof(struct span)), TIME_NEVER};
    struct span whole = {reservation->start_s, reservation->end_s};
    if (never_pauses(reservation))
        whole = (struct span){first_daily_start_s(&occurrences, whole.start_s),
                              first_daily_start_s(&occurrences, whole.end_s)};
    else if (reservation->weekdays)
        return occurrences;
    if (whole.start_s < whole.end_s)
        g_array_append_val(occurrences.spans, whole);
    occurrences.known_from_s = TIME_NONE;
    occurrences.complete = true;
    return occurrences;
}

void occurrences_release(struct occurrences *occurrences)
{
    g_array_unref(occurrences->spans);
}

static void restart_at(struct occurrences *occurrences, int64_t time_s)
{
    int64_t from_s = MAX(time_s, occurrences->reservation->start_s);
    g_array_set_size(occurrences->spans, 0);
    occurrences->known_from_s = time_s;
    occurrences->next_day = calendar_day(from_s, occurrences->zone) - LONGEST_OCCURRENCE_DAYS;
    occurrences->complete = false;
}

static struct span *span_at(const struct occurrences *occurrences, guint index)
{
    return &g_array_index(occurrences->spans, struct span, index);
}

static void add_next_day(struct occurrences *occurrences)
{
    const struct reservation *rule = occurrences->reservation;
    int64_t day = occurrences->next_day++;
    if (!((rule->weekdays >> calendar_weekday(day)) & 1))
        return;
    struct span span = span_on(occurrences, day);
    guint count = occurrences->spans->len;
    occurrences->complete = span.start_s >= rule->end_s;
    if (occurrences->complete || span.start_s < rule->start_s || span.start_s >= span.end_s)
        return;
    if (count > 0 && span_at(occurrences, count - 1)->end_s >= span.start_s)
        span_at(occurrences, count - 1)->end_s = span.end_s;
    else
        g_array_append_val(occurrences->spans, span);
}

/* The last span may still grow, so the answer must be an earlier one. */
static bool knows_answer(const struct occurrences *occurrences, int64_t time_s)
{
    guint count = occurrences->spans->len;
    return occurrences->complete || (count >= 2 && span_at(occurrences, count - 2)->end_s > time_s);
}

struct span occurrence_search(struct occurrences *occurrences, int64_t time_s)
{
    if (time_s < occurrences->known_from_s ||
        (!occurrences->complete && time_s / DAY_S > occurrences->next_day + LONGEST_GAP_DAYS))
        restart_at(occurrences, time_s);
    while (!knows_answer(occurrences, time_s))
        add_next_day(occurrences);

    guint low = 0;
    for (guint high = occurrences->spans->len; low < high;) {
        guint middle = (low + high) / 2;
        if (span_at(occurrences, middle)->end_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    if (low == occurrences->spans->len)
        return (struct span){TIME_NEVER, TIME_NEVER};
    return *span_at(occurrences, low);
}

int64_t occurrences_period_s(const struct occurrences *occurrences)
{
    const struct reservation *rule = occurrences->reservation;
    if (!rule->weekdays || never_pauses(rule))
        return 0;
    return rule->weekdays == EVERY_DAY ? DAY_S : 7 * DAY_S;
}

int64_t occurrences_regular_until_s(struct occurrences *occurrences, int64_t from_s)
{
    const struct reservation *rule = occurrences->reservation;
    if (occurrences_period_s(occurrences) == 0)
        return span_next_edge_s(occurrence_after(occurrences, from_s), from_s);
    if (from_s < rule->start_s + UPSET_S)
        return rule->start_s - UPSET_S;
    return from_s < rule->end_s + UPSET_S ? rule->end_s - UPSET_S : TIME_NEVER;
}

#include "formats/jobs/dates.h"

#include "base/calendar.h"

#include <string.h>

#define UNIX_EPOCH_JULIAN_DAY 719163

struct date {
    int year;
    int month;
    int day;
    int clock_s;
    bool has_offset;
    int offset_s;
};

/* The parts of a spelling, before their order is known. */
struct parts {
    int numbers[3];
    int digits[3];
    int count;
    int named_month;
    bool dotted;
    bool has_clock;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int take_digits(const char **text, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && is_digit(**text); count++)
        *number = *number * 10 + (*(*text)++ - '0');
    return count;
}

static bool take_char(const char **text, char wanted)
{
    bool found = **text == wanted;
    *text += found;
    return found;
}

/* What follows the hour's colon. */
static bool take_clock(const char **text, int hour, struct date *date)
{
    int minute = 0;
    int second = 0;
    if (take_digits(text, 2, &minute) != 2 ||
        (take_char(text, ':') && take_digits(text, 2, &second) != 2))
        return false;
    if ((**text == '.' || **text == ',') && is_digit((*text)[1]))
        *text += 1 + strspn(*text + 1, "0123456789");
    date->clock_s = (hour * 60 + minute) * 60 + second;
    return minute < 60 && second <= 60 && date->clock_s <= DAY_S && !is_digit(**text);
}

static bool take_offset(const char **text, struct date *date)
{
    int sign = *(*text)++ == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    bool valid = take_digits(text, 2, &hours) > 0;
    take_char(text, ':');
    take_digits(text, 2, &minutes);
    date->has_offset = true;
    date->offset_s = sign * (hours * 60 + minutes) * 60;
    return valid && hours < 24 && minutes < 60;
}

static int month_named(const char *word)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t length = strlen(word);
    for (int i = 0; length >= 3 && i < (int)G_N_ELEMENTS(months); i++)
        if (strncmp(word, months[i], length) == 0)
            return i + 1;
    return 0;
}

static bool take_word(const char **text, struct parts *parts, struct date *date)
{
    char word[12] = "";
    for (size_t i = 0; g_ascii_isalpha(**text) && i + 1 < sizeof word; i++)
        word[i] = g_ascii_tolower(*(*text)++);
    if (strcmp(word, "z") == 0 || strcmp(word, "utc") == 0 || strcmp(word, "gmt") == 0) {
        date->has_offset = true;
        return true;
    }
    if (strcmp(word, "am") == 0 || strcmp(word, "pm") == 0) {
        const int half_day_s = DAY_S / 2;
        bool valid = parts->has_clock && date->clock_s < half_day_s + HOUR_S;
        date->clock_s = date->clock_s % half_day_s + (*word == 'p' ? half_day_s : 0);
        return valid;
    }
    uint8_t weekdays = 0;
    if (strcmp(word, "t") == 0 || weekday_add(word, &weekdays))
        return true;
    if (parts->named_month)
        return false;
    parts->named_month = month_named(word);
    return parts->named_month != 0;
}

static bool take_number(const char **text, struct parts *parts, struct date *date)
{
    int number = 0;
    int digits = take_digits(text, 5, &number);
    if (digits <= 2 && !parts->has_clock && take_char(text, ':')) {
        parts->has_clock = true;
        return take_clock(text, number, date);
    }
    if (parts->count == 3 || digits == 3 || digits == 5)
        return false;
    parts->dotted |= **text == '.';
    parts->numbers[parts->count] = number;
    parts->digits[parts->count++] = digits;
    return true;
}

static bool take_parts(const char *text, struct parts *parts, struct date *date)
{
    bool valid = true;
    while (valid && *text) {
        if (is_digit(*text))
            valid = take_number(&text, parts, date);
        else if (*text == 'T' && is_digit(text[1]))
            text++;
        else if (parts->has_clock && (*text == '+' || *text == '-'))
            valid = take_offset(&text, date);
        else if (g_ascii_isalpha(*text))
            valid = take_word(&text, parts, date);
        else /* the bytes past ASCII are those of no-break spaces */
            valid = take_char(&text, '-') || strchr("/., \xc2\xa0\xe2\x80\xaf", *text++);
    }
    return valid && parts->count + (parts->named_month != 0) == 3;
}

static enum date_order order_shown(int first, int second)
{
    if ((first > 12) == (second > 12))
        return ORDER_UNKNOWN;
    return first > 12 ? DAY_FIRST : MONTH_FIRST;
}

/* False if the order is needed and not known. */
static bool arrange(struct dates *dates, const struct parts *parts, struct date *date)
{
    const int *numbers = parts->numbers;
    int last = parts->count - 1;
    if (parts->digits[0] == 4) {
        date->year = numbers[0];
        date->month = parts->named_month ? parts->named_month : numbers[1];
        date->day = numbers[last];
        return true;
    }
    date->year = numbers[last];
    if (parts->digits[last] <= 2)
        date->year += date->year < 70 ? 2000 : 1900;
    if (parts->named_month) {
        date->month = parts->named_month;
        date->day = numbers[0];
        return true;
    }
    if (!dates->order)
        dates->order = parts->dotted ? DAY_FIRST : order_shown(numbers[0], numbers[1]);
    date->day = numbers[dates->order == MONTH_FIRST];
    date->month = numbers[dates->order != MONTH_FIRST];
    return dates->order || numbers[0] == numbers[1] || numbers[0] > 12;
}

/* Looking up a zone's rules is slow, so it is done once for each day. NULL if there is no such day.
 */
static const struct known_day *look_up(struct dates *dates, const struct date *date)
{
    if (date->day < 1 || date->day > 31 || date->month < 1 || date->month > 12)
        return NULL;
    int32_t key = (date->year * 100 + date->month) * 100 + date->day;
    struct known_day *known =
        &dates->days[((date->year * 12 + date->month) * 31 + date->day) % KNOWN_DAYS];
    if (known->date == key)
        return known;
    if (!g_date_valid_dmy(date->day, date->month, date->year))
        return NULL;
    GDate calendar;
    g_date_clear(&calendar, 1);
    g_date_set_dmy(&calendar, date->day, date->month, date->year);
    known->date = key;
    known->day = (int64_t)g_date_get_julian(&calendar) - UNIX_EPOCH_JULIAN_DAY;
    known->midnight_s = calendar_instant(known->day, 0, dates->zone);
    known->length_s = calendar_instant(known->day + 1, 0, dates->zone) - known->midnight_s;
    return known;
}

static bool to_instant(struct dates *dates, const struct date *date, int64_t *time_s)
{
    const struct known_day *known = look_up(dates, date);
    if (!known)
        return false;
    if (date->has_offset)
        *time_s = known->day * DAY_S + date->clock_s - date->offset_s;
    else if (known->length_s == DAY_S)
        *time_s = known->midnight_s + date->clock_s;
    else
        *time_s = calendar_instant(known->day, date->clock_s, dates->zone);
    return true;
}

static int two_digits(const char *text)
{
    return is_digit(text[0]) && is_digit(text[1]) ? (text[0] - '0') * 10 + text[1] - '0' : -1;
}

bool dates_read_usual(struct dates *dates, const char *text, int64_t *time_s)
{
    if (strlen(text) != strlen("2026-03-02T22:30:00") || text[4] != '-' || text[7] != '-' ||
        (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':')
        return false;
    int century = two_digits(text);
    int year = two_digits(text + 2);
    int hour = two_digits(text + 11);
    int minute = two_digits(text + 14);
    int second = two_digits(text + 17);
    struct date date = {century * 100 + year, two_digits(text + 5), two_digits(text + 8),
                        (hour * 60 + minute) * 60 + second};
    return (century | year | hour | minute | second) >= 0 && hour < 24 && minute < 60 &&
           second < 60 && to_instant(dates, &date, time_s);
}

bool dates_read(struct dates *dates, const char *text, int64_t *time_s, GError **error)
{
    struct parts parts = {0};
    struct date date = {0};
    bool valid = take_parts(text, &parts, &date);
    if (valid && !arrange(dates, &parts, &date)) {
        dates->met_ambiguous = true;
        return failure(
            error, "`%s` may have its day or its month first; give --date-order dmy or mdy", text);
    }
    return (valid && to_instant(dates, &date, time_s)) ||
           failure(error, "`%s` is not a date; write 2026-03-02T22:30:00 or Unix seconds", text);
}

void dates_learn_order(struct dates *dates, char **lines)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("(?:^|[,;|\t\"] ?)(\\d\\d?)([/-])(\\d\\d?)\\2(?:\\d\\d){1,2}(?=$|[,;|\" \t\r])",
                    G_REGEX_RAW, 0, NULL);
    for (; *lines && !dates->order; lines++) {
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(pattern, *lines, 0, &match);
        for (; !dates->order && g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *first = g_match_info_fetch(match, 1);
            g_autofree char *second = g_match_info_fetch(match, 3);
            dates->order = order_shown((int)g_ascii_strtoll(first, NULL, 10),
                                       (int)g_ascii_strtoll(second, NULL, 10));
        }
    }
}

static int32_t offset_at(GTimeZone *zone, int64_t time_s)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s));
}

int64_t dates_second_reading(const struct dates *dates, int64_t time_s)
{
    bool repeated =
        offset_at(dates->zone, time_s) - offset_at(dates->zone, time_s + HOUR_S) == HOUR_S;
    return repeated ? time_s + HOUR_S : time_s;
}

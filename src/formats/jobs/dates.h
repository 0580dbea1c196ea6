/* Instants as people and programs spell them, read without allocating. */
#pragma once

#include "base/duration.h"

#define KNOWN_DAYS 1024

enum date_order {
    ORDER_UNKNOWN,
    DAY_FIRST,
    MONTH_FIRST,
};

/* Starts zeroed, but for the zone and perhaps the order. */
struct dates {
    GTimeZone *zone;       /* borrowed */
    enum date_order order; /* of 01/02/2026; the first date that shows it settles it */
    bool met_ambiguous;    /* a date was refused for want of the order */
    struct known_day {
        int32_t date; /* 20260302; 0 for an empty entry */
        int64_t day;  /* from 1970-01-01 */
        int64_t midnight_s;
        int64_t length_s;
    } days[KNOWN_DAYS];
};

/* A short cut for `2026-03-02T22:30:00`, with a `T` or a space. */
bool dates_read_usual(struct dates *dates, const char *text, int64_t *time_s);
/* Also reads `2.3.2026 22:30`, `Mar 2, 2026 10:30 PM`, `3/2/26` and the like. */
bool dates_read(struct dates *dates, const char *text, int64_t *time_s, GError **error);
/* Settles the order from the first date in these lines that can be read in only one way. */
void dates_learn_order(struct dates *dates, char **lines);
/* When clocks go back an hour is shown twice, and is read as the first. This gives the second, or
 * the instant itself at any other time. */
int64_t dates_second_reading(const struct dates *dates, int64_t time_s);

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
        int64_t day;
        int64_t midnight_s;
        int64_t length_s; /* 0: not yet known */
    } days[KNOWN_DAYS];
};

/* Reads `2026-03-02T22:30:00`, `2.3.2026 22:30`, `Mar 2, 2026 10:30 PM`, `3/2/26` and the like. */
bool dates_read(struct dates *dates, const char *text, int64_t *time_s, GError **error);
/* Settles the order from the first date in these lines that can be read in only one way. */
void dates_learn_order(struct dates *dates, char **lines);
/* When clocks go back an hour is shown twice, and is read as the first. This gives the second, or
 * the instant itself at any other time. */
int64_t dates_second_reading(const struct dates *dates, int64_t time_s);

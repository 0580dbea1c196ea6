/* Instants (Unix seconds) and local dates. The caller supplies the zone; nothing here reads a
 * clock. */
#pragma once

#include "base/duration.h"

/* Reads Unix seconds, `YYYY-MM-DD` or `YYYY-MM-DD[T ]HH:MM[:SS[.fff]][Z|+HH:MM]`.
 * A date with no offset is local to `zone`. An impossible date is an error. */
bool instant_parse(const char *text, GTimeZone *zone, int64_t *time_s, GError **error);

/* Reads `HH:MM[:SS]`, up to 24:00, as seconds on the clock's face. */
bool time_of_day_parse(const char *text, int32_t *clock_s, GError **error);

/* Sets the bit (0 is Monday) of a day that is named in full or by three letters or more. */
bool weekday_add(const char *name, uint8_t *weekdays);

struct instant_text {
    char text[32];
};

/* `2026-03-02T22:30:00` in `zone`; `-` for TIME_NONE and TIME_NEVER. */
struct instant_text instant_format(int64_t time_s, GTimeZone *zone);

/* The local day that holds an instant, counted from 1970-01-01. */
int64_t calendar_day(int64_t time_s, GTimeZone *zone);
/* An instant in the day before the zone's clocks next change; `before_s` if they do not by then. */
int64_t calendar_steady_until_s(int64_t time_s, int64_t before_s, GTimeZone *zone);
/* 0 is Monday. */
int calendar_weekday(int64_t day);
/* When the clocks show `clock_s` on `day`. A skipped time gives the end of the gap, and a repeated
 * one its first occurrence. */
int64_t calendar_instant(int64_t day, int32_t clock_s, GTimeZone *zone);

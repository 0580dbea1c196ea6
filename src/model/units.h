/* Service units: decimals to people, exact integers inside. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Millionths of a service unit. One CPU-second is 278; the largest amount is about 9.2e12 units. */
typedef int64_t micro_units;

#define MICRO_PER_UNIT INT64_C(1000000)
#define MICRO_UNITS_MAX INT64_MAX

/* Reads a decimal that is not negative and has at most six places, with no rounding. */
bool units_parse(const char *text, micro_units *amount, GError **error);

struct units_text {
    char text[32];
};

/* Exact, with trailing zeros dropped: `-12.5`. */
struct units_text units_format(micro_units amount);

/* `units_per_hour` for so many seconds, rounded once to the nearest. False if it is too large. */
bool units_for_time(double units_per_hour, int64_t duration_s, micro_units *amount);
/* MICRO_UNITS_MAX if it is too large to hold, and 0 for TIME_NEVER. */
micro_units cost_of_time(double billing, double charge_factor, int64_t duration_s);

static inline double units_to_number(micro_units amount)
{
    return (double)amount / (double)MICRO_PER_UNIT;
}

/* What one run was charged, and the price of a unit when it ended. */
struct run_cost {
    double units;          /* NaN: withheld from the caller */
    double money_per_unit; /* 0: there was no price; NaN: it has not ended */
    const char *currency;  /* NULL: not on record */
};

/* Workloads from a model. The same order gives the same jobs. */
#pragma once

#include "replay/habits/draw.h"

#define GENERATED_DAYS_MAX 36500
#define GROWTH_MAX 1000

struct generation {
    int64_t first_day; /* counted from 1970-01-01; not negative */
    int64_t days;
    GTimeZone *zone;
    double growth; /* times the model's jobs; above 1, new users with old habits bring the rest */
    uint64_t seed;
    uint32_t stream; /* tells apart workloads of one seed */
    /* Called for each job in order of arrival; false stops. The record's text is borrowed. */
    bool (*take)(const struct job_record *record, void *context);
    void *context;
};

/* Reads a date such as `2027-01-04`. */
bool first_day_parse(const char *text, int64_t *day, GError **error);

/* Fails, before any job is given, if they would be too many. `mismatch` is that of the worst part.
 */
bool habits_generate(const struct habits *habits, const struct generation *order,
                     struct mismatch *mismatch, GError **error);

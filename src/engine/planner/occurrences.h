/* When a reservation is in force. Occurrences that touch count as one. */
#pragma once

#include "model/policy.h"

struct span {
    int64_t start_s;
    int64_t end_s;
};

/* A cache that grows as far ahead as it is asked. */
struct occurrences {
    const struct reservation *reservation;
    GTimeZone *zone;
    GArray *spans;
    int64_t known_from_s;
    int64_t next_day;
    bool complete;
};

struct occurrences occurrences_new(const struct reservation *reservation, GTimeZone *zone);
void occurrences_release(struct occurrences *occurrences);

/* The first occurrence that ends after `time_s`. If there is none, both ends are TIME_NEVER. */
struct span occurrence_after(struct occurrences *occurrences, int64_t time_s);

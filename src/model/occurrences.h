/* When a reservation is in force. Occurrences that touch count as one. */
#pragma once

#include "model/policy.h"

/* How far a change of the clocks, or the edge of a season, can upset the occurrences round it. */
#define UPSET_S (3 * DAY_S)

struct span {
    int64_t start_s;
    int64_t end_s;
};

/* For a span that ends after `time_s`. */
static inline int64_t span_next_edge_s(struct span span, int64_t time_s)
{
    return span.start_s > time_s ? span.start_s : span.end_s;
}

/* A cache that grows as far ahead as it is asked. */
struct occurrences {
    const struct reservation *reservation;
    GTimeZone *zone;
    GArray *spans;
    int64_t known_from_s;
    int64_t next_day;
    bool complete;
    int64_t asked_s; /* the last question, whose answer mostly serves the next */
    struct span answer;
};

struct occurrences occurrences_new(const struct reservation *reservation, GTimeZone *zone);
void occurrences_release(struct occurrences *occurrences);

struct span occurrence_search(struct occurrences *occurrences, int64_t time_s);

/* The first occurrence that ends after `time_s`. If there is none, both ends are TIME_NEVER. */
static inline struct span occurrence_after(struct occurrences *occurrences, int64_t time_s)
{
    if (time_s < occurrences->asked_s || time_s >= occurrences->answer.end_s) {
        occurrences->asked_s = time_s;
        occurrences->answer = occurrence_search(occurrences, time_s);
    }
    return occurrences->answer;
}

/* 0 unless it comes and goes daily or weekly. */
int64_t occurrences_period_s(const struct occurrences *occurrences);
/* Until when it keeps to that period, or stays as it is, leaving aside changes of the clocks. The
 * answer may be too early, even before `from_s`. */
int64_t occurrences_regular_until_s(struct occurrences *occurrences, int64_t from_s);

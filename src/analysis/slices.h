/* A stretch of time cut into the calendar's days, months, quarters or years. */
#pragma once

#include "base/calendar.h"

/* Up to but not including `until_s`. */
struct span {
    int64_t from_s;
    int64_t until_s;
};

static inline struct span span_overlap(struct span a, struct span b)
{
    return (struct span){MAX(a.from_s, b.from_s), MIN(a.until_s, b.until_s)};
}

static inline int64_t span_length_s(struct span span)
{
    return MAX(0, span.until_s - span.from_s);
}

enum slice_unit {
    SLICE_DAY,
    SLICE_MONTH,
    SLICE_QUARTER,
    SLICE_YEAR,
};

typedef struct slices {
    GArray *edges_s;  /* one more than there are slices */
    GPtrArray *names; /* `2026-03-02`, `2026-03`, `2026-Q1` or `2026` */
    double per_s;     /* how many there are in a second, on average */
} Slices;

/* Those that hold these two instants and all between: none if they are in the wrong order. */
struct slices slices_of(int64_t first_s, int64_t last_s, enum slice_unit unit, GTimeZone *zone);
void slices_clear(struct slices *slices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slices, slices_clear)

static inline uint32_t slices_count(const struct slices *slices)
{
    return slices->names->len;
}

static inline struct span slices_span(const struct slices *slices, uint32_t index)
{
    const int64_t *edges_s = &g_array_index(slices->edges_s, int64_t, index);
    return (struct span){edges_s[0], edges_s[1]};
}

/* The slice that holds the instant, or the nearest. There must be one. */
uint32_t slices_index(const struct slices *slices, int64_t time_s);

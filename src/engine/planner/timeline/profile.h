/* Free resources as a step function of time. It knows amounts and spans, not jobs. */
#pragma once

#include "model/shards.h"

/* What is free from then on. Most nodes have nothing else, and long plans are mostly moved about
 * and searched, so the counts of other resources lie apart. */
struct step {
    int64_t from_s;
    int32_t cores;
    int32_t memory_mib;
};

/* The first step begins at TIME_NONE, where running jobs' allocations also begin: it shows what is
 * free of running jobs, whatever is booked, as does `idle`. Neighbouring steps always differ. */
struct profile {
    struct resources idle;
    struct step *steps;
    struct resources *counts; /* by step, with no cores or memory; NULL until it has had counts */
    int32_t count;
    int32_t capacity;
    bool has_memory; /* where it is not counted, allocations leave it at 0 */
    bool has_counts;
    struct berths berths;
    uint64_t digest; /* of what has been added, and equal where that comes to the same */
};

/* What a job needs of one node, at least: of several resource types this has only one. */
struct need {
    int32_t cores;
    int32_t memory_mib;
    int32_t count;
    unsigned slots; /* a bit for each that the count may come from */
};

static inline bool need_is_met(const struct need *need, const struct resources *free)
{
    return free->cores >= need->cores && free->memory_mib >= need->memory_mib &&
           (need->count == 0 || count_in_slots(free, need->slots) >= need->count);
}

struct profile profile_new(struct resources total);
struct profile profile_of_node(struct resources total, struct berths berths);
/* `profile` may be zeroed. */
void profile_assign(struct profile *profile, const struct profile *source);
void profile_release(struct profile *profile);
bool profile_equal(const struct profile *a, const struct profile *b);

/* Adds `sign` times the amount over [from_s, until_s). Free resources may go below zero. */
void profile_add(struct profile *profile, int64_t from_s, int64_t until_s,
                 const struct resources *amount, int sign);

/* What is free throughout [from_s, from_s + duration_s). The answer stays the same for every start
 * before *changes_s. */
struct resources profile_least(const struct profile *profile, int64_t from_s, int64_t duration_s,
                               int64_t *changes_s);

/* Whether every step throughout that time has the cores and memory. */
bool profile_has_room(const struct profile *profile, int64_t from_s, int64_t duration_s,
                      const struct need *need);
/* The first start, from `from_s` on, at which every step for `duration_s` meets the need. */
int64_t profile_first_fit_s(const struct profile *profile, int64_t from_s, int64_t duration_s,
                            const struct need *need);

/* A place in a profile that a search moves forward, which spares it finding each time afresh. The
 * profile must not change meanwhile. */
struct profile_cursor {
    const struct profile *profile;
    const struct step *step;
};

struct profile_cursor profile_cursor_at(const struct profile *profile, int64_t time_s);
/* As above, for a `from_s` no earlier than the last that it was given or has returned. */
struct resources profile_cursor_least(struct profile_cursor *cursor, int64_t from_s,
                                      int64_t duration_s, int64_t *changes_s);
int64_t profile_cursor_first_fit_s(struct profile_cursor *cursor, int64_t from_s,
                                   int64_t duration_s, const struct need *need);

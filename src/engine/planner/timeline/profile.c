#include "engine/planner/timeline/profile.h"

#include "base/hash.h"

#include <string.h>

struct profile profile_new(struct resources total)
{
    return profile_of_node(total, NO_BERTHS);
}

static void grow(struct profile *profile, int32_t count)
{
    profile->capacity = MAX(profile->capacity, 2 * count);
    profile->steps = g_renew(struct step, profile->steps, profile->capacity);
    if (profile->counts || profile->has_counts)
        profile->counts = g_renew(struct resources, profile->counts, profile->capacity);
}

struct profile profile_of_node(struct resources total, struct berths berths)
{
    struct profile profile = {total, .count = 1, .has_memory = total.memory_mib > 0,
                              .has_counts = resources_count(&total) > 0, .berths = berths};
    grow(&profile, 2);
    profile.steps[0] = (struct step){TIME_NONE, total.cores, total.memory_mib};
    total.cores = total.memory_mib = 0;
    if (profile.has_counts)
        profile.counts[0] = total;
    return profile;
}

void profile_assign(struct profile *profile, const struct profile *source)
{
    struct profile copy = *source;
    copy.steps = profile->steps;
    copy.counts = profile->counts;
    copy.capacity = profile->capacity;
    *profile = copy;
    if (source->count > profile->capacity || (source->has_counts && !profile->counts))
        grow(profile, source->count);
    memcpy(profile->steps, source->steps, source->count * sizeof *source->steps);
    if (source->has_counts)
        memcpy(profile->counts, source->counts, source->count * sizeof *source->counts);
}

void profile_release(struct profile *profile)
{
    g_free(profile->steps);
    g_free(profile->counts);
    *profile = (struct profile){0};
}

bool profile_equal(const struct profile *a, const struct profile *b)
{
    return a->digest == b->digest && a->count == b->count &&
           memcmp(a->steps, b->steps, a->count * sizeof *a->steps) == 0 &&
           (!a->has_counts || memcmp(a->counts, b->counts, a->count * sizeof *a->counts) == 0);
}

/* Most times are now or earlier, and so in the first step. */
static inline struct step *step_at(const struct profile *profile, int64_t time_s)
{
    struct step *step = profile->steps;
    if (profile->count == 1 || step[1].from_s > time_s)
        return step;
    for (int32_t span = profile->count; span > 1; span -= span / 2)
        step += step[span / 2].from_s <= time_s ? span / 2 : 0;
    return step;
}

static inline struct resources *counts_of(const struct profile *profile, const struct step *step)
{
    return &profile->counts[step - profile->steps];
}

static inline struct resources free_in(const struct profile *profile, const struct step *step)
{
    struct resources free = profile->has_counts ? *counts_of(profile, step) : (struct resources){0};
    free.cores = step->cores;
    free.memory_mib = step->memory_mib;
    return free;
}

/* Moves this step and all later ones by one place. The profile must have room. */
static inline void shift(struct profile *profile, struct step *step, int places)
{
    size_t count = (size_t)(profile->steps + profile->count - step);
    memmove(step + places, step, count * sizeof *step);
    if (profile->has_counts)
        memmove(counts_of(profile, step + places), counts_of(profile, step),
                count * sizeof *profile->counts);
    profile->count += places;
}

/* Ends this step at `time_s`, and begins one like it. */
static void split(struct profile *profile, struct step *step, int64_t time_s)
{
    shift(profile, step, +1);
    step[1].from_s = time_s;
}

static inline void join_with_previous(struct profile *profile, struct step *step)
{
    if (step > profile->steps && step[-1].cores == step->cores &&
        step[-1].memory_mib == step->memory_mib &&
        (!profile->has_counts || memcmp(counts_of(profile, step - 1), counts_of(profile, step),
                                        sizeof *profile->counts) == 0))
        shift(profile, step + 1, -1);
}

static uint64_t digest_of(int64_t time_s)
{
    return hash_mix(hash_mix((uint64_t)time_s));
}

/* A berth takes a card with its first shard, and gives it back with its last. */
static void add_counts(const struct berths *berths, struct resources *free,
                       const struct resources *amount, int sign)
{
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        free->counts[slot] += sign * amount->counts[slot];
    berths_foreach (berth, berths) {
        int32_t after = free->counts[berth];
        int32_t before = after - sign * amount->counts[berth];
        if (after != before)
            free->counts[berths->gpu_slots[berth]] += (before < 0) - (after < 0);
    }
}

void profile_add(struct profile *profile, int64_t from_s, int64_t until_s,
                 const struct resources *amount, int sign)
{
    g_assert(from_s < until_s);
    int32_t cores = sign * amount->cores;
    int32_t memory_mib = profile->has_memory ? sign * amount->memory_mib : 0;
    uint64_t weight = (uint64_t)cores + (uint64_t)memory_mib * UINT64_C(0x10001);
    profile->digest += weight * (digest_of(from_s) - digest_of(until_s));

    if (profile->count + 2 > profile->capacity)
        grow(profile, profile->count + 2);
    struct step *first = step_at(profile, from_s);
    if (first->from_s < from_s)
        split(profile, first++, from_s);
    struct step *end = first;
    const struct step *after_last = profile->steps + profile->count;
    for (; end < after_last && end->from_s < until_s; end++) {
        end->cores += cores;
        end->memory_mib += memory_mib;
    }
    if (end == after_last || end->from_s > until_s) {
        split(profile, end - 1, until_s);
        end->cores -= cores;
        end->memory_mib -= memory_mib;
    }
    for (const struct step *step = first; profile->has_counts && step < end; step++)
        add_counts(&profile->berths, counts_of(profile, step), amount, sign);
    join_with_previous(profile, end);
    join_with_previous(profile, first);
    if (first == profile->steps)
        profile->idle = free_in(profile, first);
}

static void keep_least_counts(const struct profile *profile, const struct step *first,
                              const struct step *end, struct resources *least)
{
    const struct berths *berths = &profile->berths;
    for (const struct step *step = first + 1; step < end; step++)
        for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
            least->counts[slot] = MIN(least->counts[slot], counts_of(profile, step)->counts[slot]);
    /* A berth that is in use for part of the time is full if it could get no card for the rest. */
    berths_foreach (berth, berths)
        for (const struct step *step = first; least->counts[berth] < 0 && step < end; step++)
            if (berth_room(berths, berth, counts_of(profile, step)) <= 0)
                least->counts[berth] = -SHARDS_PER_GPU;
}

struct profile_cursor profile_cursor_at(const struct profile *profile, int64_t time_s)
{
    return (struct profile_cursor){profile, step_at(profile, time_s)};
}

static inline const struct step *advance(struct profile_cursor *cursor, int64_t time_s)
{
    const struct step *last = cursor->profile->steps + cursor->profile->count - 1;
    while (cursor->step < last && cursor->step[1].from_s <= time_s)
        cursor->step++;
    return cursor->step;
}

inline struct resources profile_cursor_least(struct profile_cursor *cursor, int64_t from_s,
                                             int64_t duration_s, int64_t *changes_s)
{
    const struct profile *profile = cursor->profile;
    const struct step *after_last = profile->steps + profile->count;
    const struct step *first = advance(cursor, from_s);
    const struct step *end = first + 1;
    struct resources least = free_in(profile, first);
    *changes_s = end < after_last ? end->from_s : TIME_NEVER;
    for (; end < after_last && end->from_s < from_s + duration_s; end++) {
        least.cores = MIN(least.cores, end->cores);
        least.memory_mib = MIN(least.memory_mib, end->memory_mib);
    }
    if (profile->has_counts && end > first + 1)
        keep_least_counts(profile, first, end, &least);
    if (end < after_last)
        *changes_s = MIN(*changes_s, end->from_s - duration_s + 1);
    return least;
}

struct resources profile_least(const struct profile *profile, int64_t from_s, int64_t duration_s,
                               int64_t *changes_s)
{
    struct profile_cursor cursor = profile_cursor_at(profile, from_s);
    return profile_cursor_least(&cursor, from_s, duration_s, changes_s);
}

static inline bool step_meets(const struct profile *profile, const struct step *step,
                              const struct need *need, bool needs_count)
{
    return step->cores >= need->cores && step->memory_mib >= need->memory_mib &&
           (!needs_count || count_in_slots(counts_of(profile, step), need->slots) >= need->count);
}

bool profile_has_room(const struct profile *profile, int64_t from_s, int64_t duration_s,
                      const struct need *need)
{
    const struct step *after_last = profile->steps + profile->count;
    for (const struct step *step = step_at(profile, from_s);
         step_meets(profile, step, need, false);)
        if (++step == after_last || step->from_s >= from_s + duration_s)
            return true;
    return false;
}

__attribute__((always_inline)) static inline int64_t first_fit_s(struct profile_cursor *cursor,
                                                                 int64_t from_s, int64_t duration_s,
                                                                 const struct need *need,
                                                                 bool needs_count)
{
    const struct profile *profile = cursor->profile;
    const struct step *after_last = profile->steps + profile->count;
    const struct step *step = advance(cursor, from_s);
    for (int64_t start_s = from_s;; start_s = step->from_s) {
        int64_t end_s = start_s + duration_s;
        cursor->step = step;
        while (step_meets(profile, step, need, needs_count))
            if (++step == after_last || step->from_s >= end_s)
                return start_s;
        do {
            if (++step == after_last)
                return TIME_NEVER;
        } while (!step_meets(profile, step, need, needs_count));
    }
}

inline int64_t profile_cursor_first_fit_s(struct profile_cursor *cursor, int64_t from_s,
                                          int64_t duration_s, const struct need *need)
{
    if (need->count <= 0)
        return first_fit_s(cursor, from_s, duration_s, need, false);
    return cursor->profile->has_counts ? first_fit_s(cursor, from_s, duration_s, need, true)
                                       : TIME_NEVER;
}

int64_t profile_first_fit_s(const struct profile *profile, int64_t from_s, int64_t duration_s,
                            const struct need *need)
{
    struct profile_cursor cursor = profile_cursor_at(profile, from_s);
    return profile_cursor_first_fit_s(&cursor, from_s, duration_s, need);
}

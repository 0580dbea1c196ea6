#include "engine/planner/timeline/profile.h"

#include "base/hash.h"

#include <string.h>

struct profile profile_new(struct resources total)
{
    return profile_of_node(total, NO_BERTHS);
}

struct profile profile_of_node(struct resources total, struct berths berths)
{
    struct profile profile = {
        .steps = g_new(struct step, 4), .count = 1, .capacity = 4, .berths = berths};
    profile.has_memory = total.memory_mib > 0;
    profile.has_counts = resources_count(&total) > 0;
    profile.steps[0] = (struct step){TIME_NONE, total};
    return profile;
}

static void make_room(struct profile *profile, int32_t count)
{
    if (count <= profile->capacity)
        return;
    profile->capacity = 2 * count;
    profile->steps = g_renew(struct step, profile->steps, profile->capacity);
}

void profile_assign(struct profile *profile, const struct profile *source)
{
    make_room(profile, source->count);
    memcpy(profile->steps, source->steps, source->count * sizeof(struct step));
    struct profile copy = *source;
    copy.steps = profile->steps;
    copy.capacity = profile->capacity;
    *profile = copy;
}

void profile_release(struct profile *profile)
{
    g_free(profile->steps);
    *profile = (struct profile){0};
}

bool profile_equal(const struct profile *a, const struct profile *b)
{
    return a->digest == b->digest && a->count == b->count &&
           memcmp(a->steps, b->steps, a->count * sizeof(struct step)) == 0;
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

/* Ends this step at `time_s`, and begins one like it. The profile must have room. */
static void split(struct profile *profile, struct step *step, int64_t time_s)
{
    memmove(step + 1, step, (size_t)(profile->steps + profile->count++ - step) * sizeof *step);
    step[1].from_s = time_s;
}

static inline void join_with_previous(struct profile *profile, struct step *step)
{
    if (step > profile->steps && memcmp(&step[-1].free, &step->free, sizeof step->free) == 0)
        memmove(step, step + 1, (size_t)(profile->steps + --profile->count - step) * sizeof *step);
}

static uint64_t digest_of(int64_t time_s)
{
    return hash_mix(hash_mix((uint64_t)time_s));
}

/* A berth takes a card with its first shard, and gives it back with its last. */
static void move_cards(const struct berths *berths, struct step *first, const struct step *end,
                       const struct resources *amount, int sign)
{
    berths_foreach (berth, berths) {
        for (struct step *step = first; amount->counts[berth] && step < end; step++) {
            int32_t after = step->free.counts[berth];
            int32_t before = after - sign * amount->counts[berth];
            step->free.counts[berths->gpu_slots[berth]] += (before < 0) - (after < 0);
        }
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

    make_room(profile, profile->count + 2);
    struct step *first = step_at(profile, from_s);
    if (first->from_s < from_s)
        split(profile, first++, from_s);
    struct step *end = first;
    const struct step *after_last = profile->steps + profile->count;
    for (; end < after_last && end->from_s < until_s; end++) {
        end->free.cores += cores;
        end->free.memory_mib += memory_mib;
    }
    if (end == after_last || end->from_s > until_s) {
        split(profile, end - 1, until_s);
        end->free.cores -= cores;
        end->free.memory_mib -= memory_mib;
    }
    for (struct step *step = first; profile->has_counts && step < end; step++)
        for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
            step->free.counts[slot] += sign * amount->counts[slot];
    if (profile->has_counts)
        move_cards(&profile->berths, first, end, amount, sign);
    join_with_previous(profile, end);
    join_with_previous(profile, first);
}

/* A berth that is in use for part of the time is full if it could get no card for the rest. */
static void fill_cardless_berths(const struct berths *berths, const struct step *first,
                                 const struct step *end, struct resources *least)
{
    berths_foreach (berth, berths)
        for (const struct step *step = first; least->counts[berth] < 0 && step < end; step++)
            if (berth_room(berths, berth, &step->free) <= 0)
                least->counts[berth] = -SHARDS_PER_GPU;
}

struct resources profile_least(const struct profile *profile, int64_t from_s, int64_t duration_s,
                               int64_t *changes_s)
{
    const struct step *after_last = profile->steps + profile->count;
    const struct step *first = step_at(profile, from_s);
    const struct step *end = first + 1;
    struct resources least = first->free;
    *changes_s = end < after_last ? end->from_s : TIME_NEVER;
    for (; end < after_last && end->from_s < from_s + duration_s; end++) {
        least.cores = MIN(least.cores, end->free.cores);
        least.memory_mib = MIN(least.memory_mib, end->free.memory_mib);
    }
    for (const struct step *step = first + 1; profile->has_counts && step < end; step++)
        for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
            least.counts[slot] = MIN(least.counts[slot], step->free.counts[slot]);
    if (profile->has_counts && end > first + 1)
        fill_cardless_berths(&profile->berths, first, end, &least);
    if (end < after_last)
        *changes_s = MIN(*changes_s, end->from_s - duration_s + 1);
    return least;
}

int64_t profile_first_fit_s(const struct profile *profile, int64_t from_s, int64_t duration_s,
                            const struct need *need)
{
    const struct step *after_last = profile->steps + profile->count;
    const struct step *step = step_at(profile, from_s);
    for (int64_t start_s = from_s;; start_s = step->from_s) {
        int64_t end_s = start_s + duration_s;
        while (need_is_met(need, &step->free))
            if (++step == after_last || step->from_s >= end_s)
                return start_s;
        do {
            if (++step == after_last)
                return TIME_NEVER;
        } while (!need_is_met(need, &step->free));
    }
}

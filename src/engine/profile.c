#include "engine/profile.h"

#include <string.h>

struct profile profile_new(struct resources total)
{
    struct profile profile = {.steps = g_new(struct step, 4), .count = 1, .capacity = 4};
    profile.has_gpus = resources_gpus(&total) > 0;
    profile.steps[0] = (struct step){TIME_NONE, total};
    return profile;
}

struct profile profile_copy(const struct profile *profile)
{
    struct profile copy = {
        .count = profile->count, .capacity = profile->count + 2, .has_gpus = profile->has_gpus};
    copy.steps = g_new(struct step, copy.capacity);
    memcpy(copy.steps, profile->steps, profile->count * sizeof(struct step));
    return copy;
}

void profile_release(struct profile *profile)
{
    g_free(profile->steps);
    *profile = (struct profile){0};
}

bool profile_equal(const struct profile *a, const struct profile *b)
{
    return a->count == b->count && memcmp(a->steps, b->steps, a->count * sizeof(struct step)) == 0;
}

static int32_t step_at(const struct profile *profile, int64_t time_s)
{
    int32_t low = 0;
    for (int32_t high = profile->count; high - low > 1;) {
        int32_t middle = (low + high) / 2;
        if (profile->steps[middle].from_s <= time_s)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Makes a step begin at `time_s`, and returns it. */
static int32_t split_at(struct profile *profile, int64_t time_s)
{
    int32_t index = step_at(profile, time_s);
    if (profile->steps[index].from_s == time_s)
        return index;
    if (profile->count == profile->capacity) {
        profile->capacity *= 2;
        profile->steps = g_renew(struct step, profile->steps, profile->capacity);
    }
    struct step *step = &profile->steps[index];
    memmove(step + 1, step, (profile->count++ - index) * sizeof *step);
    step[1].from_s = time_s;
    return index + 1;
}

static void join_with_previous(struct profile *profile, int32_t index)
{
    struct step *step = &profile->steps[index];
    if (index > 0 && memcmp(&step[-1].free, &step->free, sizeof step->free) == 0)
        memmove(step, step + 1, (--profile->count - index) * sizeof *step);
}

void profile_add(struct profile *profile, int64_t from_s, int64_t until_s,
                 const struct resources *amount, int sign)
{
    g_assert(from_s < until_s);
    struct resources change = {sign * amount->cores, sign * amount->memory_mib};
    for (int slot = 0; slot < GPU_TYPES_PER_NODE; slot++)
        change.gpus[slot] = sign * amount->gpus[slot];

    int32_t first = split_at(profile, from_s);
    int32_t end = split_at(profile, until_s);
    for (struct step *step = &profile->steps[first]; step < &profile->steps[end]; step++) {
        step->free.cores += change.cores;
        step->free.memory_mib += change.memory_mib;
    }
    for (int32_t i = first; profile->has_gpus && i < end; i++)
        for (int slot = 0; slot < GPU_TYPES_PER_NODE; slot++)
            profile->steps[i].free.gpus[slot] += change.gpus[slot];
    join_with_previous(profile, end);
    join_with_previous(profile, first);
}

struct resources profile_least(const struct profile *profile, int64_t from_s, int64_t duration_s,
                               int64_t *changes_s)
{
    const struct step *end = profile->steps + profile->count;
    const struct step *step = &profile->steps[step_at(profile, from_s)];
    struct resources least = step++->free;
    *changes_s = step < end ? step->from_s : TIME_NEVER;
    for (; step < end && step->from_s < from_s + duration_s; step++) {
        least.cores = MIN(least.cores, step->free.cores);
        least.memory_mib = MIN(least.memory_mib, step->free.memory_mib);
        for (int slot = 0; profile->has_gpus && slot < GPU_TYPES_PER_NODE; slot++)
            least.gpus[slot] = MIN(least.gpus[slot], step->free.gpus[slot]);
    }
    if (step < end)
        *changes_s = MIN(*changes_s, step->from_s - duration_s + 1);
    return least;
}

static bool meets(const struct resources *free, const struct need *need)
{
    return free->cores >= need->cores && free->memory_mib >= need->memory_mib &&
           (need->gpus == 0 || gpus_in_slots(free, need->gpu_slots) >= need->gpus);
}

int64_t profile_first_fit_s(const struct profile *profile, int64_t from_s, int64_t duration_s,
                            const struct need *need)
{
    const struct step *end = profile->steps + profile->count;
    const struct step *step = &profile->steps[step_at(profile, from_s)];
    int64_t start_s = from_s;
    for (; step < end && step->from_s < start_s + duration_s; step++)
        if (!meets(&step->free, need))
            start_s = step + 1 < end ? step[1].from_s : TIME_NEVER;
    return start_s;
}

/* Chance for the generators. Each seed turns on a few themes, so that they meet in many mixtures
 * without drowning each other. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum theme {
    THEME_MANY_NODES,
    THEME_THREADS,
    THEME_MEMORY,
    THEME_GPUS,
    THEME_LICENSES,
    THEME_PARTITIONS,
    THEME_ACCESS,
    THEME_FLAGS,
    THEME_PREEMPTION,
    THEME_LIMITS,
    THEME_SOFT,
    THEME_ELASTIC,
    THEME_PAYMENT,
    THEME_RESERVATIONS,
    THEME_KEPT_BOOKINGS,
    THEME_PRIORITY,
    THEME_DEPENDENCIES,
    THEME_MEDDLING, /* cancels, holds and requeues */
    THEME_DRAINS,
    THEME_RELOADS,
    THEME_LINGERING,
    THEME_HABITS, /* users repeat their jobs, and the policy predicts; on every fourth seed */
    THEME_COUNT,
};

struct dice {
    GRand *random;
    bool themes[THEME_COUNT];
    bool is_large;
    int32_t node_count;
    int32_t cpu_count;
};

static inline int32_t between(struct dice *dice, int32_t least, int32_t most)
{
    return g_rand_int_range(dice->random, least, most + 1);
}

static inline bool one_in(struct dice *dice, int32_t count)
{
    return between(dice, 1, count) == 1;
}

static inline bool sometimes(struct dice *dice, enum theme theme, int32_t count)
{
    return dice->themes[theme] && one_in(dice, count);
}

#define pick(dice, ...)                                                                            \
    pick_from(dice, (const char *const[]){__VA_ARGS__},                                            \
              G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))

static inline const char *pick_from(struct dice *dice, const char *const *choices, size_t count)
{
    return choices[between(dice, 0, (int32_t)count - 1)];
}

/* Mostly round, so that things often happen at the same instant. */
int64_t some_duration_s(struct dice *dice, int32_t most_minutes);
const char *some_node(struct dice *dice);

/* The `nodes` section, which all of a scenario's policies share. Both are freed with g_free. */
char *random_nodes(struct dice *dice);
char *random_policy(struct dice *dice, const char *nodes);

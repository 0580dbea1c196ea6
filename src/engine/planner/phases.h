/* Which reservations are in force when, so that a search through time need not ask each of them at
 * every edge of any. */
#pragma once

#include "base/bitset.h"

#include <glib.h>

struct reservations;

/* A time in which no reservation begins or ends. */
struct phase {
    int64_t end_s;
    int64_t cpus; /* of all that are in force */
    struct bitset *in_force;
    struct bitset *counts; /* those of them that hold no nodes */
};

/* A cache, a day at a time. Starts zeroed. */
struct phases {
    GHashTable *days; /* arrays of struct phase */
    int64_t bytes;
    int64_t last_day;
    guint last_index;
    const GArray *last_phases; /* NULL, or those of `last_day` */
};

void phases_release(struct phases *phases);

/* Borrowed until the next call. */
const struct phase *phase_at(struct reservations *reservations, int64_t time_s);

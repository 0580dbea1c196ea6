/* Each scan gives back the fresh bookings, and makes most of them again as they were. So the
 * timeline lags behind them: one is put on or taken off only when somebody is about to look at the
 * plan of its island. What the running jobs leave idle is always up to date.
 *
 * Invariant: a booking is in its island's arrears just while `is_made` and `is_on_timeline`
 * differ. */
#pragma once

#include "base/pointers.h"
#include "engine/planner/timeline/timeline.h"

struct lagging_booking {
    struct placement placement;
    int64_t from_s;
    int64_t until_s;
    int32_t island;
    guint place; /* in the arrears */
    bool is_made;
    bool is_on_timeline;
};

struct arrears {
    struct pointers bookings;
    guint leftover_count; /* of those that have been given back, and are still on the timeline */
};

struct lag {
    struct timeline *timeline;
    struct arrears *by_island;
    guint arrear_count; /* in all islands */
    guint leftover_count;
};

struct lag *lag_new(struct timeline *timeline);
void lag_free(struct lag *lag);

/* It takes over the placement, and is not yet made. */
struct lagging_booking *lag_add(struct lag *lag, struct placement placement, int64_t from_s,
                                int64_t until_s);
/* Makes it, or gives it back. */
void lag_set_made(struct lag *lag, struct lagging_booking *booking, bool is_made);
/* Frees one that is not made. */
void lag_drop(struct lag *lag, struct lagging_booking *booking);
/* For when the timeline goes too. It may be NULL. */
void lagging_booking_free(struct lagging_booking *booking);

/* Brings the plans of these node types up to date; NULL stands for all. */
void lag_catch_up(struct lag *lag, const struct bitset *node_types);

/* Whether the timeline may show less room on this node group than there is. */
bool lag_hides_room(const struct lag *lag, const struct node_group *node_group);
/* Makes `profile` the node's plan as it would be after catching up. */
void lag_true_profile(const struct lag *lag, int32_t node, struct profile *profile);

#include "engine/planner/timeline/lag.h"

struct lag *lag_new(struct timeline *timeline)
{
    struct lag lag = {timeline, g_new0(struct arrears, timeline->cluster->node_type_count)};
    return g_memdup2(&lag, sizeof lag);
}

void lag_free(struct lag *lag)
{
    for (int32_t i = 0; i < lag->timeline->cluster->node_type_count; i++)
        pointers_release(&lag->by_island[i].bookings);
    g_free(lag->by_island);
    g_free(lag);
}

static int32_t island_of(const struct lag *lag, int32_t node)
{
    const struct cluster *cluster = lag->timeline->cluster;
    return cluster->node_types[cluster->node_type_of_node[node]].island;
}

struct lagging_booking *lag_add(struct lag *lag, struct placement placement, int64_t from_s,
                                int64_t until_s)
{
    struct lagging_booking booking = {placement, from_s, until_s,
                                      island_of(lag, placement.shares[0].first_node)};
    g_assert(booking.island == island_of(lag, placement.shares[placement.count - 1].first_node));
    return g_memdup2(&booking, sizeof booking);
}

static void count_arrear(struct lag *lag, const struct lagging_booking *booking, int sign)
{
    lag->arrear_count += sign;
    lag->leftover_count += booking->is_on_timeline ? sign : 0;
    lag->by_island[booking->island].leftover_count += booking->is_on_timeline ? sign : 0;
}

static void strike_arrear(struct lag *lag, const struct lagging_booking *booking)
{
    struct lagging_booking *moved =
        pointers_remove(&lag->by_island[booking->island].bookings, booking->place);
    moved->place = booking->place;
    count_arrear(lag, booking, -1);
}

void lag_set_made(struct lag *lag, struct lagging_booking *booking, bool is_made)
{
    g_assert(booking->is_made != is_made);
    booking->is_made = is_made;
    if (is_made == booking->is_on_timeline) {
        strike_arrear(lag, booking);
        return;
    }
    booking->place = pointers_add(&lag->by_island[booking->island].bookings, booking);
    count_arrear(lag, booking, +1);
}

static int sign_of_arrear(const struct lagging_booking *booking)
{
    return booking->is_made ? -1 : +1;
}

static void settle_arrear(struct lag *lag, struct lagging_booking *booking)
{
    strike_arrear(lag, booking);
    timeline_add(lag->timeline, &booking->placement, booking->from_s, booking->until_s,
                 sign_of_arrear(booking));
    booking->is_on_timeline = booking->is_made;
}

void lag_drop(struct lag *lag, struct lagging_booking *booking)
{
    g_assert(!booking->is_made);
    if (booking->is_on_timeline)
        settle_arrear(lag, booking);
    lagging_booking_free(booking);
}

void lagging_booking_free(struct lagging_booking *booking)
{
    if (booking)
        g_free(booking->placement.shares);
    g_free(booking);
}

void lag_catch_up(struct lag *lag, const struct bitset *node_types)
{
    const struct cluster *cluster = lag->timeline->cluster;
    for (int32_t i = 0; lag->arrear_count > 0 && i < cluster->node_type_count; i++) {
        const struct pointers *bookings = &lag->by_island[cluster->node_types[i].island].bookings;
        while (bookings->count > 0 && (!node_types || bitset_has(node_types, i)))
            settle_arrear(lag, bookings->items[bookings->count - 1]);
    }
}

bool lag_hides_room(const struct lag *lag, const struct node_group *node_group)
{
    int32_t island = lag->timeline->cluster->node_types[node_group->node_type].island;
    return node_group->bookings > 0 && lag->by_island[island].leftover_count > 0;
}

void lag_true_profile(const struct lag *lag, int32_t node, struct profile *profile)
{
    profile_assign(profile, &node_groups_find(&lag->timeline->node_groups, node)->profile);
    const struct pointers *bookings = &lag->by_island[island_of(lag, node)].bookings;
    for (guint i = 0; i < bookings->count; i++) {
        const struct lagging_booking *booking = bookings->items[i];
        const struct node_share *share = placement_share_from(&booking->placement, node);
        if (share && share->first_node <= node)
            profile_add(profile, booking->from_s, booking->until_s, &share->each,
                        sign_of_arrear(booking));
    }
}

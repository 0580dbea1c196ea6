#include "engine/fairshare/fair_tree.h"

#include <math.h>

/* Levels this close are a tie that rounding has split. */
#define TIE_TOLERANCE 1e-9

struct ranking {
    struct standings *standings;
    int32_t unranked;
    int32_t rank;
    bool tied; /* the next user shares the last one's rank */
};

static bool competes(const struct standing *standing)
{
    return standing->node->user || standing->node->shares != SHARES_PARENT;
}

static double merit_of(const struct standing *standing)
{
    double shares = standing->node->shares;
    if (shares == 0)
        return 0;
    return shares == SHARES_PARENT || standing->usage <= 0 ? INFINITY : shares / standing->usage;
}

/* Its part of its arena's shares over its part of the usage, which compares across arenas. */
static double level_of(const struct standing *standing)
{
    if (standing->merit == 0 || isinf(standing->merit))
        return standing->merit;
    return standing->merit * standing->arena->usage / standing->arena->node->rival_shares;
}

void fair_tree_enter(struct standing *standing)
{
    standing->merit = merit_of(standing);
    if (competes(standing))
        g_ptr_array_add(standing->arena->rivals, standing);
    for (struct standing *above = standing->arena; above; above = above->arena)
        above->is_sorted = false;
}

static void swap_with_next(struct standing **rivals, guint place)
{
    struct standing *falling = rivals[place];
    struct standing *rising = rivals[place + 1];
    rivals[rising->place = place] = rising;
    rivals[falling->place = place + 1] = falling;
    rising->users_ahead = falling->users_ahead;
    falling->users_ahead += rising->node->user_count;
}

void fair_tree_move(struct standing *standing)
{
    standing->merit = merit_of(standing);
    if (!standing->arena->is_sorted || !competes(standing))
        return;
    struct standing **rivals = (struct standing **)standing->arena->rivals->pdata;
    guint last = standing->arena->rivals->len - 1;
    while (standing->place < last && rivals[standing->place + 1]->merit > standing->merit)
        swap_with_next(rivals, standing->place);
    while (standing->place > 0 && rivals[standing->place - 1]->merit < standing->merit)
        swap_with_next(rivals, standing->place - 1);
}

static int compare_merits(const void *left, const void *right)
{
    double a = (*(struct standing *const *)left)->merit;
    double b = (*(struct standing *const *)right)->merit;
    return (a < b) - (a > b);
}

static int compare_levels(const void *left, const void *right)
{
    double a = level_of(*(struct standing *const *)left);
    double b = level_of(*(struct standing *const *)right);
    return (a < b) - (a > b);
}

static const GPtrArray *sorted_rivals(struct standing *arena)
{
    if (arena->is_sorted)
        return arena->rivals;
    g_ptr_array_sort(arena->rivals, compare_merits);
    int32_t user_count = 0;
    for (guint place = 0; place < arena->rivals->len; place++) {
        struct standing *rival = arena->rivals->pdata[place];
        rival->place = place;
        rival->users_ahead = user_count;
        user_count += rival->node->user_count;
    }
    arena->is_sorted = true;
    return arena->rivals;
}

static bool ties_with(const struct standing *better, const struct standing *worse)
{
    if (better->arena == worse->arena)
        return worse->merit >= better->merit * (1 - TIE_TOLERANCE);
    return level_of(worse) >= level_of(better) * (1 - TIE_TOLERANCE);
}

static guint end_of_tie(const GPtrArray *rivals, guint first)
{
    guint end = first + 1;
    while (end < rivals->len && ties_with(rivals->pdata[first], rivals->pdata[end]))
        end++;
    return end;
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *rivals);

/* Tied users share a rank, and so does the best user of the accounts tied with them. The children
 * of tied accounts are ranked as one list. */
static void rank_tie(struct ranking *ranking, const GPtrArray *rivals, guint first, guint end)
{
    g_autoptr(GPtrArray) children = NULL;
    for (guint i = first; i < end; i++) {
        const struct standing *rival = rivals->pdata[i];
        if (!rival->node->user) {
            children = children ? children : g_ptr_array_new();
            g_ptr_array_extend(children, rival->rivals, NULL, NULL);
            continue;
        }
        ranking->rank = ranking->tied ? ranking->rank : ranking->unranked;
        standings_set_factor(ranking->standings, rival->node->index,
                             (double)ranking->rank / ranking->standings->tree->user_count);
        ranking->unranked--;
        ranking->tied = true;
    }
    if (children) {
        g_ptr_array_sort(children, compare_levels);
        rank_in_order(ranking, children);
    }
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *rivals)
{
    for (guint first = 0, end = 0; first < rivals->len; first = end) {
        int32_t unranked = ranking->unranked;
        end = end_of_tie(rivals, first);
        rank_tie(ranking, rivals, first, end);
        ranking->tied = ranking->tied && ranking->unranked == unranked;
    }
}

/* Goes down from the root, passing the users ahead, and ranks the first tie on the way or else the
 * user alone. Returns whether it has. */
static bool rank_on_the_way(struct ranking *ranking, const struct standing *standing)
{
    if (standing->arena->arena && rank_on_the_way(ranking, standing->arena))
        return true;
    const GPtrArray *rivals = sorted_rivals(standing->arena);
    guint first = standing->place;
    while (first > 0 && ties_with(rivals->pdata[first - 1], rivals->pdata[first]))
        first--;
    guint end = end_of_tie(rivals, first);
    while (end <= standing->place)
        end = end_of_tie(rivals, first = end);

    ranking->unranked -= ((const struct standing *)rivals->pdata[first])->users_ahead;
    if (end - first == 1 && !standing->node->user)
        return false;
    rank_tie(ranking, rivals, first, end);
    return true;
}

void fair_tree_rate(struct standings *standings, const struct standing *user)
{
    rank_on_the_way(&(struct ranking){standings, standings->tree->user_count}, user);
}

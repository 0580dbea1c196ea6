#include "engine/fairshare/fair_tree.h"

#include <math.h>

/* Levels this close are a tie that rounding has split. */
#define TIE_TOLERANCE 1e-9
/* So many are sorted again sooner than they are kept in order. */
#define FEW_USERS 4
/* A sort takes about as long as so many swaps for each sibling. */
#define SWAPS_PER_SORTED_SIBLING 16

struct ranking {
    struct fairshare_factors *factors;
    int32_t unranked;
    int32_t rank;
    bool tied; /* the next user shares the last one's rank */
};

/* A made-up account does not, as its user is rated for it. */
static bool competes(const struct share_entry *entry)
{
    const struct share_node *node = entry->node;
    return node->user ? node->rated == node->index : node->shares != SHARES_PARENT;
}

static double merit_of(const struct share_entry *entry)
{
    double shares = entry->node->shares;
    if (shares == 0)
        return 0;
    return shares == SHARES_PARENT || entry->usage <= 0 ? INFINITY : shares / entry->usage;
}

/* Its part of its level's shares over its part of the usage, which compares across levels. */
static double level_of(const struct share_entry *entry)
{
    if (entry->merit == 0 || isinf(entry->merit))
        return entry->merit;
    return entry->merit * entry->level->usage / entry->level->sibling_shares;
}

static void swap_with_next(struct share_entry **siblings, guint place)
{
    struct share_entry *falling = siblings[place];
    struct share_entry *rising = siblings[place + 1];
    siblings[rising->place = place] = rising;
    siblings[falling->place = place + 1] = falling;
    rising->users_ahead = falling->users_ahead;
    falling->users_ahead += rising->user_count;
}

void fair_tree_move(struct share_entry *entry)
{
    entry->merit = merit_of(entry);
    /* Most accounts have no waiting job, and so are not asked for their order. */
    entry->level->is_sorted &= entry->level->user_count > FEW_USERS;
    if (!entry->level->is_sorted || !competes(entry))
        return;
    struct share_entry **siblings = (struct share_entry **)entry->level->siblings->pdata;
    guint last = entry->level->siblings->len - 1;
    guint old_place = entry->place;
    while (entry->place < last && siblings[entry->place + 1]->merit > entry->merit)
        swap_with_next(siblings, entry->place);
    while (entry->place > 0 && siblings[entry->place - 1]->merit < entry->merit)
        swap_with_next(siblings, entry->place - 1);
    entry->level->swaps_left -= ABS((int64_t)entry->place - old_place);
    entry->level->is_sorted = entry->level->swaps_left >= 0;
}

void fair_tree_enter(struct share_entry *entry)
{
    GPtrArray *siblings = entry->level->siblings;
    if (competes(entry)) {
        const struct share_entry *last = siblings->len ? siblings->pdata[siblings->len - 1] : NULL;
        entry->place = siblings->len;
        entry->users_ahead = last ? last->users_ahead + last->user_count : 0;
        g_ptr_array_add(siblings, entry);
    }
    fair_tree_move(entry);
}

void fair_tree_recount(const struct share_entry *entry, int change)
{
    if (!entry->level->is_sorted || !competes(entry))
        return;
    const GPtrArray *siblings = entry->level->siblings;
    for (guint place = entry->place + 1; place < siblings->len; place++)
        ((struct share_entry *)siblings->pdata[place])->users_ahead += change;
}

static int compare_merits(const void *left, const void *right)
{
    double a = (*(struct share_entry *const *)left)->merit;
    double b = (*(struct share_entry *const *)right)->merit;
    return (a < b) - (a > b);
}

static int compare_levels(const void *left, const void *right)
{
    double a = level_of(*(struct share_entry *const *)left);
    double b = level_of(*(struct share_entry *const *)right);
    return (a < b) - (a > b);
}

static const GPtrArray *sorted_siblings(struct share_entry *level)
{
    level->swaps_left = (int64_t)level->siblings->len * SWAPS_PER_SORTED_SIBLING;
    if (level->is_sorted)
        return level->siblings;
    g_ptr_array_sort(level->siblings, compare_merits);
    int32_t user_count = 0;
    for (guint place = 0; place < level->siblings->len; place++) {
        struct share_entry *sibling = level->siblings->pdata[place];
        sibling->place = place;
        sibling->users_ahead = user_count;
        user_count += sibling->user_count;
    }
    level->is_sorted = true;
    return level->siblings;
}

static bool ties_with(const struct share_entry *better, const struct share_entry *worse)
{
    if (better->level == worse->level)
        return worse->merit >= better->merit * (1 - TIE_TOLERANCE);
    return level_of(worse) >= level_of(better) * (1 - TIE_TOLERANCE);
}

static guint end_of_tie(const GPtrArray *siblings, guint first)
{
    guint end = first + 1;
    while (end < siblings->len && ties_with(siblings->pdata[first], siblings->pdata[end]))
        end++;
    return end;
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *siblings);

/* Tied users share a rank, and so does the best user of the accounts tied with them. The children
 * of tied accounts are ranked as one list. */
static void rank_tie(struct ranking *ranking, const GPtrArray *siblings, guint first, guint end)
{
    g_autoptr(GPtrArray) children = NULL;
    for (guint i = first; i < end; i++) {
        const struct share_entry *sibling = siblings->pdata[i];
        if (!sibling->node->user) {
            children = children ? children : g_ptr_array_new();
            g_ptr_array_extend(children, sibling->siblings, NULL, NULL);
            continue;
        }
        ranking->rank = ranking->tied ? ranking->rank : ranking->unranked;
        int32_t user_count = share_entry_of(ranking->factors, 0)->user_count;
        factors_set(ranking->factors, sibling->node->index,
                    user_count > 0 ? (double)ranking->rank / user_count : 1);
        ranking->unranked -= sibling->user_count;
        ranking->tied = true;
    }
    if (children) {
        g_ptr_array_sort(children, compare_levels);
        rank_in_order(ranking, children);
    }
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *siblings)
{
    for (guint first = 0, end = 0; first < siblings->len; first = end) {
        int32_t unranked = ranking->unranked;
        end = end_of_tie(siblings, first);
        rank_tie(ranking, siblings, first, end);
        ranking->tied = ranking->tied && ranking->unranked == unranked;
    }
}

/* Goes down from the root, passing the users ahead, and ranks the first tie on the way or else the
 * user alone. Returns whether it has. */
static bool rank_on_the_way(struct ranking *ranking, const struct share_entry *entry)
{
    if (entry->level->level && rank_on_the_way(ranking, entry->level))
        return true;
    const GPtrArray *siblings = sorted_siblings(entry->level);
    guint first = entry->place;
    while (first > 0 && ties_with(siblings->pdata[first - 1], siblings->pdata[first]))
        first--;
    guint end = end_of_tie(siblings, first);
    while (end <= entry->place)
        end = end_of_tie(siblings, first = end);

    ranking->unranked -= ((const struct share_entry *)siblings->pdata[first])->users_ahead;
    if (end - first == 1 && !entry->node->user)
        return false;
    rank_tie(ranking, siblings, first, end);
    return true;
}

void fair_tree_rate(struct fairshare_factors *factors, const struct share_entry *user)
{
    rank_on_the_way(&(struct ranking){factors, share_entry_of(factors, 0)->user_count}, user);
}

#include "engine/fairshare/fair_tree.h"

#include <math.h>

/* Levels this close are a tie that rounding has split. */
#define TIE_TOLERANCE 1e-9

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

static bool is_unbeatable(const struct share_entry *entry)
{
    return entry->node->shares == SHARES_PARENT || (entry->node->shares > 0 && entry->usage <= 0);
}

static double merit_of(const struct share_entry *entry)
{
    if (is_unbeatable(entry))
        return INFINITY;
    return entry->node->shares == 0 ? 0 : entry->node->shares / entry->usage;
}

/* Its part of its level's shares over its part of the usage, which compares across levels. */
static double level_of(const struct share_entry *entry)
{
    double merit = merit_of(entry);
    if (merit == 0 || isinf(merit))
        return merit;
    return merit * entry->level->usage / entry->level->sibling_shares;
}

static bool is_on_ladder(const struct share_entry *entry)
{
    return entry->level->ladder.root && competes(entry);
}

static void add_to_ladder(struct share_entry *entry)
{
    ladder_add(&entry->level->ladder, &entry->rung, merit_of(entry), entry->user_count);
}

void fair_tree_enter(struct share_entry *entry)
{
    if (competes(entry))
        g_ptr_array_add(entry->level->siblings, entry);
    if (is_on_ladder(entry))
        add_to_ladder(entry);
}

void fair_tree_move(struct share_entry *entry)
{
    if (is_on_ladder(entry))
        ladder_move(&entry->level->ladder, &entry->rung, merit_of(entry));
}

void fair_tree_recount(struct share_entry *entry, int change)
{
    if (is_on_ladder(entry))
        rung_add_weight(&entry->rung, change);
}

static int compare_levels(const void *left, const void *right)
{
    double a = level_of(*(struct share_entry *const *)left);
    double b = level_of(*(struct share_entry *const *)right);
    return (a < b) - (a > b);
}

static bool ties_with(const struct share_entry *better, const struct share_entry *worse)
{
    if (better->level == worse->level)
        return merit_of(worse) >= merit_of(better) * (1 - TIE_TOLERANCE);
    return level_of(worse) >= level_of(better) * (1 - TIE_TOLERANCE);
}

static void rank_in_order(struct ranking *ranking, struct share_entry **entries, guint count);

/* Tied users share a rank, and so does the best user of the accounts tied with them. The children
 * of tied accounts are ranked as one list. */
static void rank_tie(struct ranking *ranking, struct share_entry **tied, guint count)
{
    g_autoptr(GPtrArray) children = NULL;
    for (guint i = 0; i < count; i++) {
        if (!tied[i]->node->user) {
            children = children ? children : g_ptr_array_new();
            g_ptr_array_extend(children, tied[i]->siblings, NULL, NULL);
            continue;
        }
        ranking->rank = ranking->tied ? ranking->rank : ranking->unranked;
        int32_t user_count = share_entry_of(ranking->factors, 0)->user_count;
        factors_set(ranking->factors, tied[i]->node->index,
                    user_count > 0 ? (double)ranking->rank / user_count : 1);
        ranking->unranked -= tied[i]->user_count;
        ranking->tied = true;
    }
    if (children) {
        g_ptr_array_sort(children, compare_levels);
        rank_in_order(ranking, (struct share_entry **)children->pdata, children->len);
    }
}

static void rank_in_order(struct ranking *ranking, struct share_entry **entries, guint count)
{
    for (guint first = 0, end = 0; first < count; first = end) {
        int32_t unranked = ranking->unranked;
        for (end = first + 1; end < count && ties_with(entries[first], entries[end]);)
            end++;
        rank_tie(ranking, entries + first, end - first);
        ranking->tied = ranking->tied && ranking->unranked == unranked;
    }
}

static bool rungs_tie(const struct rung *better, const struct rung *worse)
{
    return better && worse && worse->score >= better->score * (1 - TIE_TOLERANCE);
}

/* Ties are cut from the top, each as long as its members tie with its first. */
static struct rung *first_of_tie(struct rung *own)
{
    struct rung *first = own;
    while (rungs_tie(first->above, first))
        first = first->above;
    for (struct rung *rung = first; rung != own->below; rung = rung->below)
        first = rungs_tie(first, rung) ? first : rung;
    return first;
}

static void rank_tie_from(struct ranking *ranking, struct rung *first)
{
    g_autoptr(GPtrArray) tied = g_ptr_array_new();
    for (struct rung *rung = first; rungs_tie(first, rung); rung = rung->below)
        g_ptr_array_add(tied, (char *)rung - offsetof(struct share_entry, rung));
    rank_tie(ranking, (struct share_entry **)tied->pdata, tied->len);
}

/* Goes down from the root, passing the users ahead. Where it meets a tie it ranks all users of that
 * instead, and returns true. */
static bool rank_on_the_way(struct ranking *ranking, struct share_entry *entry)
{
    struct share_entry *level = entry->level;
    if (level->level && rank_on_the_way(ranking, level))
        return true;
    if (level->siblings->len == 1)
        return false;
    /* Most accounts have no waiting job, and so are never asked for their order. */
    for (guint i = 0, count = level->ladder.root ? 0 : level->siblings->len; i < count; i++)
        add_to_ladder(level->siblings->pdata[i]);
    struct rung *first = first_of_tie(&entry->rung);
    ranking->unranked -= rung_weight_above(first);
    if (!rungs_tie(first, first->below))
        return false;
    rank_tie_from(ranking, first);
    return true;
}

/* A user who has used nothing is first in their account, and so on up while that has used nothing
 * either. On a large site that tie has most users in it, and none of them need be looked at. */
void fair_tree_rate(struct fairshare_factors *factors, struct share_entry *user)
{
    struct ranking ranking = {factors, share_entry_of(factors, 0)->user_count};
    struct share_entry *entry = user;
    while (entry->level && is_unbeatable(entry))
        entry = entry->level;
    if (!entry->level || !rank_on_the_way(&ranking, entry))
        rank_tie(&ranking, &user, 1);
}

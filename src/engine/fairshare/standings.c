#include "engine/fairshare/standings.h"

#include "engine/fairshare/fair_tree.h"

#include <math.h>

static void standing_free(void *data)
{
    struct standing *standing = data;
    g_clear_pointer(&standing->rivals, g_ptr_array_unref);
    g_free(standing);
}

struct standings standings_new(const struct share_tree *tree)
{
    struct standings standings = {tree, g_ptr_array_new_with_free_func(standing_free)};
    standings_catch_up(&standings);
    return standings;
}

void standings_release(struct standings *standings)
{
    g_ptr_array_unref(standings->all);
}

void standings_catch_up(struct standings *standings)
{
    while (standings->all->len < standings->tree->nodes->len) {
        struct standing *standing = g_new0(struct standing, 1);
        const struct share_node *node = standings->tree->nodes->pdata[standings->all->len];
        standing->node = node;
        standing->rivals = node->user ? NULL : g_ptr_array_new();
        if (node->parent) {
            standing->parent = standing_of(standings, node->parent->index);
            standing->arena = standing_of(standings, node->arena->index);
            fair_tree_enter(standing);
        }
        g_ptr_array_add(standings->all, standing);
        standings->version++;
    }
}

void standings_set_usage(struct standings *standings, int32_t index, double usage)
{
    struct standing *user = standing_of(standings, index);
    double before = user->usage;
    if (usage == before)
        return;
    standings->version++;
    for (struct standing *standing = user; standing; standing = standing->parent) {
        standing->spending_count += (usage > 0) - (before > 0);
        if (standing == user || (standing->spending_count == 1 && usage > 0))
            standing->usage = usage;
        else
            standing->usage = standing->spending_count ? standing->usage + (usage - before) : 0;
        if (standing->parent)
            fair_tree_move(standing);
    }
}

static double fraction(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

double standing_share_fraction(const struct standing *standing)
{
    if (!standing->parent)
        return 1;
    if (standing->node->shares == SHARES_PARENT)
        return standing_share_fraction(standing->arena);
    return fraction(standing->node->shares, standing->arena->node->rival_shares);
}

double standing_usage_fraction(const struct standing *standing)
{
    return fraction(standing->usage, standing->parent ? standing->arena->usage : standing->usage);
}

/* Of the whole cluster. */
struct effective {
    double share;
    double usage;
};

static struct effective effective_of(const struct standing *standing, double all_usage)
{
    double used = fraction(standing->usage, all_usage);
    if (!standing->parent)
        return (struct effective){1, used};
    struct effective arena = effective_of(standing->arena, all_usage);
    if (standing->node->shares == SHARES_PARENT)
        return arena;
    double share = standing_share_fraction(standing);
    double pull = standing->arena->parent ? share : 0;
    return (struct effective){arena.share * share, used + (arena.usage - used) * pull};
}

static double classic_factor(const struct standings *standings, const struct standing *standing)
{
    struct effective own = effective_of(standing, standing_of(standings, 0)->usage);
    return own.share > 0 ? exp2(-own.usage / own.share) : 0;
}

void standings_set_factor(struct standings *standings, int32_t index, double factor)
{
    standing_of(standings, index)->factor = factor;
    standing_of(standings, index)->rated_version = standings->version;
}

double standings_factor(struct standings *standings, int32_t index)
{
    struct standing *standing = standing_of(standings, index);
    if (standing->rated_version == standings->version)
        return standing->factor;
    if (standings->tree->policy->fairshare.classic && standing->parent)
        standings_set_factor(standings, index, classic_factor(standings, standing));
    else if (standing->node->user)
        fair_tree_rate(standings, standing);
    else
        return NAN;
    return standing->factor;
}

#include "engine/fairshare/competitors.h"

#define LONGEST_MEMORY_S (10 * DAY_S)

static const struct share_node *rated_as(const struct fairshare *fairshare, int32_t holder)
{
    const struct share_node *node = fairshare->tree.nodes->pdata[holder];
    return fairshare->tree.nodes->pdata[node->rated];
}

/* The node itself, or the account above it, that competes at this level; else NULL. */
static const struct share_node *side_at(const struct share_node *level,
                                        const struct share_node *node)
{
    while (node && node->level != level)
        node = node->level;
    return node;
}

int32_t competitor_of(const struct fairshare *fairshare, int32_t holder, int32_t other)
{
    const struct share_node *competitor = rated_as(fairshare, other);
    const struct share_node *own = NULL;
    while (!(own = side_at(competitor->level, rated_as(fairshare, holder))))
        competitor = competitor->level;
    bool competes = own != competitor && own->shares != SHARES_PARENT && competitor->shares > 0;
    return competes ? competitor->index : NO_COMPETITOR;
}

static double usage_of(const struct fairshare *fairshare, const struct share_node *node)
{
    return share_entry_of(&fairshare->factors, node->index)->usage * fairshare->usage.unit;
}

double competitor_is_owed(struct fairshare *fairshare, int32_t competitor, int32_t holder,
                          double holders_usage_to_come, int64_t now_s)
{
    fairshare_refresh(fairshare, now_s);
    const struct share_node *other = fairshare->tree.nodes->pdata[competitor];
    const struct share_node *own = side_at(other->level, rated_as(fairshare, holder));
    g_assert(own && own != other);
    if (own->shares == 0)
        return INFINITY;
    double due = (usage_of(fairshare, own) + holders_usage_to_come) * other->shares / own->shares;
    return due - usage_of(fairshare, other);
}

/* For how long a steady rate counts in full. */
static double remembered_s(const struct fairshare_rules *rules)
{
    double time_s = LONGEST_MEMORY_S;
    if (rules->half_life_s > 0)
        time_s = MIN(time_s, (double)rules->half_life_s / G_LN2);
    return rules->window_s > 0 ? MIN(time_s, (double)rules->window_s) : time_s;
}

double holder_part_of_all_usage(struct fairshare *fairshare, int32_t holder, double least_rate,
                                int64_t now_s)
{
    g_assert(!fairshare->is_forgone);
    fairshare_refresh(fairshare, now_s);
    double all = MAX(usage_of(fairshare, fairshare->tree.nodes->pdata[0]),
                     least_rate * remembered_s(fairshare->usage.rules));
    return all > 0 ? factor_rounded(usage_of(fairshare, rated_as(fairshare, holder)) / all) : 0;
}

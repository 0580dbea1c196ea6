#include "engine/fair_tree.h"

/* Levels this close are a tie that rounding has split. */
#define TIE_TOLERANCE 1e-9

struct ranking {
    struct standing *standings;
    int32_t user_count;
    int32_t unranked;
    int32_t rank;
    bool tied; /* the next user shares the last one's rank */
};

static double level_of(const struct ranking *ranking, const struct share_node *node)
{
    return ranking->standings[node->index].level;
}

static int compare_levels(const void *left, const void *right, void *ranking)
{
    double a = level_of(ranking, *(struct share_node *const *)left);
    double b = level_of(ranking, *(struct share_node *const *)right);
    return (a < b) - (a > b);
}

/* Decay keeps the order, so few rivals move between refreshes and insertion beats a full sort. */
static void resort(const struct ranking *ranking, GPtrArray *rivals)
{
    for (guint i = 1; i < rivals->len; i++) {
        void *node = rivals->pdata[i];
        guint place = i;
        for (; place > 0 && level_of(ranking, rivals->pdata[place - 1]) < level_of(ranking, node);
             place--)
            rivals->pdata[place] = rivals->pdata[place - 1];
        rivals->pdata[place] = node;
    }
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *rivals);

/* Tied users share a rank, and so does the best user of the accounts tied with them. The children
 * of tied accounts are ranked as one list. */
static void rank_tie(struct ranking *ranking, struct share_node *const *tie, guint count)
{
    if (count == 1 && !tie[0]->user) {
        resort(ranking, tie[0]->rivals);
        rank_in_order(ranking, tie[0]->rivals);
        return;
    }
    g_autoptr(GPtrArray) children = NULL;
    for (guint i = 0; i < count; i++) {
        if (!tie[i]->user) {
            children = children ? children : g_ptr_array_new();
            g_ptr_array_extend(children, tie[i]->rivals, NULL, NULL);
            continue;
        }
        ranking->rank = ranking->tied ? ranking->rank : ranking->unranked;
        ranking->standings[tie[i]->index].factor = (double)ranking->rank / ranking->user_count;
        ranking->unranked--;
        ranking->tied = true;
    }
    if (children) {
        g_ptr_array_sort_with_data(children, compare_levels, ranking);
        rank_in_order(ranking, children);
    }
}

static void rank_in_order(struct ranking *ranking, const GPtrArray *rivals)
{
    struct share_node *const *nodes = (struct share_node *const *)rivals->pdata;
    for (guint first = 0, end = 1; first < rivals->len; first = end++) {
        double least_tied = level_of(ranking, nodes[first]) * (1 - TIE_TOLERANCE);
        while (end < rivals->len && level_of(ranking, nodes[end]) >= least_tied)
            end++;
        int32_t unranked = ranking->unranked;
        rank_tie(ranking, nodes + first, end - first);
        ranking->tied = ranking->tied && ranking->unranked == unranked;
    }
}

void fair_tree_rank(const struct share_tree *tree, struct standing *standings)
{
    struct ranking ranking = {standings, tree->user_count, tree->user_count};
    rank_tie(&ranking, (struct share_node *const *)tree->nodes->pdata, 1);
}

/* Each user's and account's usage, and the fair-share factors that follow from it. A factor is
 * worked out when it is asked for, so a refresh costs nothing for users who are idle. */
#pragma once

#include "engine/fairshare/share_tree.h"

struct standing {
    const struct share_node *node;
    struct standing *parent;
    struct standing *arena;
    double usage;           /* in any one unit: only ratios count */
    int32_t spending_count; /* users in it with some usage, so that rounding leaves none behind */
    double factor;
    int64_t rated_version;

    /* Fair Tree. */
    double merit;      /* shares / usage */
    GPtrArray *rivals; /* those that compete here; by falling merit while `is_sorted` */
    bool is_sorted;
    guint place;         /* among its arena's rivals */
    int32_t users_ahead; /* in the rivals before it */
};

struct standings {
    const struct share_tree *tree;
    GPtrArray *all; /* indexed like the tree's nodes */
    int64_t version;
};

struct standings standings_new(const struct share_tree *tree);
void standings_release(struct standings *standings);
/* Takes in the nodes that the tree has gained. */
void standings_catch_up(struct standings *standings);

static inline struct standing *standing_of(const struct standings *standings, int32_t index)
{
    return standings->all->pdata[index];
}

/* For a user. */
void standings_set_usage(struct standings *standings, int32_t index, double usage);

/* Fair Tree has no factor for an account, and gives NAN. */
double standings_factor(struct standings *standings, int32_t index);
/* Makes this the user's factor until the next change. */
void standings_set_factor(struct standings *standings, int32_t index, double factor);

/* Its part of the shares and of the usage, among its rivals. */
double standing_share_fraction(const struct standing *standing);
double standing_usage_fraction(const struct standing *standing);

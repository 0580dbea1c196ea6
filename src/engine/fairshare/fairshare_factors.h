/* Each user's and account's usage, and the fair-share factors that follow from it. A factor is
 * worked out when it is asked for, so a refresh costs nothing for users who are idle.
 *
 * A user counts if the policy lists them, or they have usage or jobs. Merely having been seen must
 * move nobody's factor, or a refused job would, and a restart would move it back. */
#pragma once

#include "base/ladder.h"
#include "engine/fairshare/share_tree.h"

#include <math.h>

struct burden {
    double usage_factor;
    bool is_behind; /* the user's account has had less for its shares than others */
    int64_t version;
};

/* Sums over the siblings that have shares, which give the usage for each share that is typical. */
struct norm {
    double unit; /* of usage, so that squares stay in range; 0: they must be summed afresh */
    double usage;
    double squares; /* of usage, each over its shares */
    double fresh_squares;
};

struct share_entry {
    const struct share_node *node;
    struct share_entry *parent;
    struct share_entry *level;
    double usage;           /* in any one unit: only ratios count */
    int32_t spending_count; /* users in it with some usage, so that rounding leaves none behind */
    int32_t user_count;     /* users in it who count */
    double sibling_shares;  /* of those that count and compete here */
    double factor;
    int64_t rated_version;

    /* For burden.c. */
    struct burden burden;
    struct norm norm;

    /* Fair Tree. */
    GPtrArray *siblings;  /* those that compete here */
    struct ladder ladder; /* the same, once their order has been asked for */
    struct rung rung;     /* on its level's: it scores its merit, and weighs its count of users */
};

struct fairshare_factors {
    const struct share_tree *tree;
    GPtrArray *all; /* indexed like the tree's nodes */
    int64_t version;
};

/* A sum of usages, after one of them has changed. The count of those above 0 is kept too, so that
 * rounding leaves nothing behind of others that have gone. */
static inline double usage_sum_after(double sum, int32_t *spending_count, double before,
                                     double usage)
{
    *spending_count += (usage > 0) - (before > 0);
    if (*spending_count == 1 && usage > 0)
        return usage;
    return *spending_count ? MAX(sum + (usage - before), 0) : 0;
}

struct fairshare_factors factors_new(const struct share_tree *tree);
void factors_release(struct fairshare_factors *factors);
/* Takes in the nodes that the tree has gained. */
void factors_catch_up(struct fairshare_factors *factors);

static inline struct share_entry *share_entry_of(const struct fairshare_factors *factors,
                                                 int32_t index)
{
    return factors->all->pdata[index];
}

/* Equal usage that was added up in another order must give an equal factor. */
static inline double factor_rounded(double factor)
{
    return round(factor * 0x1p32) / 0x1p32;
}

/* For a user. */
void factors_set_usage(struct fairshare_factors *factors, int32_t index, double usage);
/* After the user's job_count has changed. */
void factors_recount(struct fairshare_factors *factors, int32_t index);

/* Fair Tree has no factor for an account, and gives NAN. */
double factors_get(struct fairshare_factors *factors, int32_t index);
/* Makes this the user's factor until the next change. */
void factors_set(struct fairshare_factors *factors, int32_t index, double factor);

/* Its part of the shares and of the usage, among its siblings. */
double share_entry_share_fraction(const struct share_entry *entry);
double share_entry_usage_fraction(const struct share_entry *entry);

/* The tree of accounts and their users, with their shares. */
#pragma once

#include "model/policy.h"

/* An account, or one user within an account. */
struct share_node {
    int32_t index; /* greater than its parent's */
    const char *account;
    const char *user; /* NULL for an account */
    double shares;    /* or SHARES_PARENT */
    struct share_node *parent;
    GPtrArray *children;
    GHashTable *users; /* an account's children by user name */
    /* An account with shares `parent` is transparent: its children compete one level up. */
    struct share_node *level;
    int32_t
        rated; /* the index of the node whose factor and usage this one shares; mostly its own */
    bool is_listed;    /* by name, in the policy */
    int64_t job_count; /* the eligible and running jobs in it that take CPUs */
};

struct share_tree {
    const struct policy *policy;
    GPtrArray *nodes; /* the first is the root */
    GHashTable *accounts;
    GStringChunk *names;
};

struct share_tree share_tree_new(const struct policy *policy);
void share_tree_release(struct share_tree *tree);

/* Adds the user, and the account, at first sight. An account that the policy has dropped gets no
 * shares, but keeps its usage.
 *
 * Where the policy lists no accounts anyone can make one up, so all of a user's are rated as one:
 * the one that bears the user's name. The others only keep their usage apart, for a later policy.
 */
const struct share_node *share_tree_user(struct share_tree *tree, const char *account,
                                         const char *user);

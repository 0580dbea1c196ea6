/* Ways into a policy's lists, so that admitting a job takes no longer on a site with thousands of
 * accounts, QOS or limits. policy_index makes them. */
#pragma once

#include "model/policy.h"

/* Limits are filed under the names in the first of these lists that their `where` has. */
enum limit_file {
    FILED_BY_USER,
    FILED_BY_ACCOUNT,
    FILED_BY_GROUP,
    FILED_BY_QOS,
    FILED_BY_PARTITION_OR_NONE, /* all under "" */
    LIMIT_FILES,
};

struct policy_index {
    /* By name. */
    GHashTable *nodes;
    GHashTable *partitions;
    GHashTable *qos;
    GHashTable *accounts;

    /* The first account that lists each user, that lists each group, and that is open to all. */
    GHashTable *first_accounts_of_users;
    GHashTable *first_accounts_of_groups;
    const struct account *first_open_account;

    GHashTable *limits[LIMIT_FILES]; /* from a name to a GPtrArray of struct limit */
    GHashTable *long_lists;          /* from a selector's name_list to the set of its names */
    GPtrArray *automatic_qos;
    double top_qos_priority;
    double top_partition_priority;
};

/* The set of its names, if this is a long list of one of the policy's selectors; otherwise NULL. */
GHashTable *policy_long_list(const struct policy *policy, name_list names);

void policy_index_free(struct policy_index *index);

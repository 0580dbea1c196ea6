/* Who a policy's lists of users, groups, accounts, partitions and QOS speak of. */
#pragma once

#include "model/policy.h"

/* What is known of a job or a caller. A NULL field matches no list. */
struct identity {
    const char *user;
    const char *groups; /* `a,b,c` */
    const char *account;
    const char *partition;
    const char *qos;
};

bool selector_is_given(const struct selector *selector);
bool selector_matches_any(const struct policy *policy, const struct selector *selector,
                          const struct identity *who);
/* True also where no list is given. */
bool selector_matches_all(const struct policy *policy, const struct selector *selector,
                          const struct identity *who);

/* Whether `account` is `ancestor` or lies under it. */
bool account_is_within(const struct policy *policy, const char *account, const char *ancestor);
/* Whether the user coordinates this account or one above it. */
bool account_has_coordinator(const struct policy *policy, const char *account, const char *user);
bool account_lists(const struct account *account, const char *user);
bool account_admits(const struct account *account, const struct identity *who);
/* The first of the policy's accounts that admits them, or NULL. */
const struct account *default_account(const struct policy *policy, const struct identity *who);

/* Whether one of `names` is this partition or routes to it. */
bool partition_is_among(const struct policy *policy, const char *partition, name_list names);

bool qos_is_open_to(const struct policy *policy, const struct qos *qos, const struct identity *who);
/* The first QOS whose `auto` matches such a job, or NULL: among those for overdrawn accounts, or
 * among the others. */
const struct qos *automatic_qos(const struct policy *policy, const struct identity *who,
                                int64_t cpus, bool for_overdraft);

/* Whether any QOS, or any partition, may evict jobs. */
bool preempts_by_qos(const struct policy *policy);
bool preempts_by_partition(const struct policy *policy);

/* The limits that bind them, in the policy's order; NULL if it has none at all. Unref it. */
GPtrArray *limits_binding(const struct policy *policy, const struct identity *who);

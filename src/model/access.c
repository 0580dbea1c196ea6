#include "model/access.h"

#include "base/text.h"
#include "model/policy_index.h"

#include <stdlib.h>
#include <string.h>

static bool is_listed(const struct policy *policy, const char *name, name_list names)
{
    GHashTable *set = name ? policy_long_list(policy, names) : NULL;
    return set ? g_hash_table_contains(set, name) : name_list_has(names, name);
}

static bool has_any_group(name_list names, const char *groups)
{
    for (; names && *names; names++)
        if (text_list_has(groups, *names))
            return true;
    return false;
}

static bool any_group_is_listed(const struct policy *policy, const char *groups, name_list names)
{
    GHashTable *set = groups ? policy_long_list(policy, names) : NULL;
    if (!set)
        return has_any_group(names, groups);
    g_auto(GStrv) own = g_strsplit(groups, ",", -1);
    for (char **group = own; *group; group++)
        if (g_hash_table_contains(set, *group))
            return true;
    return false;
}

/* NULL at the top. */
static const char *parent_of(const struct policy *policy, const char *account)
{
    const struct account *entry = policy_account(policy, account);
    return entry ? entry->parent : NULL;
}

static bool account_is_among(const struct policy *policy, const char *account, name_list names)
{
    while (names && account && !is_listed(policy, account, names))
        account = parent_of(policy, account);
    return names && account;
}

bool partition_is_among(const struct policy *policy, const char *partition, name_list names)
{
    for (; partition && names && *names; names++) {
        if (strcmp(*names, partition) == 0)
            return true;
        const struct partition *named = policy_partition(policy, *names);
        if (named && partition_is_among(policy, partition, named->route))
            return true;
    }
    return false;
}

static int count_given(const struct selector *selector)
{
    return !!selector->users + !!selector->groups + !!selector->accounts + !!selector->partitions +
           !!selector->qos;
}

static int count_matching(const struct policy *policy, const struct selector *selector,
                          const struct identity *who)
{
    return is_listed(policy, who->user, selector->users) +
           any_group_is_listed(policy, who->groups, selector->groups) +
           account_is_among(policy, who->account, selector->accounts) +
           partition_is_among(policy, who->partition, selector->partitions) +
           is_listed(policy, who->qos, selector->qos);
}

bool selector_is_given(const struct selector *selector)
{
    return count_given(selector) > 0;
}

bool selector_matches_any(const struct policy *policy, const struct selector *selector,
                          const struct identity *who)
{
    return count_matching(policy, selector, who) > 0;
}

bool selector_matches_all(const struct policy *policy, const struct selector *selector,
                          const struct identity *who)
{
    int given = count_given(selector);
    return given == 0 || count_matching(policy, selector, who) == given;
}

bool account_is_within(const struct policy *policy, const char *account, const char *ancestor)
{
    while (account && strcmp(account, ancestor) != 0)
        account = parent_of(policy, account);
    return account != NULL;
}

bool account_has_coordinator(const struct policy *policy, const char *account, const char *user)
{
    const struct account *entry = policy_account(policy, account);
    while (entry && !name_list_has(entry->coordinators, user))
        entry = policy_account(policy, entry->parent);
    return entry != NULL;
}

bool account_lists(const struct account *account, const char *user)
{
    return user && account->member_count > 0 &&
           bsearch(&user, account->sorted_users, account->member_count, sizeof user,
                   text_compare_pointed_to);
}

bool account_admits(const struct account *account, const struct identity *who)
{
    return account->open_to_all || account_lists(account, who->user) ||
           has_any_group(account->groups, who->groups);
}

static const struct account *earlier(const struct account *a, const struct account *b)
{
    return !a || (b && b < a) ? b : a;
}

/* NULL where there is nothing to find. */
static GStrv groups_to_look_up(GHashTable *by_group, const char *groups)
{
    return groups && g_hash_table_size(by_group) > 0 ? g_strsplit(groups, ",", -1) : NULL;
}

static const struct account *first_account_of_groups(const struct policy *policy,
                                                     const char *groups)
{
    GHashTable *firsts = policy->index->first_accounts_of_groups;
    g_auto(GStrv) names = groups_to_look_up(firsts, groups);
    const struct account *first = NULL;
    for (char **name = names; name && *name; name++)
        first = earlier(first, g_hash_table_lookup(firsts, *name));
    return first;
}

const struct account *default_account(const struct policy *policy, const struct identity *who)
{
    const struct account *stated =
        who->user ? g_hash_table_lookup(policy->default_accounts, who->user) : NULL;
    if (stated && account_admits(stated, who))
        return stated;
    const struct account *listing =
        who->user ? g_hash_table_lookup(policy->index->first_accounts_of_users, who->user) : NULL;
    return earlier(earlier(listing, policy->index->first_open_account),
                   first_account_of_groups(policy, who->groups));
}

bool preempts_by_qos(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->qos_count; i++)
        if (policy->qos[i].preempts && *policy->qos[i].preempts)
            return true;
    return false;
}

bool preempts_by_partition(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->partition_count; i++)
        if (policy->partitions[i].preempts && *policy->partitions[i].preempts)
            return true;
    return false;
}

bool qos_is_open_to(const struct policy *policy, const struct qos *qos, const struct identity *who)
{
    return !selector_is_given(&qos->allow) || selector_matches_any(policy, &qos->allow, who);
}

const struct qos *automatic_qos(const struct policy *policy, const struct identity *who,
                                int64_t cpus, bool for_overdraft)
{
    const GPtrArray *all = policy->index->automatic_qos;
    for (guint i = 0; i < all->len; i++) {
        const struct qos *qos = all->pdata[i];
        const struct qos_auto *rule = &qos->automatic;
        if (rule->negative_balance == for_overdraft && cpus >= rule->min_cpus &&
            cpus <= rule->max_cpus &&
            (!rule->partitions || partition_is_among(policy, who->partition, rule->partitions)) &&
            qos_is_open_to(policy, qos, who))
            return qos;
    }
    return NULL;
}

static bool limit_binds(const struct policy *policy, const struct limit *limit,
                        const struct identity *who)
{
    if (!selector_matches_all(policy, &limit->where, who) ||
        selector_matches_any(policy, &limit->except, who))
        return false;
    const struct qos *qos = policy_qos(policy, who->qos);
    return limit->where.qos || !qos || !(qos->flags & QOS_RUN_NOW);
}

static void gather(GPtrArray *limits, GHashTable *file, const char *name)
{
    GPtrArray *filed = name && g_hash_table_size(file) ? g_hash_table_lookup(file, name) : NULL;
    if (filed)
        g_ptr_array_extend(limits, filed, NULL, NULL);
}

/* In any order, and some more than once. */
static GPtrArray *limits_filed_for(const struct policy *policy, const struct identity *who)
{
    GHashTable *const *files = policy->index->limits;
    GPtrArray *limits = g_ptr_array_new();
    gather(limits, files[FILED_BY_USER], who->user);
    for (const char *name = who->account; name; name = parent_of(policy, name))
        gather(limits, files[FILED_BY_ACCOUNT], name);
    g_auto(GStrv) groups = groups_to_look_up(files[FILED_BY_GROUP], who->groups);
    for (char **group = groups; group && *group; group++)
        gather(limits, files[FILED_BY_GROUP], *group);
    gather(limits, files[FILED_BY_QOS], who->qos);
    gather(limits, files[FILED_BY_PARTITION_OR_NONE], "");
    return limits;
}

static int compare_places(const void *left, const void *right)
{
    const struct limit *a = *(const struct limit *const *)left;
    const struct limit *b = *(const struct limit *const *)right;
    return (a > b) - (a < b);
}

GPtrArray *limits_binding(const struct policy *policy, const struct identity *who)
{
    if (policy->limit_count == 0)
        return NULL;
    GPtrArray *limits = limits_filed_for(policy, who);
    g_ptr_array_sort(limits, compare_places);
    guint count = 0;
    for (guint i = 0; i < limits->len; i++)
        if ((count == 0 || limits->pdata[i] != limits->pdata[count - 1]) &&
            limit_binds(policy, limits->pdata[i], who))
            limits->pdata[count++] = limits->pdata[i];
    g_ptr_array_set_size(limits, (gint)count);
    return limits;
}

#include "rules.h"

#include <string.h>

struct who who_is(const struct auditor *auditor, const struct job *job)
{
    const struct job_request *request = job->request;
    const struct terms *terms = terms_of(auditor, job);
    if (job->phase == RUNNING)
        return (struct who){request->user, request->groups, job->run.account, job->run.partition,
                            job->run.qos};
    return (struct who){request->user, request->groups, terms->account, terms->partition->name,
                        terms->qos->name};
}

bool is_listed(name_list names, const char *name)
{
    return names && name && g_strv_contains(names, name);
}

static bool lists_group(name_list names, const char *groups)
{
    g_auto(GStrv) each = names ? g_strsplit(groups, ",", -1) : NULL;
    for (char **group = each; group && *group; group++)
        if (is_listed(names, *group))
            return true;
    return false;
}

static bool lists_account(const struct policy *policy, name_list names, const char *name)
{
    const struct account *account = names && name ? policy_account(policy, name) : NULL;
    return is_listed(names, name) || (account && lists_account(policy, names, account->parent));
}

bool lists_partition(const struct policy *policy, name_list names, const char *partition)
{
    for (name_list name = names; name && *name; name++)
        if (lists_partition(policy, policy_partition(policy, *name)->route, partition))
            return true;
    return is_listed(names, partition);
}

static int32_t given_count(const struct selector *lists)
{
    return !!lists->users + !!lists->groups + !!lists->accounts + !!lists->partitions +
           !!lists->qos;
}

static int32_t match_count(const struct policy *policy, const struct selector *lists,
                           struct who who)
{
    return is_listed(lists->users, who.user) + lists_group(lists->groups, who.groups) +
           lists_account(policy, lists->accounts, who.account) +
           lists_partition(policy, lists->partitions, who.partition) +
           is_listed(lists->qos, who.qos);
}

bool any_list_matches(const struct policy *policy, const struct selector *lists, struct who who)
{
    return match_count(policy, lists, who) > 0;
}

bool every_list_matches(const struct policy *policy, const struct selector *lists, struct who who)
{
    return match_count(policy, lists, who) == given_count(lists);
}

bool is_allowed(const struct policy *policy, const struct selector *lists, struct who who)
{
    return given_count(lists) == 0 || any_list_matches(policy, lists, who);
}

bool is_member(const struct account *account, struct who who)
{
    for (int32_t i = 0; i < account->member_count; i++)
        if (strcmp(account->members[i].user, who.user) == 0)
            return true;
    return account->open_to_all || lists_group(account->groups, who.groups);
}

/* The generator writes only `n1` and `n[1-3]`. */
unsigned node_bits(const struct policy *policy, const char *list)
{
    unsigned all = (1U << policy->node_count) - 1;
    if (!list)
        return all;
    bool is_range = list[1] == '[';
    int first = list[is_range ? 2 : 1] - '0';
    int last = is_range ? list[4] - '0' : first;
    return all & ((1U << last) - (1U << (first - 1)));
}

#include "model/policy_index.h"

#include "base/multimap.h"
#include "base/text.h"

#include <stdlib.h>

/* Fewer names are compared sooner than they are hashed. */
#define LONG_LIST 8

static GHashTable *table_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static void sort_users(struct policy *policy, struct account *account)
{
    account->sorted_users = policy_alloc(policy, account->member_count, sizeof(char *));
    for (int32_t i = 0; i < account->member_count; i++)
        account->sorted_users[i] = account->members[i].user;
    qsort(account->sorted_users, account->member_count, sizeof(char *), text_compare_pointed_to);
}

static void index_accounts(struct policy *policy, struct policy_index *index)
{
    for (int32_t i = policy->account_count; i-- > 0;) { /* so that the first prevails */
        struct account *account = &policy->accounts[i];
        g_hash_table_insert(index->accounts, (char *)account->name, account);
        if (account->open_to_all)
            index->first_open_account = account;
        for (name_list group = account->groups; group && *group; group++)
            g_hash_table_insert(index->first_accounts_of_groups, (char *)*group, account);
        for (int32_t at = 0; at < account->member_count; at++)
            g_hash_table_insert(index->first_accounts_of_users, (char *)account->members[at].user,
                                account);
        if (!account->sorted_users)
            sort_users(policy, account);
    }
}

static void file_limit(struct policy_index *index, struct limit *limit)
{
    const struct selector *where = &limit->where;
    name_list lists[LIMIT_FILES] = {where->users, where->accounts, where->groups, where->qos,
                                    (const char *const[]){"", NULL}};
    enum limit_file file = FILED_BY_USER;
    while (!lists[file])
        file++;
    for (name_list name = lists[file]; *name; name++)
        g_ptr_array_add(multimap_list(index->limits[file], *name), limit);
}

static void index_limits(const struct policy *policy, struct policy_index *index)
{
    for (int file = 0; file < LIMIT_FILES; file++)
        index->limits[file] = multimap_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < policy->limit_count; i++)
        file_limit(index, &policy->limits[i]);
}

static void index_partitions_and_qos(const struct policy *policy, struct policy_index *index)
{
    for (int32_t i = 0; i < policy->partition_count; i++) {
        struct partition *partition = &policy->partitions[i];
        g_hash_table_insert(index->partitions, (char *)partition->name, partition);
        index->top_partition_priority = MAX(index->top_partition_priority, partition->priority);
    }
    for (int32_t i = 0; i < policy->qos_count; i++) {
        struct qos *qos = &policy->qos[i];
        g_hash_table_insert(index->qos, (char *)qos->name, qos);
        index->top_qos_priority = MAX(index->top_qos_priority, qos->priority);
        if (qos->automatic.given)
            g_ptr_array_add(index->automatic_qos, qos);
    }
}

static bool is_long(name_list names)
{
    int count = 0;
    while (names && count < LONG_LIST && names[count])
        count++;
    return count == LONG_LIST;
}

static void index_selector(struct policy_index *index, const struct selector *selector)
{
    name_list lists[] = {selector->users, selector->groups, selector->accounts, selector->qos};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!is_long(lists[i]))
            continue;
        GHashTable *set = table_new();
        for (name_list name = lists[i]; *name; name++)
            g_hash_table_add(set, (char *)*name);
        g_hash_table_insert(index->long_lists, (void *)lists[i], set);
    }
}

static void index_selectors(const struct policy *policy, struct policy_index *index)
{
    index->long_lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (int32_t i = 0; i < policy->partition_count; i++) {
        index_selector(index, &policy->partitions[i].allow);
        index_selector(index, &policy->partitions[i].require);
    }
    for (int32_t i = 0; i < policy->qos_count; i++)
        index_selector(index, &policy->qos[i].allow);
    for (int32_t i = 0; i < policy->limit_count; i++) {
        index_selector(index, &policy->limits[i].where);
        index_selector(index, &policy->limits[i].except);
    }
    for (int32_t i = 0; i < policy->reservation_count; i++)
        index_selector(index, &policy->reservations[i].allow);
}

GHashTable *policy_long_list(const struct policy *policy, name_list names)
{
    return is_long(names) ? g_hash_table_lookup(policy->index->long_lists, names) : NULL;
}

void policy_index(struct policy *policy)
{
    policy_index_free(policy->index);
    struct policy_index *index = policy->index = g_new(struct policy_index, 1);
    *index = (struct policy_index){.nodes = table_new(),
                                   .partitions = table_new(),
                                   .qos = table_new(),
                                   .accounts = table_new(),
                                   .first_accounts_of_users = table_new(),
                                   .first_accounts_of_groups = table_new(),
                                   .automatic_qos = g_ptr_array_new()};
    for (int32_t i = 0; i < policy->node_count; i++)
        g_hash_table_insert(index->nodes, (char *)policy->nodes[i].name, &policy->nodes[i]);
    index_partitions_and_qos(policy, index);
    index_accounts(policy, index);
    index_limits(policy, index);
    index_selectors(policy, index);
}

void policy_index_free(struct policy_index *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->nodes);
    g_hash_table_unref(index->partitions);
    g_hash_table_unref(index->qos);
    g_hash_table_unref(index->accounts);
    g_hash_table_unref(index->first_accounts_of_users);
    g_hash_table_unref(index->first_accounts_of_groups);
    for (int file = 0; file < LIMIT_FILES; file++)
        g_hash_table_unref(index->limits[file]);
    g_hash_table_unref(index->long_lists);
    g_ptr_array_unref(index->automatic_qos);
    g_free(index);
}

const struct partition *policy_partition(const struct policy *policy, const char *name)
{
    return name ? g_hash_table_lookup(policy->index->partitions, name) : NULL;
}

const struct qos *policy_qos(const struct policy *policy, const char *name)
{
    return name ? g_hash_table_lookup(policy->index->qos, name) : NULL;
}

const struct account *policy_account(const struct policy *policy, const char *name)
{
    if (!name || policy->account_count == 0)
        return NULL;
    return g_hash_table_lookup(policy->index->accounts, name);
}

int32_t policy_node_index(const struct policy *policy, const char *name)
{
    const struct node *node = g_hash_table_lookup(policy->index->nodes, name);
    return node ? (int32_t)(node - policy->nodes) : -1;
}

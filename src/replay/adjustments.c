#include "replay/adjustments.h"

#include "base/multimap.h"
#include "engine/view.h"
#include "model/access.h"
#include "model/policy_index.h"

#include <string.h>

/* For users of no account, where the policy has accounts. */
#define FORMER_USERS "former-users"

struct adjuster {
    struct engine *engine;
    struct policy *policy;
    bool is_flat;
};

/* `parts` has a bit for each. */
static void drop(struct job_request *request, unsigned parts)
{
    const char **texts[PART_COUNT] = {
        &request->reservation, &request->only_nodes,
        &request->licenses,    &request->gres,
        &request->features,    &request->gpu_type,
        &request->qos,         [PART_PARTITION] = &request->partition};
    for (enum demand_part part = 0; part < PART_COUNT; part++)
        if (parts & 1U << part && texts[part])
            *texts[part] = NULL;
    if (parts & 1U << PART_NODE_NAMES)
        request->excluded_nodes = NULL;
    if (parts & 1U << PART_NODE_COUNT) {
        request->memory_mib *=
            request->memory_basis == MEMORY_PER_NODE ? MAX(request->nodes, 1) : 1;
        request->memory_basis = request->memory_mib ? MEMORY_TOTAL : MEMORY_DEFAULT;
        request->nodes = 0;
    }
    if (parts & 1U << PART_MEMORY) {
        request->memory_mib = 0;
        request->memory_basis = MEMORY_DEFAULT;
    }
}

static bool is_taken(const struct adjuster *adjuster, struct job_record record, unsigned dropped)
{
    drop(&record.request, dropped);
    if (adjuster->is_flat)
        workload_flatten_record(&record, adjuster->policy);
    record.start_s = 0;
    record.request.time_limit_s = 1;
    struct job_request request = workload_request(&record, adjuster->policy);
    struct quote quote;
    if (engine_quote(adjuster->engine, &request, &quote, NULL))
        return true;
    request.nodes = 0;
    return record.nodes_are_least && engine_quote(adjuster->engine, &request, &quote, NULL);
}

/* As little as will do, or nothing if nothing does. */
static unsigned parts_to_drop(const struct adjuster *adjuster, const struct job_record *record)
{
    unsigned parts = (1U << PART_COUNT) - 1;
    if (is_taken(adjuster, *record, 0))
        return 0;
    /* The default partition may be the wrong one, so that it must keep its own. */
    if (!is_taken(adjuster, *record, parts))
        parts &= ~(1U << PART_PARTITION);
    if (!is_taken(adjuster, *record, parts))
        return 0;
    for (int part = PART_COUNT - 1; part >= 0; part--)
        if (is_taken(adjuster, *record, parts & ~(1U << part)))
            parts &= ~(1U << part);
    return parts;
}

/* NULL if the user may charge the job as it is. */
static const char *account_to_join(const struct policy *policy, const struct job_request *request)
{
    struct identity who = {request->user, request->groups};
    if (policy->account_count == 0)
        return NULL;
    if (!request->account)
        return default_account(policy, &who) ? NULL : FORMER_USERS;
    const struct account *account = policy_account(policy, request->account);
    return account && account_admits(account, &who) ? NULL : request->account;
}

/* For each common record with a recorded start, how many jobs have one. */
static GHashTable *count_runs(const struct workload *workload)
{
    GHashTable *runs = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < workload->records->len; i++) {
        const struct workload_job *job = workload_at(workload, i);
        if (job->start_s != TIME_NONE)
            g_hash_table_insert(
                runs, (void *)job->common,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(runs, job->common)) +
                                 !job->is_extra_run));
    }
    return runs;
}

static void find_members(struct adjustments *adjustments, const struct workload *workload,
                         const struct policy *policy, GHashTable *runs)
{
    const GPtrArray *commons = workload->commons.records;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < commons->len; i++) {
        const struct job_request *request = &((struct job_record *)commons->pdata[i])->request;
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(runs, commons->pdata[i]));
        const char *account = g_hash_table_contains(runs, commons->pdata[i])
                                  ? account_to_join(policy, request)
                                  : NULL;
        if (!account)
            continue;
        adjustments->accounts += (int64_t)count;
        if (g_hash_table_add(seen, g_strconcat(account, "\n", request->user, NULL))) {
            g_ptr_array_add(adjustments->members, g_strdup(account));
            g_ptr_array_add(adjustments->members, g_strdup(request->user));
        }
    }
}

struct adjustments adjustments_make(struct workload *workload, struct policy *policy, bool is_flat)
{
    struct adjustments adjustments = {.members = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) runs = count_runs(workload);
    find_members(&adjustments, workload, policy, runs);
    adjustments_admit_users(&adjustments, policy);
    struct bank *bank = bank_new();
    struct adjuster adjuster = {engine_new(policy, bank, 0), policy, is_flat};
    const GPtrArray *commons = workload->commons.records;
    for (guint i = 0; i < commons->len; i++) {
        struct job_record *record = commons->pdata[i];
        int64_t count = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(runs, record));
        /* A scheduler has reservations beside its policy's. */
        if (!g_hash_table_contains(runs, record) ||
            (record->from_mete && record->request.reservation))
            continue;
        unsigned parts = parts_to_drop(&adjuster, record);
        drop(&record->request, parts);
        for (enum demand_part part = 0; part < PART_COUNT; part++)
            adjustments.dropped[part] += parts & 1U << part ? count : 0;
        adjustments.requests += parts & ~(1U << PART_RESERVATION) ? count : 0;
    }
    engine_free(adjuster.engine);
    bank_free(bank);
    return adjustments;
}

void adjustments_release(struct adjustments *adjustments)
{
    g_clear_pointer(&adjustments->members, g_ptr_array_unref);
}

static void *grown(struct policy *policy, const void *items, int32_t count, size_t more,
                   size_t size)
{
    void *copy = policy_alloc(policy, (size_t)count + more, size);
    return count > 0 ? memcpy(copy, items, (size_t)count * size) : copy;
}

/* From each account, which is added if it is new, to the names of those who must join it. */
static GHashTable *group_joiners(const GPtrArray *members, struct policy *policy)
{
    GHashTable *joiners = multimap_new(NULL, NULL);
    for (guint i = 0; i < members->len; i += 2) {
        struct account *account = (struct account *)policy_account(policy, members->pdata[i]);
        if (!account) {
            account = &policy->accounts[policy->account_count++];
            *account = account_default(policy_keep(policy, members->pdata[i]));
            g_hash_table_insert(policy->index->accounts, (char *)account->name, account);
        }
        GPtrArray *users = multimap_list(joiners, account);
        if (!account_lists(account, members->pdata[i + 1]))
            g_ptr_array_add(users, members->pdata[i + 1]);
    }
    return joiners;
}

static void join(void *key, void *value, void *policy)
{
    struct account *account = key;
    const GPtrArray *users = value;
    account->members =
        grown(policy, account->members, account->member_count, users->len, sizeof(struct member));
    for (guint i = 0; i < users->len; i++)
        account->members[account->member_count++] =
            (struct member){policy_keep(policy, users->pdata[i]), account->user_shares};
    account->sorted_users = NULL;
}

void adjustments_admit_users(const struct adjustments *adjustments, struct policy *policy)
{
    const GPtrArray *members = adjustments->members;
    if (!members || members->len == 0 || policy->account_count == 0)
        return;
    policy->accounts = grown(policy, policy->accounts, policy->account_count, members->len / 2,
                             sizeof *policy->accounts);
    policy_index(policy);
    GHashTableIter defaults;
    void *stale = NULL;
    g_hash_table_iter_init(&defaults, policy->default_accounts);
    while (g_hash_table_iter_next(&defaults, NULL, &stale))
        g_hash_table_iter_replace(
            &defaults, (void *)policy_account(policy, ((const struct account *)stale)->name));
    g_autoptr(GHashTable) joiners = group_joiners(members, policy);
    g_hash_table_foreach(joiners, join, policy);
    policy_index(policy);
}

json_t *adjustments_to_json(const struct adjustments *adjustments)
{
    static const char *const keys[PART_COUNT] = {NULL,       "node_names", "licenses", "gres",
                                                 "features", "gpu_type",   "qos",      "node_count",
                                                 "memory",   "partition"};
    json_t *dropped = json_object();
    for (enum demand_part part = 0; part < PART_COUNT; part++)
        if (keys[part] && adjustments->dropped[part] > 0)
            json_put_count(dropped, keys[part], adjustments->dropped[part]);
    return json_pack("{sI sI sI so}", "reservations",
                     (json_int_t)adjustments->dropped[PART_RESERVATION], "accounts",
                     (json_int_t)adjustments->accounts, "requests",
                     (json_int_t)adjustments->requests, "dropped", dropped);
}

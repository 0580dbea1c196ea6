/* What the policy offers, which anyone may ask: `site` and `associations`. */
#include "daemon/api/handlers.h"
#include "formats/shares_json.h"
#include "model/access.h"
#include "os/users.h"

/* As positions in the reply to `nodes`. A routing partition has those of all that it leads to. */
static json_t *nodes_of(const struct request *request, const struct partition *partition)
{
    const struct policy *policy = request->policy;
    g_autofree struct bitset *nodes = bitset_new(policy->node_count);
    for (int32_t i = 0; i < policy->partition_count; i++) {
        const struct partition *end = &policy->partitions[i];
        if (end->route ||
            !partition_is_among(policy, end->name, (const char *[]){partition->name, NULL}))
            continue;
        for (int32_t node = 0; node < policy->node_count; node++)
            if (engine_partition_has_node(request->engine, i, node))
                bitset_put(nodes, node, true);
    }
    json_t *list = json_array();
    bitset_foreach (node, nodes)
        json_array_append_new(list, json_integer(node));
    return list;
}

static json_t *partition_json(const struct request *request, int32_t index)
{
    const struct partition *partition = &request->policy->partitions[index];
    int64_t memory_mib = partition->default_memory_per_cpu_mib;
    return json_pack(
        "{so sb so so so so so sb so so so so}", "partition", json_text(partition->name), "default",
        index == request->policy->default_partition, "node_indices", nodes_of(request, partition),
        "max_time_s", json_seconds(partition->max_time_s), "default_time_s",
        json_seconds(partition->default_time_s ? partition->default_time_s : TIME_NONE),
        "default_memory_per_cpu_mib", memory_mib ? json_integer(memory_mib) : json_null(),
        "priority", json_figure(partition->priority), "whole_nodes", partition->whole_nodes,
        "default_qos", json_text(partition->default_qos), "allow_groups",
        json_texts(partition->allow.groups), "allow_accounts",
        json_texts(partition->allow.accounts), "allow_qos", json_texts(partition->allow.qos));
}

static json_t *qos_json(const struct qos *qos)
{
    return json_pack("{so so so sI so}", "name", json_text(qos->name), "priority",
                     json_figure(qos->priority), "usage_factor", json_figure(qos->usage_factor),
                     "grace_s", (json_int_t)qos->grace_s, "preempts", json_texts(qos->preempts));
}

static json_t *site(struct request *request, GError **error G_GNUC_UNUSED)
{
    const struct policy *policy = request->policy;
    json_t *partitions = json_array();
    json_t *qos = json_array();
    json_t *weights = json_object();
    for (int32_t i = 0; i < policy->partition_count; i++)
        json_array_append_new(partitions, partition_json(request, i));
    for (int32_t i = 0; i < policy->qos_count; i++)
        json_array_append_new(qos, qos_json(&policy->qos[i]));
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        json_object_set_new(weights, factor_name(factor),
                            json_figure(policy->priority.weights[factor]));
    return json_pack("{so so so sI sI}", "partitions", partitions, "qos", qos, "weights", weights,
                     "half_life_s", (json_int_t)policy->fairshare.half_life_s, "max_age_s",
                     (json_int_t)policy->priority.max_age_s);
}

/* The position of an account's own row (`user` is NULL) or a member's; else the number of rows. */
static size_t find_row(const json_t *rows, const char *account, const char *user)
{
    size_t at = 0;
    while (at < json_array_size(rows) &&
           (g_strcmp0(json_text_at(json_array_get(rows, at), "account"), account) != 0 ||
            g_strcmp0(json_text_at(json_array_get(rows, at), "user"), user) != 0))
        at++;
    return at;
}

static void add_member(json_t *rows, const char *account, const char *user)
{
    if (find_row(rows, account, user) < json_array_size(rows))
        return;
    size_t at = find_row(rows, account, NULL);
    if (at == json_array_size(rows))
        json_array_append_new(
            rows, json_pack("{so si si}", "account", json_text(account), "depth", 1, "usage", 0));
    json_int_t depth = json_integer_at(json_array_get(rows, at), "depth") + 1;
    json_array_insert_new(rows, at + 1,
                          json_pack("{so so sI si}", "account", json_text(account), "user",
                                    json_text(user), "depth", depth, "usage", 0));
}

/* The share tree learns of those who join by group or by "*" only from their first job. */
static void add_memberships(const struct policy *policy, json_t *rows, const char *user)
{
    g_autofree char *groups = user_groups(user);
    if (groups && policy->account_count == 0)
        add_member(rows, user, user);
    for (int32_t i = 0; groups && i < policy->account_count; i++)
        if (account_admits(&policy->accounts[i], &(struct identity){user, groups}))
            add_member(rows, policy->accounts[i].name, user);
}

static void add_terms(const struct request *request, json_t *row)
{
    const struct policy *policy = request->policy;
    const char *user = json_text_at(row, "user");
    g_autofree char *groups = user ? user_groups(user) : NULL;
    struct identity who = {user, groups, json_text_at(row, "account")};
    const struct account *account = policy_account(policy, who.account);
    json_t *open = json_array();
    for (int32_t i = 0; i < policy->qos_count; i++)
        if (!policy->qos[i].automatic.given && qos_is_open_to(policy, &policy->qos[i], &who))
            json_array_append_new(open, json_text(policy->qos[i].name));
    json_object_set_new(row, "qos", open);
    json_put_text(row, "parent", account ? account->parent : NULL);

    struct job_request least = {
        .user = user, .groups = groups, .cpus = 1, .time_limit_s = MINUTE_S};
    struct quote quote;
    if (user && engine_quote(request->engine, &least, &quote, NULL))
        json_put_text(row, "default_account", quote.account);
}

/* The rows of `shares`, with every account that {user} (by default the caller) may use. */
static json_t *associations(struct request *request, GError **error G_GNUC_UNUSED)
{
    const char *user = json_text_at(request->arguments, "user");
    json_t *rows = shares_to_json(request->engine);
    add_memberships(request->policy, rows, user ? user : request->caller->user);
    for (size_t i = 0; json_flag_at(request->arguments, "terms") && i < json_array_size(rows); i++)
        add_terms(request, json_array_get(rows, i));
    return rows;
}

const struct request_type site_requests[] = {
    {"site", site},
    {"associations", associations},
    {0},
};

/* `limits`. */
#include "base/text.h"
#include "formats/policy/reader.h"
#include "model/gres.h"

#include <math.h>
#include <string.h>

#define ONLY_ELASTIC "only `cpus` and `gpus`, and other counts on nodes, can be elastic"

static bool read_scope(struct reader *reader, const struct tree *value, void *target)
{
    const char *const words[] = {limit_scope_name(PER_JOB),      limit_scope_name(PER_USER),
                                 limit_scope_name(PER_ACCOUNT),  limit_scope_name(PER_ALL),
                                 limit_scope_name(PER_JOB_NODE), NULL};
    int index = 0;
    bool ok = read_choice(reader, value, words, &index);
    *(enum limit_scope *)target = (enum limit_scope)index;
    return ok;
}

static bool read_condition(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"partition", read_partition_names, offsetof(struct selector, partitions)},
        {"qos", read_qos_names, offsetof(struct selector, qos)},
        {"account", read_account_names, offsetof(struct selector, accounts)},
        {"user", read_names, offsetof(struct selector, users)},
        {"group", read_names, offsetof(struct selector, groups)},
        {0},
    };
    return read_fields(reader, value, fields, target);
}

/* Reads an int64_t with `read`, for a target that is a double. */
static bool read_widened(struct reader *reader, const struct tree *value, value_reader *read,
                         double *target)
{
    int64_t number = 0;
    bool ok = read(reader, value, &number);
    *target = (double)number;
    return ok;
}

static bool read_whole(struct reader *reader, const struct tree *value, void *target)
{
    return read_widened(reader, value, read_count, target);
}

static bool read_keep_idle(struct reader *reader, const struct tree *value, void *target)
{
    struct cap *cap = target;
    if (value->kind != TREE_TEXT || !g_str_has_suffix(value->text, "%"))
        return read_whole(reader, value, &cap->keep_idle_count);
    return read_percentage(reader, value, &cap->keep_idle_fraction);
}

static bool read_elastic(struct reader *reader, const struct tree *value, struct cap *cap)
{
    static const struct field fields[] = {
        {"goal", read_whole, offsetof(struct cap, goal)},
        {"min", read_whole, offsetof(struct cap, min)},
        {"max", read_whole, offsetof(struct cap, max)},
        {"keep_idle", read_keep_idle, 0},
        {0},
    };
    *cap = (struct cap){.given = true, .elastic = true, .max = INFINITY};
    if (!read_fields(reader, value, fields, cap))
        return false;
    if (!tree_given(value, "goal"))
        cap->goal = cap->min;
    return (cap->min <= cap->goal && cap->goal <= cap->max) ||
           reject(reader, value, "an elastic cap needs min <= goal <= max");
}

static bool read_cap(struct reader *reader, const struct tree *value, void *target)
{
    struct cap *cap = target;
    if (value->kind == TREE_MAP)
        return text_list_has("cpus,gpus", value->key) ? read_elastic(reader, value, cap)
                                                      : reject(reader, value, ONLY_ELASTIC);
    cap->given = true;
    if (strcmp(value->key, "billing") == 0)
        return read_amount(reader, value, &cap->max);
    if (strcmp(value->key, "memory") == 0)
        return read_widened(reader, value, read_size, &cap->max);
    if (strcmp(value->key, "time") == 0)
        return read_widened(reader, value, read_period, &cap->max);
    return read_whole(reader, value, &cap->max);
}

static bool read_resource_cap(struct reader *reader, const struct resource_key *key,
                              struct limit *limit)
{
    const struct tree *value = key->value;
    struct cap *cap = &limit->caps[MEASURE_RESOURCE];
    limit->resource = key->type;
    if (value->kind == TREE_MAP && (key->type.is_size || key->type.scope == PER_CLUSTER))
        return reject(reader, value, ONLY_ELASTIC);
    if (value->kind == TREE_MAP)
        return limit->per == PER_JOB
                   ? reject(reader, value,
                            "an elastic cap needs `per: user`, `per: account` or `per: all`")
                   : read_elastic(reader, value, cap);
    struct gres_item item = {(char *)key->type.name};
    if (!expect_text(reader, value) ||
        !located(reader, value, gres_read_count(value->text, &item, reader->error)))
        return false;
    if (item.count > 0 && item.is_size != key->type.is_size)
        return reject(reader, value, "`%s` is a %s", item.name,
                      key->type.is_size ? "size; write its cap like 200G"
                                        : "count; write its cap like 200");
    *cap = (struct cap){true, (double)resource_count_of(&key->type, item.count)};
    return true;
}

static bool check_node_caps(struct reader *reader, const struct tree *value,
                            const struct limit *limit)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct cap *cap = &limit->caps[measure];
        bool is_on_node = measure == MEASURE_RESOURCE ? limit->resource.scope == PER_NODE
                                                      : measure <= MEASURE_MEMORY;
        if (cap->given && (!is_on_node || cap->elastic || limit->soft))
            return reject(reader, value,
                          "`per: job_node` takes only fixed, hard caps on what a node has, such as "
                          "`cpus`, `memory` and `gpus`; give `%s` a rule of its own",
                          limit->soft ? "soft" : limit_measure_name(limit, measure));
    }
    return true;
}

static bool check_caps(struct reader *reader, const struct tree *value, const struct limit *limit)
{
    bool caps_something = limit->caps[MEASURE_RESOURCE].given;
    for (enum measure measure = 0; measure < MEASURE_RESOURCE; measure++) {
        const struct cap *cap = &limit->caps[measure];
        if (!cap->given)
            continue;
        caps_something = true;
        const struct tree *place = tree_child(value, measure_name(measure));
        bool counts_jobs = measure == MEASURE_RUNNING_JOBS || measure == MEASURE_QUEUED_JOBS;
        if (limit->per == PER_JOB && (counts_jobs || cap->elastic))
            return reject(reader, place, "%s needs `per: user`, `per: account` or `per: all`",
                          counts_jobs ? "a count of jobs" : "an elastic cap");
        if (limit->soft && measure == MEASURE_QUEUED_JOBS)
            return reject(reader, place, "`queued_jobs` cannot be soft; give it a rule of its own");
    }
    return caps_something || reject(reader, value, "the rule caps nothing; add, say, `cpus: 100`");
}

/* Adds a struct limit for the rule, and one more for each resource type after its first. */
static bool read_rule(struct reader *reader, const struct tree *value, const char *default_name,
                      GArray *limits)
{
    static const struct field fields[] = {
        {"name", read_name, offsetof(struct limit, name)},
        {"per", read_scope, offsetof(struct limit, per)},
        {"where", read_condition, offsetof(struct limit, where)},
        {"except", read_condition, offsetof(struct limit, except)},
        {"cpus", read_cap, offsetof(struct limit, caps[MEASURE_CPUS])},
        {"gpus", read_cap, offsetof(struct limit, caps[MEASURE_GPUS])},
        {"memory", read_cap, offsetof(struct limit, caps[MEASURE_MEMORY])},
        {"nodes", read_cap, offsetof(struct limit, caps[MEASURE_NODES])},
        {"billing", read_cap, offsetof(struct limit, caps[MEASURE_BILLING])},
        {"running_jobs", read_cap, offsetof(struct limit, caps[MEASURE_RUNNING_JOBS])},
        {"queued_jobs", read_cap, offsetof(struct limit, caps[MEASURE_QUEUED_JOBS])},
        {"time", read_cap, offsetof(struct limit, caps[MEASURE_TIME])},
        {"soft", read_switch, offsetof(struct limit, soft)},
        {0},
    };
    struct limit limit = {default_name};
    if (tree_child(value, "remove"))
        return reject(reader, value, "only a file that `extends` another can `remove` a limit");
    g_autoptr(GArray) keys = read_fields_and_resources(reader, value, fields, &limit);
    if (!keys)
        return false;
    for (guint i = 0; i < MAX(keys->len, 1); i++) {
        if (i < keys->len &&
            !read_resource_cap(reader, &g_array_index(keys, struct resource_key, i), &limit))
            return false;
        if (!check_caps(reader, value, &limit) ||
            (limit.per == PER_JOB_NODE && !check_node_caps(reader, value, &limit)))
            return false;
        g_array_append_val(limits, limit);
        memset(limit.caps, 0, sizeof limit.caps);
    }
    return true;
}

static GHashTable *written_names(const struct tree *rules)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    tree_foreach (rule, rules)
        if (tree_given(rule, "name") && tree_given(rule, "name")->text)
            g_hash_table_add(names, tree_given(rule, "name")->text);
    return names;
}

GPtrArray *default_limit_names(const struct tree *rules)
{
    g_autoptr(GHashTable) written = written_names(rules);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    guint number = 0;
    tree_foreach (rule, rules) {
        char name[sizeof "limit-4294967295"];
        do
            g_snprintf(name, sizeof name, "limit-%u", ++number);
        while (!tree_given(rule, "name") && g_hash_table_contains(written, name));
        g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

bool read_limits(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    if (!expect_kind(reader, value, TREE_LIST))
        return false;
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(struct limit));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) default_names = default_limit_names(value);
    for (guint i = 0; i < value->children->len; i++) {
        if (!read_rule(reader, tree_at(value, i), policy_keep(policy, default_names->pdata[i]),
                       limits))
            return false;
        const char *name = g_array_index(limits, struct limit, limits->len - 1).name;
        if (!g_hash_table_add(seen, (char *)name))
            return reject(reader, tree_at(value, i),
                          "another limit is named `%s`; give each its own name", name);
    }
    policy->limit_count = (int32_t)limits->len;
    policy->limits = g_array_steal(limits, NULL);
    g_ptr_array_add(policy->blocks, policy->limits);
    return yield_inferred_limits(reader, value, policy);
}

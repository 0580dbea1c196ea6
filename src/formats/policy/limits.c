/* `limits`. */
#include "base/text.h"
#include "formats/policy/reader.h"

#include <math.h>
#include <string.h>

static bool read_scope(struct reader *reader, const struct tree *value, void *target)
{
    const char *const words[] = {limit_scope_name(PER_JOB), limit_scope_name(PER_USER),
                                 limit_scope_name(PER_ACCOUNT), limit_scope_name(PER_ALL), NULL};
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
        return text_list_has("cpus,gpus", value->key)
                   ? read_elastic(reader, value, cap)
                   : reject(reader, value, "only `cpus` and `gpus` can be elastic");
    cap->given = true;
    if (strcmp(value->key, "billing") == 0)
        return read_amount(reader, value, &cap->max);
    if (strcmp(value->key, "memory") == 0)
        return read_widened(reader, value, read_size, &cap->max);
    if (strcmp(value->key, "time") == 0)
        return read_widened(reader, value, read_period, &cap->max);
    return read_whole(reader, value, &cap->max);
}

static bool check_caps(struct reader *reader, const struct tree *value, const struct limit *limit)
{
    bool caps_something = false;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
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

static bool read_limit(struct reader *reader, const struct tree *value, void *target)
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
    return read_fields(reader, value, fields, target) && check_caps(reader, value, target);
}

bool read_limits(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    policy->limits = read_entries(reader, value, TREE_LIST, sizeof(struct limit), read_limit,
                                  &policy->limit_count);
    if (!policy->limits)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < policy->limit_count; i++) {
        struct limit *limit = &policy->limits[i];
        if (!limit->name) {
            g_autofree char *name = g_strdup_printf("limit-%d", i + 1);
            limit->name = policy_keep(policy, name);
        }
        if (!g_hash_table_add(seen, (char *)limit->name))
            return reject(reader, tree_at(value, (guint)i),
                          "another limit is named `%s`; give each its own name", limit->name);
    }
    return true;
}

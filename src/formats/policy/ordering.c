/* `priority`, `fairshare` and `scheduling`. */
#include "formats/policy/reader.h"

static bool read_weights(struct reader *reader, const struct tree *value, void *target)
{
    struct field fields[FACTOR_COUNT + 1] = {0};
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        /* Waiting, and so becoming overdue, must never lower a job's priority. */
        bool grows_with_time = factor == FACTOR_AGE || factor >= FACTOR_EXPANSION;
        fields[factor] =
            (struct field){factor_name(factor), grows_with_time ? read_amount : read_number,
                           factor * sizeof(double)};
    }
    return read_fields(reader, value, fields, target);
}

static bool read_finite_period(struct reader *reader, const struct tree *value, void *target)
{
    return read_period(reader, value, target) &&
           (*(int64_t *)target != TIME_NEVER || reject(reader, value, "it cannot be unlimited"));
}

static bool expect_in_order(struct reader *reader, const struct tree *value, int64_t min_s,
                            int64_t max_s)
{
    return min_s <= max_s ||
           reject(reader, value, "`min` is above `max`, which is %s", duration_format(max_s).text);
}

static bool read_overdue(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"of_longest_wait", read_percentage, offsetof(struct overdue_rule, share)},
        {"min", read_finite_period, offsetof(struct overdue_rule, min_s)},
        {"max", read_finite_period, offsetof(struct overdue_rule, max_s)},
        {0},
    };
    struct overdue_rule *rule = target;
    if (value->kind == TREE_MAP)
        return read_fields(reader, value, fields, rule) &&
               expect_in_order(reader, value, rule->min_s, rule->max_s);
    bool ok = read_finite_period(reader, value, &rule->min_s);
    rule->max_s = rule->min_s;
    return ok;
}

static bool read_overdue_jobs(struct reader *reader, const struct tree *value, void *target)
{
    int index = 0;
    bool ok = read_choice(reader, value, (const char *[]){"all", "first_in_line", NULL}, &index);
    *(bool *)target = index == 1;
    return ok;
}

bool read_priority(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"weights", read_weights, offsetof(struct priority_rules, weights)},
        {"max_age", read_finite_period, offsetof(struct priority_rules, max_age_s)},
        {"overdue_after", read_overdue, offsetof(struct priority_rules, overdue)},
        {"overdue_jobs", read_overdue_jobs,
         offsetof(struct priority_rules, overdue.only_first_in_line)},
        {"scout_from", read_small_count, offsetof(struct priority_rules, scout_from)},
        {0},
    };
    return read_fields(reader, value, fields, &((struct policy *)target)->priority);
}

static bool read_algorithm(struct reader *reader, const struct tree *value, void *target)
{
    int index = 0;
    bool ok = read_choice(reader, value, (const char *[]){"tree", "classic", NULL}, &index);
    *(bool *)target = index == 1;
    return ok;
}

/* 0 stands for "never", and so does `unlimited`. */
static bool read_memory_span(struct reader *reader, const struct tree *value, void *target)
{
    int64_t *span_s = target;
    if (!read_duration(reader, value, span_s))
        return false;
    if (*span_s == TIME_NEVER)
        *span_s = 0;
    return true;
}

bool read_fairshare(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"algorithm", read_algorithm, offsetof(struct fairshare_rules, classic)},
        {"half_life", read_memory_span, offsetof(struct fairshare_rules, half_life_s)},
        {"gpus_as_cpus", read_switch, offsetof(struct fairshare_rules, gpus_as_cpus)},
        {"window", read_memory_span, offsetof(struct fairshare_rules, window_s)},
        {"every", read_finite_period, offsetof(struct fairshare_rules, every_s)},
        {0},
    };
    struct fairshare_rules *rules = &((struct policy *)target)->fairshare;
    if (!read_fields(reader, value, fields, rules))
        return false;
    if (rules->window_s && !tree_given(value, "half_life"))
        rules->half_life_s = 0;
    return true;
}

static bool read_backfill(struct reader *reader, const struct tree *value, void *target)
{
    static const char *const words[] = {[BACKFILL_PRIORITY] = "priority",
                                        [BACKFILL_SHORTEST_FIRST] = "shortest_first",
                                        [BACKFILL_NONE] = "none",
                                        NULL};
    int index = 0;
    bool ok = read_choice(reader, value, words, &index);
    *(enum backfill *)target = (enum backfill)index;
    return ok;
}

static bool read_bookings(struct reader *reader, const struct tree *value, void *target)
{
    if (value->kind == TREE_TEXT && !g_ascii_isalpha(*value->text))
        return read_small_count(reader, value, target);
    *(int32_t *)target = BOOKINGS_ALL;
    return is_word(value, "all") || reject(reader, value, "expected a count, or `all`");
}

static bool read_catch_up(struct reader *reader, const struct tree *value, void *target)
{
    int64_t count = 0;
    bool ok = read_integer(reader, value, 1, 10000, &count);
    *(int32_t *)target = (int32_t)count;
    return ok;
}

static bool read_pool(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"qos", read_qos_names, offsetof(struct booking_pool, qos)},
        {"bookings", read_bookings, offsetof(struct booking_pool, bookings)},
        {0},
    };
    ((struct booking_pool *)target)->bookings = 1;
    return read_fields(reader, value, fields, target) && expect_key(reader, value, "qos");
}

static bool read_pools(struct reader *reader, const struct tree *value, void *target)
{
    struct scheduling_rules *rules = target;
    rules->pools = read_entries(reader, value, TREE_LIST, sizeof(struct booking_pool), read_pool,
                                &rules->pool_count);
    if (!rules->pools)
        return false;
    g_autoptr(GHashTable) pooled = g_hash_table_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < rules->pool_count; i++)
        for (name_list qos = rules->pools[i].qos; *qos; qos++)
            if (!g_hash_table_add(pooled, (char *)*qos))
                return reject(reader, tree_at(value, (guint)i),
                              "QOS `%s` is in a pool already; it can be in only one", *qos);
    return true;
}

static bool read_estimates(struct reader *reader, const struct tree *value, void *target)
{
    static const char *const words[] = {[ESTIMATES_REQUESTED] = "requested",
                                        [ESTIMATES_PREDICTED] = "predicted",
                                        [ESTIMATES_EXACT] = "exact",
                                        NULL};
    int index = 0;
    if (!read_choice(reader, value, words, &index))
        return false;
    *(enum estimates *)target = (enum estimates)index;
    return index != ESTIMATES_EXACT || !reader->setting->live ||
           reject(reader, value,
                  "only a replay knows `exact` run times; use `requested` or `predicted`");
}

static bool read_finite_duration(struct reader *reader, const struct tree *value, void *target)
{
    return read_duration(reader, value, target) &&
           (*(int64_t *)target != TIME_NEVER || reject(reader, value, "it cannot be unlimited"));
}

static bool read_slack(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"of_limit", read_percentage, offsetof(struct slack_rule, of_limit)},
        {"of_spare_wait", read_percentage, offsetof(struct slack_rule, of_spare_wait)},
        {"min", read_finite_duration, offsetof(struct slack_rule, min_s)},
        {"max", read_finite_duration, offsetof(struct slack_rule, max_s)},
        {"brief", read_finite_duration, offsetof(struct slack_rule, brief_s)},
        {0},
    };
    struct slack_rule *rule = target;
    if (value->kind == TREE_MAP)
        return read_fields(reader, value, fields, rule) && expect_key(reader, value, "max") &&
               expect_in_order(reader, value, rule->min_s, rule->max_s);
    bool ok = read_finite_duration(reader, value, &rule->min_s);
    rule->max_s = rule->min_s;
    return ok;
}

bool read_scheduling(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"backfill", read_backfill, offsetof(struct scheduling_rules, backfill)},
        {"bookings", read_bookings, offsetof(struct scheduling_rules, bookings)},
        {"catch_up_bookings", read_catch_up, offsetof(struct scheduling_rules, catch_up_bookings)},
        {"pools", read_pools, 0},
        {"keep_bookings", read_switch, offsetof(struct scheduling_rules, keep_bookings)},
        {"estimates", read_estimates, offsetof(struct scheduling_rules, estimates)},
        {"slack", read_slack, offsetof(struct scheduling_rules, slack)},
        {0},
    };
    return read_fields(reader, value, fields, &((struct policy *)target)->scheduling);
}

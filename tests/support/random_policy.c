/* Each call draws at most one number, as the order of a call's arguments is the compiler's. */
#include "support/dice.h"
#include "support/scenario.h"

#define add(...) g_string_append_printf(text, __VA_ARGS__)

static void add_hardware(struct dice *dice, GString *text, int32_t first, int32_t count)
{
    int32_t cores = dice->node_count == 1 ? between(dice, 3, 8) : between(dice, 1, 4);
    int32_t threads = dice->themes[THEME_THREADS] && !one_in(dice, 4) ? 2 : 1;
    dice->cpu_count += count * cores * threads;
    add("  - names: \"n[%d-%d]\"\n    cores: %d\n", first, first + count - 1, cores);
    if (threads > 1)
        add("    threads_per_core: 2\n");
    if (dice->themes[THEME_MEMORY])
        add("    memory: %dG\n", cores * between(dice, 1, 3));
    if (dice->themes[THEME_GPUS] && (first == 1 || one_in(dice, 2)))
        add("    gpus: %s\n", pick(dice, "1", "2", "{big: 2}", "{big: 1, small: 2}"));
    if (first > 1)
        add("    features: [new]\n");
}

char *random_nodes(struct dice *dice)
{
    GString *text = g_string_new("timezone: UTC\nnodes:\n");
    int32_t most_nodes = dice->is_large ? LARGE_NODES : MOST_NODES;
    dice->node_count = dice->themes[THEME_MANY_NODES] ? between(dice, 2, most_nodes) : 1;
    int32_t older_count = between(dice, 1, dice->node_count);
    add_hardware(dice, text, 1, older_count);
    if (older_count < dice->node_count)
        add_hardware(dice, text, older_count + 1, dice->node_count - older_count);
    return g_string_free(text, FALSE);
}

static void add_node_range(struct dice *dice, GString *text)
{
    int32_t first = between(dice, 1, dice->node_count);
    add("    nodes: \"n[%d-%d]\"\n", first, between(dice, first, dice->node_count));
}

static const char *some_people(struct dice *dice)
{
    return pick(dice, "{users: [ada, bob]}", "{groups: [staff]}", "{accounts: [science]}",
                "{users: [cy], accounts: [physics]}");
}

static void add_payment(struct dice *dice, GString *text)
{
    if (dice->themes[THEME_PAYMENT] && !one_in(dice, 5))
        add("    payment: %s\n", pick(dice, "prepaid", "prepaid", "postpaid"));
    if (sometimes(dice, THEME_PAYMENT, 4))
        add("    charge_factor: 2\n");
    if (sometimes(dice, THEME_PAYMENT, 8))
        add("    charge_to: science\n");
    if (one_in(dice, 4))
        add("    rates: {cpu: 0.5, memory: 0.25, gpu: 2}\n");
}

static void add_partition(struct dice *dice, GString *text, const char *name)
{
    bool is_first = g_str_equal(name, "p1");
    add("  %s:\n    priority: %d\n", name, between(dice, 1, 3));
    if (dice->themes[THEME_PARTITIONS] && (!is_first || one_in(dice, 2)))
        add_node_range(dice, text);
    if (!one_in(dice, 4))
        add("    %s: %s\n", is_first ? "default_time" : "max_time", pick(dice, "30m", "1h", "2h"));
    if (sometimes(dice, THEME_PARTITIONS, 4))
        add("    %s\n", pick(dice, "min_cpus: 2", "max_cpus: 2", "max_cpus: 4"));
    if (sometimes(dice, THEME_PARTITIONS, 8))
        add("    whole_nodes: true\n");
    if (sometimes(dice, THEME_MEMORY, 4))
        add("    default_memory_per_cpu: %s\n", pick(dice, "512M", "1G"));
    if (sometimes(dice, THEME_ACCESS, 4))
        add("    default_qos: %s\n", pick(dice, "high", "low"));
    if (sometimes(dice, THEME_ACCESS, 3))
        add("    allow: %s\n", one_in(dice, 3) ? "{users: [ada], qos: [low]}" : some_people(dice));
    if (sometimes(dice, THEME_ACCESS, 6))
        add("    require: {groups: [staff], qos: [normal, high]}\n");
    if (is_first && dice->themes[THEME_PARTITIONS] && sometimes(dice, THEME_PREEMPTION, 2))
        add("    preempts: [p2]\n");
    add_payment(dice, text);
}

static void add_partitions(struct dice *dice, GString *text)
{
    add("partitions:\n");
    add_partition(dice, text, "p1");
    if (!dice->themes[THEME_PARTITIONS])
        return;
    add_partition(dice, text, "p2");
    if (!one_in(dice, 4))
        add_partition(dice, text, "p3");
    add("  door: {route: [%s]}\n", pick(dice, "p1, p2", "p2, p1"));
    add("  copy: {max_cpus: 0, default_time: 10m}\n");
}

static void add_accounts(struct dice *dice, GString *text)
{
    static const char *const accounts[][2] = {
        {"science", "users: [cy]"},
        {"physics", "parent: science\n    users: [ada, bob]"},
        {"arts", "users: [dan, bob]\n    groups: [staff]"},
    };
    if (!dice->themes[THEME_PAYMENT] && one_in(dice, 3))
        return;
    add("accounts:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        add("  %s:\n    %s\n", accounts[i][0], accounts[i][1]);
        if (dice->themes[THEME_PAYMENT])
            add("    opening_balance: %d\n", between(dice, 1, 20));
        if (sometimes(dice, THEME_PAYMENT, 4))
            add("    credit_limit: 3\n");
        if (sometimes(dice, THEME_ACCESS, 5))
            add("    default_qos: %s\n", pick(dice, "high", "low"));
    }
}

static void add_one_qos(struct dice *dice, GString *text, const char *name, int32_t priority)
{
    add("  %s:\n    priority: %d\n", name, priority);
    if (one_in(dice, 2))
        add("    boost: %d\n", (priority - 2) * 100);
    if (sometimes(dice, THEME_PAYMENT, 4))
        add("    charge_factor: %s\n", pick(dice, "0", "0.5", "3"));
    if (sometimes(dice, THEME_ACCESS, 2))
        add("    allow: %s\n", one_in(dice, 4) ? "{partitions: [p1]}" : some_people(dice));
    if (dice->themes[THEME_RESERVATIONS] && priority == 2 && one_in(dice, 2))
        add("    flags: [reserved_only]\n");
    else if (dice->themes[THEME_FLAGS] && !one_in(dice, 4))
        add("    flags: [%s]\n", pick(dice, "run_now", "next_to_run", "no_backfill", "no_booking",
                                      "no_backfill, no_booking"));
}

static void add_qos(struct dice *dice, GString *text)
{
    add("qos:\n");
    add_one_qos(dice, text, "high", 4);
    if (dice->themes[THEME_PREEMPTION])
        add("    preempts: [%s]\n", pick(dice, "low", "low, normal"));
    add_one_qos(dice, text, "odd", 2);
    add_one_qos(dice, text, "low", 1);
    if (sometimes(dice, THEME_PREEMPTION, 2))
        add("    grace: %s\n", pick(dice, "1m", "10m"));
    if (sometimes(dice, THEME_PREEMPTION, 3))
        add("    on_preempt: cancel\n");
    if (sometimes(dice, THEME_ACCESS, 2)) {
        add_one_qos(dice, text, "automatic", 3);
        add("    auto: %s\n", pick(dice, "{min_cpus: 4}", "{max_cpus: 1}", "{partition: p1}"));
    }
    if (sometimes(dice, THEME_PAYMENT, 2))
        add("  overdrawn: {auto: {balance: negative}, boost: -5000}\n");
}

static void add_limit(struct dice *dice, GString *text)
{
    const char *per = pick(dice, "job", "user", "user", "account", "account", "all");
    add("  - per: %s\n", per);
    if (one_in(dice, 2))
        add("    where: %s\n", pick(dice, "{qos: high}", "{qos: [normal, low]}", "{partition: p1}",
                                    "{account: science}", "{user: [ada, dan], qos: normal}"));
    if (one_in(dice, 5))
        add("    except: %s\n", pick(dice, "{qos: high}", "{user: ada, qos: low}"));
    if (sometimes(dice, THEME_SOFT, 2)) {
        add("    cpus: %d\n    soft: true\n", between(dice, 1, 4));
    } else if (!g_str_equal(per, "job") && one_in(dice, 3)) {
        add("    %s\n", pick(dice, "running_jobs: 1", "running_jobs: 2", "queued_jobs: 3"));
    } else if (one_in(dice, 2)) {
        add("    %s\n",
            pick(dice, "gpus: 1", "memory: 4G", "nodes: 2", "billing: 3.5", "time: 1h"));
    } else {
        add("    cpus: %d\n", between(dice, 2, 6));
    }
}

static void add_limits(struct dice *dice, GString *text)
{
    int32_t count =
        dice->themes[THEME_LIMITS] || dice->themes[THEME_SOFT] ? between(dice, 1, 3) : 0;
    if (count > 0 || dice->themes[THEME_ELASTIC])
        add("limits:\n");
    while (count-- > 0)
        add_limit(dice, text);
    if (dice->themes[THEME_ELASTIC]) {
        add("  - {per: account, cpus: {goal: 2, min: 2, max: %d,", between(dice, 3, 10));
        add(" keep_idle: %s}}\n", pick(dice, "10%", "25%", "1"));
    }
}

static void add_scheduling(struct dice *dice, GString *text)
{
    add("scheduling:\n  bookings: %s\n", pick(dice, "1", "1", "2", "all"));
    if (one_in(dice, 4))
        add("  backfill: %s\n", pick(dice, "shortest_first", "none"));
    if (one_in(dice, 4))
        add("  pools: [{qos: [%s], bookings: 1}]\n", pick(dice, "high", "low, odd"));
    if (dice->themes[THEME_KEPT_BOOKINGS])
        add("  keep_bookings: true\n");
    if (dice->themes[THEME_HABITS] && !one_in(dice, 3))
        add("  estimates: predicted\n");
    else if (one_in(dice, 8))
        add("  estimates: exact\n");
}

static void add_priority(struct dice *dice, GString *text)
{
    bool is_urgent = dice->themes[THEME_HABITS] && !one_in(dice, 3);
    if (!dice->themes[THEME_PRIORITY] && !is_urgent)
        return;
    add("priority:\n  max_age: %s\n  weights:\n", pick(dice, "30m", "7d"));
    add("    age: %s\n", pick(dice, "0", "64", "1000"));
    static const char *const factors[] = {"fairshare", "qos", "partition", "size", "expansion"};
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
        if (one_in(dice, 3))
            add("    %s: %s\n", factors[i], pick(dice, "100", "1000"));
    if (is_urgent) {
        add("    urgency: %s\n", pick(dice, "1000", "10000"));
        add("  overdue_after: %s\n", pick(dice, "10m", "1d", "{min: 5m, max: 1h}"));
    }
}

static void add_reservation(struct dice *dice, GString *text, const char *name)
{
    add("  %s:\n", name);
    if (one_in(dice, 2)) {
        int64_t start_s = ORIGIN_S + between(dice, 0, 12) * (10 * MINUTE_S);
        add("    start: %" G_GINT64_FORMAT "\n", start_s);
        add("    end: %" G_GINT64_FORMAT "\n", start_s + between(dice, 1, 12) * (10 * MINUTE_S));
    } else {
        add("    days: [%s]\n", pick(dice, "mon", "mon, tue, wed, thu, fri", "tue, sun"));
        add("    from: \"%s\"\n", pick(dice, "22:30", "23:10", "00:20"));
        add("    until: \"%s\"\n", pick(dice, "23:30", "00:40", "06:30"));
    }
    if (one_in(dice, 2))
        add_node_range(dice, text);
    else
        add("    cpus: %d\n", between(dice, 1, MAX(1, dice->cpu_count * 2 / 3)));
    if (!one_in(dice, 4))
        add("    allow: %s\n", one_in(dice, 3) ? some_people(dice) : "{qos: [odd]}");
}

char *random_policy(struct dice *dice, const char *nodes)
{
    GString *text = g_string_new(nodes);
    if (dice->themes[THEME_LICENSES])
        add("licenses: {solver: %d}\n", between(dice, 2, 3));
    if (one_in(dice, 4))
        add("billing: {combine: max}\n");
    add_partitions(dice, text);
    add_accounts(dice, text);
    add_qos(dice, text);
    add_limits(dice, text);
    add_scheduling(dice, text);
    add_priority(dice, text);
    if (dice->themes[THEME_RESERVATIONS]) {
        add("reservations:\n");
        add_reservation(dice, text, "first");
        if (one_in(dice, 3))
            add_reservation(dice, text, "second");
    }
    return g_string_free(text, FALSE);
}

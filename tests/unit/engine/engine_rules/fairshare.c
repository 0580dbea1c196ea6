/* Usage over time, and the order that follows from it. */
#include "stage.h"

#define ONE_NODE "nodes: [{names: n1, cores: 4}]\npriority: {weights: {fairshare: 1000}}\n"

static void usage_halves_each_half_life_however_often_it_is_read(void **state G_GNUC_UNUSED)
{
    const int64_t steps_s[] = {MINUTE_S, DAY_S};
    for (size_t i = 0; i < G_N_ELEMENTS(steps_s); i++) {
        g_autoptr(Stage) stage = stage_new(ONE_NODE "fairshare: {half_life: 1d, every: 1m}");
        struct usage_record record = {"ada", "ada", -1, 0, 1024};
        apply(stage, (struct event){EVENT_PAST_USAGE, .usage = &record});
        submit(stage, .cpus = 1, .begin_s = YEAR_S);
        for (int day = 1; day <= 3; day++) {
            while (stage->now_s < day * DAY_S) {
                wait_until(stage, stage->now_s + steps_s[i]);
                view_of(stage, 1);
            }
            assert_near(usage_of(stage, "ada"), 1024 >> day, 0.01);
        }
    }
}

static void a_window_forgets_a_run_second_by_second(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "fairshare: {window: 1000s}");
    submit(stage, .cpus = 2);
    finish_as(stage, 100, 1, JOB_FAILED);
    wait_until(stage, 1000);
    assert_near(usage_of(stage, "ada"), 200, 1e-9);
    wait_until(stage, 1075);
    assert_near(usage_of(stage, "ada"), 50, 1e-9);
    wait_until(stage, 1100);
    assert_true(usage_of(stage, "ada") == 0);
}

static void a_reload_keeps_usage_as_it_was(void **state G_GNUC_UNUSED)
{
    const char *const policies[] = {ONE_NODE "fairshare: {half_life: 100s}",
                                    ONE_NODE "fairshare: {half_life: 100s, window: 150s}"};
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        double usage[2];
        for (int reloads = 0; reloads < 2; reloads++) {
            g_autoptr(Stage) stage = stage_new(policies[i]);
            submit(stage, .cpus = 1);
            submit(stage, .cpus = 2, .time_limit_s = 1000);
            finish(stage, 90, 1);
            wait_until(stage, 170);
            if (reloads)
                reload(stage, policies[i]);
            wait_until(stage, 200);
            usage[reloads] = usage_of(stage, "ada");
        }
        assert_true(usage[0] > 100);
        assert_near(usage[1], usage[0], 1e-6);
    }
}

static void the_order_changes_at_a_refresh_and_the_engine_wakes_for_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    submit(stage, .cpus = 3, .time_limit_s = 1000);
    submit(stage, .cpus = 4);
    submit(stage, .cpus = 1, .user = "bob", .time_limit_s = 2000);
    wait_until(stage, 299);
    assert_decided(stage, "start 1 on n1");
    assert_int_equal(engine_wake_s(stage->engine), 300);
    wait_until(stage, 300);
    assert_decided(stage, "start 3 on n1");
}

static void the_users_of_tied_accounts_are_ranked_together(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "accounts:\n"
                                                "  a: {users: {a1: 1, a0: 0}}\n"
                                                "  b: {users: {b1: 1, b0: 0}}\n"
                                                "  c: {users: [c1]}\n");
    g_autoptr(GArray) rows = engine_shares(stage->engine);
    assert_int_equal(rows->len, 9);
    for (guint i = 0; i < rows->len; i++) {
        const struct share_row *row = &g_array_index(rows, struct share_row, i);
        if (row->user)
            assert_near(row->factor, row->shares > 0 ? 1 : 0.4, 1e-12);
    }
}

static void priority_is_the_weighted_sum_of_six_factors(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(
        "nodes: [{names: n1, cores: 4}]\n"
        "partitions: {low: {priority: 1}, high: {priority: 4}}\n"
        "qos: {normal: {priority: 5, boost: 7}, top: {priority: 10}}\n"
        "priority: {max_age: 1000s, weights: {fairshare: 1, age: 10, qos: 100, partition: 1000,"
        "                                     size: 10000, expansion: 100000}}");
    submit(stage, .cpus = 4, .time_limit_s = 1000);
    submit(stage, .cpus = 3, .time_limit_s = 400, .nice = 2);
    wait_until(stage, 100);
    assert_near(view_of(stage, 2).priority.total, 7 - 2 + 1 + 1 + 50 + 250 + 7500 + 20000, 1e-9);
}

int run_fairshare_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_halves_each_half_life_however_often_it_is_read),
        cmocka_unit_test(a_window_forgets_a_run_second_by_second),
        cmocka_unit_test(a_reload_keeps_usage_as_it_was),
        cmocka_unit_test(the_order_changes_at_a_refresh_and_the_engine_wakes_for_it),
        cmocka_unit_test(the_users_of_tied_accounts_are_ranked_together),
        cmocka_unit_test(priority_is_the_weighted_sum_of_six_factors),
    };
    return cmocka_run_group_tests_name("fairshare", tests, NULL, NULL);
}

/* Which jobs pass an overdue one, and for how long. */
#include "stage.h"

#define POLICY(slack)                                                                              \
    "nodes: [{names: box, cores: 4}]\n"                                                            \
    "priority: {weights: {urgency: 1000}, overdue_after: 10m}\n"                                   \
    "scheduling: {slack: " slack "}\n"

/* Half of the machine is busy until 1 h, when job 2 has booked all of it. It is overdue at 50 m. */
static struct stage *stage_with_overdue_job(const char *policy, int64_t limit_s)
{
    struct stage *stage = stage_new(policy);
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S, .user = "cy");
    submit(stage, .cpus = 4, .time_limit_s = limit_s, .user = "bob");
    wait_until(stage, 50 * MINUTE_S);
    assert_decided(stage, "start 1 on box");
    return stage;
}

static bool passes(const char *policy, int64_t overdue_limit_s, int64_t limit_s)
{
    g_autoptr(Stage) stage = stage_with_overdue_job(policy, overdue_limit_s);
    submit(stage, .cpus = 2, .time_limit_s = limit_s);
    return view_of(stage, 3).run != NULL;
}

static void a_job_passes_if_it_ends_within_the_slack(void **state G_GNUC_UNUSED)
{
    assert_true(passes(POLICY("30m"), DAY_S, 40 * MINUTE_S));
    assert_false(passes(POLICY("30m"), DAY_S, 40 * MINUTE_S + 1));
    assert_false(passes(POLICY("0"), DAY_S, 10 * MINUTE_S + 1));
}

static void the_slack_follows_the_limit_within_bounds(void **state G_GNUC_UNUSED)
{
    const char *policy = POLICY("{of_limit: 25%, min: 20m, max: 1h}");
    const int64_t limits_s[] = {HOUR_S, 2 * HOUR_S, DAY_S};
    const int64_t slacks_s[] = {20 * MINUTE_S, 30 * MINUTE_S, HOUR_S};
    for (size_t i = 0; i < G_N_ELEMENTS(limits_s); i++) {
        assert_true(passes(policy, limits_s[i], 10 * MINUTE_S + slacks_s[i]));
        assert_false(passes(policy, limits_s[i], 10 * MINUTE_S + slacks_s[i] + 1));
    }
}

static void a_less_urgent_job_does_not_pass(void **state G_GNUC_UNUSED)
{
    assert_false(passes(POLICY("2h"), MINUTE_S, HOUR_S));
}

static void a_stream_of_jobs_gets_the_slack_only_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_overdue_job(POLICY("30m"), DAY_S);
    for (int i = 0; i < 9; i++)
        submit(stage, .cpus = 2, .time_limit_s = 20 * MINUTE_S);
    finish(stage, HOUR_S, 1);
    reload(stage, POLICY("30m"));
    finish(stage, 70 * MINUTE_S, 3);
    assert_non_null(view_of(stage, 5).run);
    finish(stage, 80 * MINUTE_S, 4);
    assert_null(view_of(stage, 6).run);
    finish(stage, 90 * MINUTE_S, 5);
    assert_true(view_of(stage, 2).run->is_near_miss);
}

/* Ada's last job of a day took `last_run_s`. Job 4 is overdue, and has booked 3 CPUs at 1 h. At
 * 80 m it would have one to spare. Returns how many more of hers then start. */
static int passers_after_a_run(const char *policy, int64_t last_run_s)
{
    g_autoptr(Stage) stage = stage_new(policy);
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    submit(stage, .cpus = 1, .time_limit_s = HOUR_S, .user = "cy");
    submit(stage, .cpus = 1, .time_limit_s = 80 * MINUTE_S, .user = "cy");
    submit(stage, .cpus = 3, .time_limit_s = DAY_S, .user = "bob");
    finish(stage, last_run_s, 1);
    wait_until(stage, 50 * MINUTE_S);
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    return (view_of(stage, 5).run != NULL) + (view_of(stage, 6).run != NULL);
}

static void a_brief_job_passes_if_it_leaves_room_at_the_deadline(void **state G_GNUC_UNUSED)
{
    const char *policy = POLICY("{min: 20m, max: 20m, brief: 5m}");
    assert_int_equal(passers_after_a_run(policy, 5 * MINUTE_S), 1);
    assert_int_equal(passers_after_a_run(policy, 5 * MINUTE_S + 1), 0);
    assert_int_equal(passers_after_a_run(POLICY("20m"), 5 * MINUTE_S), 0);
    assert_int_equal(passers_after_a_run(POLICY("{min: 19m, max: 19m, brief: 5m}"), MINUTE_S), 0);
    assert_int_equal(passers_after_a_run(
                         POLICY("{of_spare_wait: 10%, min: 20m, max: 20m, brief: 5m}"), MINUTE_S),
                     0);
}

/* Two users have waited 10 h, so an overdue job that has booked a wait of 1 h has 5 to spare. */
static bool passes_after_long_waits(int64_t limit_s)
{
    g_autoptr(Stage) stage =
        stage_new(POLICY("{of_limit: 100%, of_spare_wait: 10%, min: 0, max: 1d}"));
    submit(stage, .cpus = 4, .time_limit_s = DAY_S, .user = "di");
    submit(stage, .cpus = 2, .time_limit_s = DAY_S, .user = "ed");
    submit(stage, .cpus = 2, .time_limit_s = DAY_S, .user = "flo");
    finish(stage, 10 * HOUR_S, 1);
    finish(stage, 11 * HOUR_S, 2);
    finish(stage, 11 * HOUR_S, 3);
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S, .user = "cy");
    submit(stage, .cpus = 4, .time_limit_s = DAY_S, .user = "bob");
    wait_until(stage, 11 * HOUR_S + 50 * MINUTE_S);
    submit(stage, .cpus = 2, .time_limit_s = limit_s);
    return view_of(stage, 6).run != NULL;
}

static void the_slack_follows_the_wait_that_is_spare(void **state G_GNUC_UNUSED)
{
    assert_true(passes_after_long_waits(40 * MINUTE_S));
    assert_false(passes_after_long_waits(40 * MINUTE_S + 1));
}

int run_slack_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_passes_if_it_ends_within_the_slack),
        cmocka_unit_test(the_slack_follows_the_limit_within_bounds),
        cmocka_unit_test(a_brief_job_passes_if_it_leaves_room_at_the_deadline),
        cmocka_unit_test(the_slack_follows_the_wait_that_is_spare),
        cmocka_unit_test(a_less_urgent_job_does_not_pass),
        cmocka_unit_test(a_stream_of_jobs_gets_the_slack_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Why a job waits, when it will start, and what would help. */
#include "stage.h"

#include <inttypes.h>

#define ONE_NODE "nodes: [{names: n1, cores: 4}]\n"

static void assert_explained(struct stage *stage, int64_t job_id, const char *reason,
                             const char *blocked_by, const char *words)
{
    struct explanation explanation;
    assert_true(engine_explain(stage->engine, job_id, NULL, &explanation));
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < explanation.blocked_by->len; i++)
        g_string_append_printf(ids, "%s%" PRId64, i ? " " : "",
                               g_array_index(explanation.blocked_by, int64_t, i));
    assert_contains(explanation.text, words);
    assert_string_equal(reason_name(explanation.reason), reason);
    assert_string_equal(ids->str, blocked_by);
    explanation_release(&explanation);
}

static void a_limit_is_named_with_its_figures_and_the_jobs_that_fill_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "limits: [{name: cores, per: user, cpus: 3}]");
    submit(stage, .cpus = 1, .user = "bob");
    submit(stage, .cpus = 2);
    submit(stage, .cpus = 2);
    assert_explained(stage, 3, "Limit", "2",
                     "limit `cores` allows user `ada` 3 CPUs. In use: 2 CPUs. This job needs 2");
    submit(stage, .cpus = 1);
    assert_explained(stage, 3, "Limit", "2 4", "1 of them came later and overtook it");
}

static void missing_funds_are_counted(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "partitions: {main: {payment: prepaid}}\n"
                           "accounts: {lab: {users: [ada], opening_balance: 10}}");
    submit(stage, .cpus = 2, .time_limit_s = 4 * HOUR_S);
    submit(stage, .cpus = 2, .time_limit_s = 4 * HOUR_S);
    assert_explained(stage, 2, "Funds", "1",
                     "has 2 available (balance 10, held 8), so 6 are missing");
}

static void the_reservation_in_the_way_is_named(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "reservations: {repair: {start: 7200, end: 9000, nodes: n1}}");
    submit(stage, .cpus = 1, .time_limit_s = 3 * HOUR_S);
    assert_explained(stage, 1, "Reservation", "",
                     "`repair` holds 4 CPUs from 1970-01-01T02:00:00 until 1970-01-01T02:30:00");
    g_autoptr(GPtrArray) advice = engine_advise(stage->engine, 1);
    assert_int_equal(advice->len, 1);
    assert_string_equal(advice->pdata[0], "With a limit of 1h30m it would start now.");
}

static void advice_still_holds_a_little_later(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "reservations: {repair: {start: 7230, end: 9000, nodes: n1}}");
    submit(stage, .cpus = 1, .time_limit_s = 3 * HOUR_S);
    g_autoptr(GPtrArray) with_slack = engine_advise(stage->engine, 1);
    assert_string_equal(with_slack->pdata[0], "With a limit of 2h it would start now.");
    wait_until(stage, 1);
    g_autoptr(GPtrArray) without = engine_advise(stage->engine, 1);
    assert_string_equal(without->pdata[0], "With a limit of 1h30m it would start now.");
}

static void the_jobs_ahead_come_with_the_terms_that_put_them_there(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "qos: {high: {priority: 1}}\n"
                                                "priority: {weights: {qos: 2000}}");
    submit(stage, .cpus = 3, .time_limit_s = HOUR_S);
    submit(stage, .cpus = 4, .qos = "high");
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    assert_explained(stage, 2, "Resources", "1",
                     "It needs 4 CPUs. Idle on the nodes that it can use: 1");
    assert_explained(stage, 3, "Priority", "2",
                     "Job 2 is ahead with priority 2,000 against 0: qos 2,000 against 0.");
}

static void an_overtaken_job_gets_a_new_estimate(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "qos: {high: {boost: 1}}");
    submit(stage, .cpus = 4);
    submit(stage, .cpus = 4, .time_limit_s = 60);
    assert_int_equal(engine_estimated_start_s(stage->engine, 2), 100);
    stage->now_s = 90;
    submit(stage, .cpus = 4, .time_limit_s = 120, .qos = "high");
    assert_int_equal(engine_estimated_start_s(stage->engine, 3), 100);
    assert_int_equal(engine_estimated_start_s(stage->engine, 2), 220);
    assert_decided(stage, "start 1 on n1");
}

/* One CPU in a thousand is busy, and 6,000 jobs make 60 hours of work for all of them. */
static void a_drain_does_not_put_the_end_of_a_backlog_years_off(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: box, cores: 1000}]");
    submit(stage, .cpus = 1, .time_limit_s = HOUR_S);
    submit(stage, .cpus = 1000, .time_limit_s = HOUR_S);
    wait_until(stage, 1);
    for (int i = 0; i < 6000; i++)
        submit_only(stage, (struct job_request){.cpus = 10, .time_limit_s = HOUR_S});
    tick(stage);
    assert_in_range(engine_estimated_start_s(stage->engine, stage->last_id), 58 * HOUR_S,
                    64 * HOUR_S);
}

static void an_estimation_can_be_abandoned_before_it_runs(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    for (int i = 0; i < 6000; i++)
        submit_only(stage, (struct job_request){.cpus = 1});
    tick(stage);
    struct estimation *estimation = estimation_begin(stage->engine);
    estimation_add_rough_starts(estimation, stage->engine);
    estimation_abandon(estimation);
    assert_false(engine_has_estimates(stage->engine));
}

static void estimates_reach_through_dependencies_but_not_holds(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    struct dependency term = {AFTER_OK, 1};
    submit(stage, .cpus = 1);
    submit(stage, .cpus = 1, .dependencies = &term, .dependency_count = 1);
    assert_explained(stage, 2, "Dependency", "1", "It waits for job 1 to end well.");
    assert_int_equal(engine_estimated_start_s(stage->engine, 2), 100);
    apply(stage, (struct event){EVENT_HOLD, .job_id = 2, .held = true});
    assert_true(engine_estimated_start_s(stage->engine, 2) == TIME_NONE);
}

static void list_group(void *groups, const struct wait_group *group)
{
    GString *text = g_string_new(reason_name(group->reason));
    if (group->booked_s != TIME_NONE)
        g_string_append_printf(text, " until %" PRId64, group->booked_s);
    if (!group->job_ids)
        g_string_append_printf(text, ": %zu in all", group->job_count);
    for (size_t i = 0; group->job_ids && i < group->job_count; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? " " : ": ", group->job_ids[i]);
    g_hash_table_add(groups, g_string_free(text, FALSE));
}

static void eligible_jobs_are_grouped_by_class_and_booking(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "limits: [{name: cores, per: user, cpus: 3}]\n"
                                                "scheduling: {bookings: 1}");
    submit(stage, .cpus = 3);
    for (int i = 0; i < 2; i++)
        submit(stage, .cpus = 1);
    for (int i = 0; i < 4; i++)
        submit(stage, .cpus = 2, .user = "bob");
    apply(stage, (struct event){EVENT_HOLD, .job_id = 7, .held = true});

    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    engine_wait_reasons(stage->engine, true, list_group, groups);
    assert_int_equal(g_hash_table_size(groups), 3);
    assert_true(g_hash_table_contains(groups, "Limit: 2 3"));
    assert_true(g_hash_table_contains(groups, "Resources until 100: 4"));
    assert_true(g_hash_table_contains(groups, "Priority: 5 6"));
    engine_wait_reasons(stage->engine, false, list_group, groups);
    assert_int_equal(g_hash_table_size(groups), 6);
    assert_true(g_hash_table_contains(groups, "Limit: 2 in all"));
    assert_true(g_hash_table_contains(groups, "Resources until 100: 1 in all"));
    assert_true(g_hash_table_contains(groups, "Priority: 2 in all"));
}

static void each_reason_has_a_word_of_its_own(void **state G_GNUC_UNUSED)
{
    for (enum reason reason = REASON_NONE; reason < REASON_COUNT; reason++)
        assert_int_equal(reason_named(reason_name(reason)), reason);
}

int run_explanation_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_is_named_with_its_figures_and_the_jobs_that_fill_it),
        cmocka_unit_test(missing_funds_are_counted),
        cmocka_unit_test(the_reservation_in_the_way_is_named),
        cmocka_unit_test(advice_still_holds_a_little_later),
        cmocka_unit_test(the_jobs_ahead_come_with_the_terms_that_put_them_there),
        cmocka_unit_test(an_overtaken_job_gets_a_new_estimate),
        cmocka_unit_test(a_drain_does_not_put_the_end_of_a_backlog_years_off),
        cmocka_unit_test(an_estimation_can_be_abandoned_before_it_runs),
        cmocka_unit_test(estimates_reach_through_dependencies_but_not_holds),
        cmocka_unit_test(eligible_jobs_are_grouped_by_class_and_booking),
        cmocka_unit_test(each_reason_has_a_word_of_its_own),
    };
    return cmocka_run_group_tests_name("explanation", tests, NULL, NULL);
}

/* What happens to jobs when the policy, the nodes or other jobs change. */
#include "stage.h"

#define TWO_NODES "nodes: [{names: 'n[1-2]', cores: 4}]\n"

static void a_raised_limit_takes_effect_at_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES "limits: [{per: user, running_jobs: 1}]");
    for (int i = 0; i < 3; i++)
        submit(stage, .cpus = 1);
    assert_decided(stage, "start 1 on n1");
    reload(stage, TWO_NODES "limits: [{per: user, running_jobs: 2}]");
    assert_decided(stage, "start 2 on n1");
}

static void a_job_whose_partition_goes_is_kept_until_it_returns(void **state G_GNUC_UNUSED)
{
    const char *policy = TWO_NODES "partitions: {main: {}, spare: {nodes: n2}}";
    g_autoptr(Stage) stage = stage_new(policy);
    submit(stage, .cpus = 4, .partition = "spare");
    submit(stage, .cpus = 4, .partition = "spare");
    reload(stage, "nodes: [{names: n1, cores: 4}]");
    finish(stage, 50, 1);
    assert_decided(stage, "start 1 on n2; strand 2 InvalidPartition; end 1 COMPLETED");
    assert_near(usage_of(stage, "ada"), 200, 0.1);
    reload(stage, policy);
    assert_decided(stage, "start 2 on n2");
}

static void a_job_that_needs_a_drained_node_blocks_nobody(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES "scheduling: {backfill: none}");
    apply(stage, (struct event){EVENT_NODE, .name = "n1", .drained = true});
    submit(stage, .cpus = 8);
    submit(stage, .cpus = 1);
    reload(stage, TWO_NODES);
    finish(stage, 10, 2);
    assert_decided(stage, "start 2 on n2; end 2 COMPLETED");
    assert_string_equal(reason_name(view_of(stage, 1).reason), "ReqNodeNotAvail");
    apply(stage, (struct event){EVENT_NODE, .name = "n1"});
    assert_decided(stage, "start 1 on n[1-2]");
}

static void an_added_reservation_outlives_a_reload(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES);
    g_autoptr(GError) error = NULL;
    struct reservation repair = {.name = "repair", .start_s = 50, .end_s = 500};
    apply(stage, (struct event){EVENT_RESERVE, .reservation = &repair});
    assert_false(try_event(stage, (struct event){EVENT_RESERVE, .reservation = &repair}, &error));
    assert_error_says(&error, "already a reservation `repair`");
    reload(stage, TWO_NODES);
    submit(stage, .cpus = 1);
    submit(stage, .cpus = 1, .time_limit_s = 50);
    assert_decided(stage, "start 2 on n1");
    assert_int_equal(view_of(stage, 1).booked_s, 500);
    apply(stage, (struct event){EVENT_UNRESERVE, .name = "repair"});
    assert_decided(stage, "start 1 on n1");
}

static void idle_reserved_time_is_charged_once_across_a_reload(void **state G_GNUC_UNUSED)
{
    const char *policy = TWO_NODES "reservations: {own: {start: 3600, end: 7200, cpus: 4,"
                                   "  allow: {users: [ada]}, charge_idle_to: weather}}";
    g_autoptr(Stage) stage = stage_new(policy);
    wait_until(stage, 3600);
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S);
    wait_until(stage, 4500);
    reload(stage, policy);
    finish(stage, 5400, 1);
    assert_int_equal(engine_wake_s(stage->engine), 7200);
    wait_until(stage, 9000);
    assert_int_equal(bank_funds(stage->bank, "weather").balance, -3 * MICRO_PER_UNIT);
}

static void a_run_lost_with_its_node_is_free_and_runs_again(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES "partitions: {main: {payment: postpaid}}");
    submit(stage, .cpus = 1, .time_limit_s = HOUR_S);
    finish_as(stage, 900, 1, JOB_NODE_FAIL);
    finish(stage, 2700, 1);
    assert_decided(stage, "start 1 on n1; end 1 NODE_FAIL; start 1 on n1; end 1 COMPLETED");
    assert_int_equal(bank_funds(stage->bank, "ada").balance, -MICRO_PER_UNIT / 2);
}

static void an_update_cannot_get_round_a_limit(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES "limits: [{per: user, queued_jobs: 1, cpus: 4}]");
    g_autoptr(GError) error = NULL;
    submit(stage, .cpus = 1, .begin_s = 50);
    submit(stage, .cpus = 1);
    struct job_request request = {.user = "ada", .cpus = 5};
    struct event update = {EVENT_UPDATE, .job_id = 1, .request = &request};
    assert_false(try_event(stage, update, &error));
    assert_error_says(&error, "allows each user 4 CPUs");
    request.cpus = 4;
    apply(stage, update);
    assert_decided(stage, "refuse 2 Limit; start 1 on n1");
}

static void a_failed_task_is_remembered_across_a_reload(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES);
    for (int i = 0; i < 2; i++)
        submit(stage, .cpus = 1, .array_id = 1, .array_throttle = 1);
    struct dependency term = {AFTER_NOT_OK, 1, .whole_array = true};
    submit(stage, .cpus = 1, .dependencies = &term, .dependency_count = 1);
    finish_as(stage, 10, 1, JOB_FAILED);
    reload(stage, TWO_NODES);
    finish(stage, 20, 2);
    assert_decided(stage,
                   "start 1 on n1; end 1 FAILED; start 2 on n1; end 2 COMPLETED; start 3 on n1");
}

static void one_cancellation_runs_down_a_long_chain(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES);
    submit(stage, .cpus = 1, .begin_s = 50);
    for (int64_t id = 1; id < 50000; id++) {
        struct dependency term = {AFTER_OK, id};
        submit(stage, .cpus = 1, .dependencies = &term, .dependency_count = 1);
    }
    apply(stage, (struct event){EVENT_CANCEL, .job_id = 1});
    assert_true(g_str_has_suffix(stage->log->str, "end 49999 CANCELLED; end 50000 CANCELLED"));
}

static void a_job_held_back_on_an_empty_machine_starts_once_it_overtakes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(TWO_NODES "qos: {normal: {flags: [no_booking]}}\n"
                            "scheduling: {backfill: none}\n"
                            "priority: {weights: {expansion: 100}}\n"
                            "reservations: {work: {start: 3600, end: 86400, nodes: n1}}");
    submit(stage, .cpus = 8, .time_limit_s = 2 * HOUR_S);
    wait_until(stage, 60);
    submit(stage, .cpus = 1, .time_limit_s = 100);
    assert_decided(stage, "");
    assert_int_equal(engine_wake_s(stage->engine), 300);
    wait_until(stage, 300);
    assert_decided(stage, "start 2 on n1");
}

static void delays_and_singletons_wait_their_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES);
    struct dependency after = {AFTER_START, 1, .delay_s = 60};
    struct dependency singleton = {AFTER_NAMESAKES};
    submit(stage, .cpus = 1, .name = "fit");
    submit(stage, .cpus = 1, .dependencies = &after, .dependency_count = 1);
    submit(stage, .cpus = 1, .name = "fit", .dependencies = &singleton, .dependency_count = 1);
    assert_int_equal(engine_wake_s(stage->engine), 60);
    wait_until(stage, 60);
    finish(stage, 70, 1);
    assert_decided(stage, "start 1 on n1; start 2 on n1; end 1 COMPLETED; start 3 on n1");
}

static void an_updated_singleton_keeps_its_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_NODES);
    struct dependency singleton = {AFTER_NAMESAKES};
    struct job_request request = {
        .user = "ada", .cpus = 1, .name = "fit", .dependencies = &singleton, .dependency_count = 1};
    for (int i = 0; i < 3; i++)
        submit_only(stage, request);
    tick(stage);
    request.time_limit_s = 50;
    apply(stage, (struct event){EVENT_UPDATE, .job_id = 2, .request = &request});
    finish(stage, 70, 1);
    assert_decided(stage, "start 1 on n1; end 1 COMPLETED; start 2 on n1");
}

int run_change_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_raised_limit_takes_effect_at_once),
        cmocka_unit_test(a_job_whose_partition_goes_is_kept_until_it_returns),
        cmocka_unit_test(a_job_that_needs_a_drained_node_blocks_nobody),
        cmocka_unit_test(an_added_reservation_outlives_a_reload),
        cmocka_unit_test(idle_reserved_time_is_charged_once_across_a_reload),
        cmocka_unit_test(a_run_lost_with_its_node_is_free_and_runs_again),
        cmocka_unit_test(an_update_cannot_get_round_a_limit),
        cmocka_unit_test(a_failed_task_is_remembered_across_a_reload),
        cmocka_unit_test(one_cancellation_runs_down_a_long_chain),
        cmocka_unit_test(a_job_held_back_on_an_empty_machine_starts_once_it_overtakes),
        cmocka_unit_test(delays_and_singletons_wait_their_turn),
        cmocka_unit_test(an_updated_singleton_keeps_its_turn),
    };
    return cmocka_run_group_tests_name("change", tests, NULL, NULL);
}

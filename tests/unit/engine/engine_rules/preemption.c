/* Who is evicted, and who gets what they leave. */
#include "stage.h"

#define SITE                                                                                       \
    "nodes: [{names: n1, cores: 4}]\nqos:\n  urgent: {preempts: [spare, patient]}\n"               \
    "  spare: {}\n  patient: {grace: 60s, priority: 1}\n"

static void the_evictor_gets_the_resources_however_late_they_come_free(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE);
    submit(stage, .cpus = 4, .qos = "spare", .time_limit_s = 1000);
    submit(stage, .cpus = 4, .qos = "spare");
    stage->now_s = 10;
    submit(stage, .cpus = 4, .qos = "urgent", .time_limit_s = 900);
    wait_until(stage, 15);
    finish_as(stage, 80, 1, JOB_FAILED);
    assert_decided(stage, "start 1 on n1; stop 1 PREEMPTED; end 1 PREEMPTED; start 3 on n1");
}

static void lower_priority_goes_first_and_nobody_goes_needlessly(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE);
    submit(stage, .cpus = 2, .qos = "spare", .time_limit_s = 1000);
    submit(stage, .cpus = 1, .qos = "spare", .time_limit_s = 1000);
    submit(stage, .cpus = 1, .qos = "patient", .time_limit_s = 1000);
    g_string_truncate(stage->log, 0);
    submit(stage, .cpus = 2, .qos = "urgent");
    assert_decided(stage, "stop 1 PREEMPTED");
}

static void nobody_is_evicted_for_what_ends_within_the_grace(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE);
    submit(stage, .cpus = 4, .qos = "patient");
    stage->now_s = 50;
    submit(stage, .cpus = 4, .qos = "urgent");
    finish(stage, 100, 1);
    assert_decided(stage, "start 1 on n1; end 1 COMPLETED; start 2 on n1");
}

static void a_job_is_not_started_only_to_be_evicted(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE);
    submit_only(stage, (struct job_request){.cpus = 4, .qos = "patient", .no_requeue = true});
    submit(stage, .cpus = 4, .qos = "urgent");
    assert_decided(stage, "start 2 on n1");
    assert_int_equal(view_of(stage, 1).progress.run_count, 0);
}

static void rules_in_a_circle_do_not_evict_for_ever(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: n1, cores: 4}]\nqos: {a: {preempts: [b]}, b: {preempts: [a]}}");
    submit(stage, .cpus = 4, .qos = "a");
    submit(stage, .cpus = 4, .qos = "b");
    finish(stage, 0, 1);
    wait_until(stage, 1);
    assert_decided(stage, "start 1 on n1; stop 1 PREEMPTED; end 1 PREEMPTED; start 2 on n1");
}

static void starts_at_one_instant_end_too_where_rules_go_in_a_circle(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: n1, cores: 4}]\nqos: {a: {preempts: [b]}, b: {preempts: [a]}}");
    submit_only(stage, (struct job_request){.cpus = 4, .qos = "a"});
    submit(stage, .cpus = 4, .qos = "b");
    wait_until(stage, 1);
    assert_decided(stage, "start 2 on n1");
}

static void nobody_fills_an_evictors_limit_during_the_grace(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE "limits: [{per: user, running_jobs: 1}]");
    submit(stage, .user = "bob", .cpus = 3, .qos = "patient", .time_limit_s = 1000);
    submit(stage, .cpus = 3, .qos = "urgent");
    submit(stage, .cpus = 1, .time_limit_s = 1000);
    assert_int_equal(view_of(stage, 3).reason, REASON_LIMIT);
    finish(stage, 60, 1);
    assert_decided(stage, "start 1 on n1; stop 1 PREEMPTED; end 1 PREEMPTED; start 2 on n1");
}

static void an_evictor_is_not_booked_into_a_reservation(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(SITE "reservations: {r: {start: 200, end: 900}}");
    submit(stage, .cpus = 4, .qos = "patient", .time_limit_s = 190);
    submit(stage, .cpus = 4, .qos = "urgent");
    assert_int_equal(view_of(stage, 2).booked_s, 60);
    wait_until(stage, 60); /* the victim is late, and a start at 120 would end at 220 */
    assert_int_equal(view_of(stage, 2).booked_s, 900);
}

/* While a count is reserved, a job on any node can be in the way. */
static void a_count_that_is_over_makes_no_evictor_wait_for_other_nodes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: n1, cores: 4}, {names: n2, cores: 4}]\n"
                  "partitions: {one: {nodes: n1, default: true}, two: {nodes: n2}}\n"
                  "qos: {urgent: {preempts: [spare, patient]}, spare: {}, patient: {grace: 10m}}\n"
                  "reservations: {past: {start: 0, end: 50, cpus: 1}}");
    stage->now_s = 100;
    submit(stage, .cpus = 4, .partition = "two", .qos = "patient", .time_limit_s = 5000);
    submit(stage, .cpus = 4, .partition = "one", .qos = "spare", .time_limit_s = 500);
    submit(stage, .cpus = 4, .partition = "two", .qos = "urgent");
    submit(stage, .cpus = 4, .partition = "one", .qos = "urgent");
    assert_decided(stage, "start 1 on n2; start 2 on n1; stop 1 PREEMPTED; stop 2 PREEMPTED");
    assert_int_equal(view_of(stage, 3).booked_s, 700);
    assert_int_equal(view_of(stage, 4).booked_s, 101);
}

int run_preemption_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_evictor_gets_the_resources_however_late_they_come_free),
        cmocka_unit_test(lower_priority_goes_first_and_nobody_goes_needlessly),
        cmocka_unit_test(nobody_is_evicted_for_what_ends_within_the_grace),
        cmocka_unit_test(a_job_is_not_started_only_to_be_evicted),
        cmocka_unit_test(rules_in_a_circle_do_not_evict_for_ever),
        cmocka_unit_test(starts_at_one_instant_end_too_where_rules_go_in_a_circle),
        cmocka_unit_test(nobody_fills_an_evictors_limit_during_the_grace),
        cmocka_unit_test(an_evictor_is_not_booked_into_a_reservation),
        cmocka_unit_test(a_count_that_is_over_makes_no_evictor_wait_for_other_nodes),
    };
    return cmocka_run_group_tests_name("preemption", tests, NULL, NULL);
}

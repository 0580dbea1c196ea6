/* Which nodes a job gets, and when. */
#include "stage.h"

#define THREE_NODES "nodes: [{names: 'n[1-3]', cores: 4, memory: 16G}]\n"
#define KEEPING THREE_NODES "scheduling: {bookings: all, keep_bookings: true}"

static void jobs_pack_onto_the_fullest_node_that_fits(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(THREE_NODES);
    submit(stage, .cpus = 2, .nodes = 1);
    submit(stage, .cpus = 3, .nodes = 1);
    submit(stage, .cpus = 1, .nodes = 1);
    submit(stage, .cpus = 4);
    assert_decided(stage, "start 1 on n1; start 2 on n2; start 3 on n2; start 4 on n[1,3]");
}

static void a_booking_takes_busy_nodes_and_leaves_idle_ones_to_backfill(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: 'n[1-4]', cores: 4}]");
    submit(stage, .cpus = 12, .only_nodes = "n[2-4]");
    submit(stage, .cpus = 12);
    submit(stage, .cpus = 4, .time_limit_s = DAY_S);
    assert_decided(stage, "start 1 on n[2-4]; start 3 on n1");
    assert_int_equal(view_of(stage, 2).booked_s, 100);
}

static void backfill_leaves_an_uneven_booking_the_room_that_it_needs(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: 'n[1-2]', cores: 3}]");
    submit(stage, .cpus = 3, .nodes = 1);
    submit(stage, .cpus = 5, .nodes = 2);
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    finish(stage, 100, 1);
    assert_decided(stage, "start 1 on n1; end 1 COMPLETED; start 2 on n[1-2]; start 3 on n2");
    assert_int_equal(view_of(stage, 2).amounts.cpus, 5);
}

static void gpus_go_with_their_share_of_the_cpus(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(
        "nodes: [{names: c1, cores: 8}, {names: 'g[1-2]', cores: 4, gpus: {a: 1, b: 1}}]");
    submit(stage, .cpus = 4, .gpus = 2, .gpu_type = "b");
    submit(stage, .cpus = 1, .gpus = 1, .gpu_type = "b");
    submit(stage, .cpus = 1, .gpus = 1);
    submit(stage, .cpus = 3, .gpus = 3, .gpu_type = "a");
    assert_decided(stage, "start 1 on g[1-2]; start 3 on g2; refuse 4 BadConstraints");
}

static void licences_are_counted_across_nodes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(THREE_NODES "licenses: {solver: 3}");
    submit(stage, .cpus = 1, .licenses = "solver:2");
    submit(stage, .cpus = 1, .licenses = "solver,solver");
    submit(stage, .cpus = 1, .licenses = "solver:4");
    assert_decided(stage, "start 1 on n1; refuse 3 Licenses");
    assert_string_equal(reason_name(view_of(stage, 2).reason), "Licenses");
    assert_int_equal(view_of(stage, 2).booked_s, 100);
}

static void a_node_limit_is_met_by_the_roomiest_nodes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(THREE_NODES "limits: [{per: user, nodes: 1}]");
    submit(stage, .cpus = 3, .user = "bob");
    submit(stage, .cpus = 4);
    assert_decided(stage, "start 1 on n1; start 2 on n2");
}

static void an_unplaced_job_costs_the_dearest_nodes_that_there_are(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: 'thin[1-9]', cores: 4, cost: 10},"
                                       "        {names: fat, cores: 16, cost: 100}]\n"
                                       "partitions: {main: {rates: from_cost}}\n"
                                       "billing: {combine: max}");
    struct job_request request = {.user = "ada", .cpus = 3, .nodes = 3, .exclusive = true};
    struct quote quote;
    assert_true(engine_quote(stage->engine, &request, &quote, NULL));
    assert_near(quote.amounts.billing, 120, 1e-9);
    assert_int_equal(quote.amounts.cpus, 24);
}

static void partitions_with_no_node_in_common_book_apart(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(THREE_NODES "partitions: {all: {}, left: {nodes: n1}, right: {nodes: n2}}");
    submit(stage, .cpus = 12);
    submit(stage, .cpus = 4, .partition = "left");
    submit(stage, .cpus = 4, .partition = "right");
    submit(stage, .cpus = 4, .partition = "all");
    assert_int_equal(view_of(stage, 2).booked_s, 100);
    assert_int_equal(view_of(stage, 3).booked_s, 100);
    assert_true(view_of(stage, 4).booked_s == TIME_NONE);
}

static void a_job_past_its_limit_is_expected_to_end_in_a_minute(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(THREE_NODES);
    submit(stage, .cpus = 12);
    submit(stage, .cpus = 12);
    wait_until(stage, 130);
    assert_decided(stage, "start 1 on n[1-3]");
    assert_int_equal(view_of(stage, 2).booked_s, 160);
    assert_int_equal(engine_wake_s(stage->engine), 160);
    wait_until(stage, 170);
    assert_int_equal(view_of(stage, 2).booked_s, 220);
}

static void a_queue_that_cannot_move_asks_for_no_more_passes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(THREE_NODES "reservations: {nightly: {from: '22:00', until: '06:00', cpus: 1}}");
    submit(stage, .cpus = 12, .time_limit_s = 17 * HOUR_S);
    submit(stage, .cpus = 12, .time_limit_s = 18 * HOUR_S);
    assert_true(engine_wake_s(stage->engine) == TIME_NEVER);
    submit(stage, .cpus = 12, .time_limit_s = 16 * HOUR_S);
    assert_int_equal(engine_wake_s(stage->engine), 6 * HOUR_S);
}

static void a_deep_queue_on_a_large_machine_starts_in_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("priority: {weights: {fairshare: 50000, age: 4000}}\n"
                                       "nodes: [{names: 'n[1-10000]', cores: 2}]");
    for (int i = 0; i < 30000; i++) {
        g_autofree char *user = g_strdup_printf("u%d", i % 500);
        submit_only(stage, (struct job_request){.user = user, .cpus = 1, .time_limit_s = 100 + i});
    }
    tick(stage);
    assert_int_equal(view_of(stage, 20000).state, JOB_RUNNING);
    assert_int_equal(view_of(stage, 20001).booked_s, 100);
    g_string_truncate(stage->log, 0);
    finish(stage, 50, 777);
    assert_decided(stage, "end 777 COMPLETED; start 20001 on n389");
}

static void whole_nodes_are_mixed_to_stay_beside_a_reserved_count(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: \"a[1-40]\", cores: 128}, {names: "
                                       "\"b[1-3]\", cores: 96}, {names: c1, cores: 20}]\n"
                                       "reservations: {r: {start: 0, cpus: 2000}}");
    submit(stage, .cpus = 3410,
           .exclusive = true); /* 3,428 are left, and 27 large nodes have 3,456 */
    assert_int_equal(view_of(stage, 1).state, JOB_RUNNING);
    assert_int_equal(view_of(stage, 1).amounts.cpus, 25 * 128 + 2 * 96 + 20);
}

static void a_late_job_keeps_its_place_among_kept_bookings(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(KEEPING);
    submit(stage, .cpus = 1);
    submit(stage, .cpus = 12, .time_limit_s = 1000);
    submit(stage, .cpus = 11, .time_limit_s = 5000);
    wait_until(stage, 100);
    assert_int_equal(view_of(stage, 2).booked_s, 160);
    assert_int_equal(view_of(stage, 3).booked_s, 1160);
}

static void kept_bookings_name_no_nodes_where_any_will_do(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(KEEPING);
    submit(stage, .cpus = 8);
    submit(stage, .cpus = 4, .time_limit_s = 200);
    submit(stage, .cpus = 4, .time_limit_s = 200);
    submit(stage, .cpus = 8, .time_limit_s = 200);
    assert_int_equal(view_of(stage, 3).booked_s, 100);
    assert_int_equal(view_of(stage, 4).booked_s, 200);
    assert_int_equal(view_of(stage, 4).placement->count, 0);
    reload(stage, KEEPING);
    assert_int_equal(view_of(stage, 4).booked_s, 200);
}

static void kept_bookings_get_nodes_while_those_matter(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(KEEPING);
    submit(stage, .cpus = 12);
    submit(stage, .cpus = 10);
    submit(stage, .cpus = 12);
    submit(stage, .cpus = 2, .nodes = 1);
    assert_int_equal(view_of(stage, 2).booked_s, 100);
    assert_int_equal(view_of(stage, 3).booked_s, 200);
    assert_int_equal(view_of(stage, 3).placement->shares[0].node_count, 3);
    finish(stage, 100, 1);
    assert_decided(stage, "start 1 on n[1-3]; end 1 COMPLETED; start 2 on n[1-3]; start 4 on n3");
    assert_int_equal(view_of(stage, 3).booked_s, 200);
    assert_int_equal(view_of(stage, 3).placement->count, 0);
}

/* Job 2 is expected to end sooner than job 1, but its limit reaches into the reservation. */
static void a_scan_without_promises_rules_no_job_out_for_anothers_limit(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(THREE_NODES "scheduling: {bookings: all, estimates: exact}\n"
                                                   "reservations: {r: {start: 1000, end: 2000}}");
    engine_forgo_promises(stage->engine);
    submit_only(stage,
                (struct job_request){.cpus = 1, .time_limit_s = 500, .known_runtime_s = 200});
    submit(stage, .cpus = 1, .time_limit_s = DAY_S, .known_runtime_s = 100);
    assert_decided(stage, "start 1 on n1");
}

int run_placement_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_pack_onto_the_fullest_node_that_fits),
        cmocka_unit_test(a_booking_takes_busy_nodes_and_leaves_idle_ones_to_backfill),
        cmocka_unit_test(backfill_leaves_an_uneven_booking_the_room_that_it_needs),
        cmocka_unit_test(gpus_go_with_their_share_of_the_cpus),
        cmocka_unit_test(licences_are_counted_across_nodes),
        cmocka_unit_test(a_node_limit_is_met_by_the_roomiest_nodes),
        cmocka_unit_test(an_unplaced_job_costs_the_dearest_nodes_that_there_are),
        cmocka_unit_test(partitions_with_no_node_in_common_book_apart),
        cmocka_unit_test(a_job_past_its_limit_is_expected_to_end_in_a_minute),
        cmocka_unit_test(a_queue_that_cannot_move_asks_for_no_more_passes),
        cmocka_unit_test(a_deep_queue_on_a_large_machine_starts_in_order),
        cmocka_unit_test(whole_nodes_are_mixed_to_stay_beside_a_reserved_count),
        cmocka_unit_test(a_late_job_keeps_its_place_among_kept_bookings),
        cmocka_unit_test(kept_bookings_name_no_nodes_where_any_will_do),
        cmocka_unit_test(kept_bookings_get_nodes_while_those_matter),
        cmocka_unit_test(a_scan_without_promises_rules_no_job_out_for_anothers_limit),
    };
    return cmocka_run_group_tests_name("placement", tests, NULL, NULL);
}

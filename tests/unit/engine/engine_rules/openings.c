/* Jobs that the reservations leave no gap for, or only a rare one. */
#include "engine/queue/state.h"
#include "stage.h"

#include "base/calendar.h"

#define NODES "nodes: [{names: 'n[1-4]', cores: 4}]\n"

static int64_t instant(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    int64_t time_s = 0;
    assert_true(instant_parse(text, utc, &time_s, NULL));
    return time_s;
}

static void a_year_is_not_searched_for_each_hopeless_job(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) policy = g_string_new(NODES "reservations:\n");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(policy, "  r%d: {from: '%d:%02d', until: '%d:%02d', %s}\n", i,
                               i / 10, i % 10 * 6, i / 10, i % 10 * 6 + 3,
                               i % 2 ? "cpus: 2" : "nodes: n1");
    g_autoptr(Stage) stage = stage_new(policy->str);
    for (int i = 0; i < 50; i++)
        submit(stage, .cpus = 13 + i % 4, .time_limit_s = (5 + i) * HOUR_S);
    assert_decided(stage, "");
    for (int i = 1; i <= 50; i++)
        assert_int_equal(view_of(stage, i).reason, REASON_RESERVATION);
    assert_in_range(stage->engine->planner->search_steps, 0, 1000);

    submit(stage, .cpus = 16, .time_limit_s = 4 * HOUR_S);
    assert_int_equal(view_of(stage, 51).booked_s, 19 * HOUR_S + 57 * MINUTE_S);
}

static void the_end_of_a_season_is_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(
        NODES "reservations: {r: {from: '10:00', until: '11:00', cpus: 2, end: 1970-09-01}}");
    submit(stage, .cpus = 16, .time_limit_s = 30 * DAY_S);
    assert_int_equal(view_of(stage, 1).booked_s, instant("1970-09-01T11:00"));
}

static void a_gap_that_only_a_long_night_leaves_is_found(void **state G_GNUC_UNUSED)
{
    static const char *const kinds[] = {"cpus: 2", "nodes: n1"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *policy =
            g_strdup_printf("timezone: Europe/Berlin\n" NODES
                            "reservations: {r: {from: '10:00', until: '11:00', %s}}",
                            kinds[i]);
        g_autoptr(Stage) stage = stage_new(policy);
        wait_until(stage, instant("2026-01-05"));
        submit(stage, .cpus = 16, .time_limit_s = 24 * HOUR_S);
        assert_int_equal(view_of(stage, 1).booked_s, instant("2026-10-24T09:00"));
    }
}

static void a_node_that_returns_ends_hopelessness(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(NODES "reservations: {r: {from: '10:00', until: '11:00', cpus: 2}}");
    apply(stage, (struct event){EVENT_NODE, .name = "n4", .drained = true});
    submit(stage, .cpus = 12, .time_limit_s = 2 * DAY_S);
    assert_int_equal(view_of(stage, 1).booked_s, TIME_NONE);
    apply(stage, (struct event){EVENT_NODE, .name = "n4"});
    assert_decided(stage, "start 1 on n[1-3]");
}

int run_opening_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_year_is_not_searched_for_each_hopeless_job),
        cmocka_unit_test(the_end_of_a_season_is_found),
        cmocka_unit_test(a_gap_that_only_a_long_night_leaves_is_found),
        cmocka_unit_test(a_node_that_returns_ends_hopelessness),
    };
    return cmocka_run_group_tests_name("openings", tests, NULL, NULL);
}

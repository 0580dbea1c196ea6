#include "base/duration.h"
#include "os/clock.h"
#include "support/check.h"

static struct clock_reading reading_of(int64_t wall_s, int64_t uptime_s)
{
    return (struct clock_reading){wall_s * G_USEC_PER_SEC, uptime_s * G_USEC_PER_SEC};
}

static int64_t advance(struct clock *clock, int64_t wall_s, int64_t uptime_s, bool may_wait)
{
    clock_advance(clock, reading_of(wall_s, uptime_s), may_wait);
    return clock_now_s(clock);
}

/* At 5000, ten seconds after the boot. */
static struct clock agreeing_clock(void)
{
    struct clock clock;
    clock_resume(&clock, 5000, INT64_C(10) * G_USEC_PER_SEC, reading_of(5000, 10));
    return clock;
}

static void follows_time_that_has_passed(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    assert_int_equal(advance(&clock, 5000 + YEAR_S, 10 + YEAR_S, false), 5000 + YEAR_S);
    assert_int_equal(clock_lead_s(&clock) + clock_lag_s(&clock) + clock.skipped_us, 0);
}

static void sits_out_a_jump_ahead(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    assert_int_equal(advance(&clock, 5001 + YEAR_S, 11, false), 5001);
    assert_int_equal(clock_lag_s(&clock), YEAR_S);
    assert_false(clock_may_believe(&clock, true));
    advance(&clock, 5000 + YEAR_S + DAY_S, 10 + DAY_S, false);
    assert_false(clock_may_believe(&clock, false));
    assert_int_equal(advance(&clock, 5001 + DAY_S, 11 + DAY_S, false), 5001 + DAY_S);
    assert_int_equal(clock_lag_s(&clock) + clock.skipped_us, 0);
}

static void believes_a_jump_that_lasts(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    advance(&clock, 9000, 10, false);
    advance(&clock, 9599, 609, false);
    assert_false(clock_may_believe(&clock, true));
    advance(&clock, 9600, 610, false);
    assert_true(clock_may_believe(&clock, false));
    clock_believe(&clock);
    assert_int_equal(clock.skipped_us, INT64_C(4000) * G_USEC_PER_SEC);
    assert_int_equal(advance(&clock, 9601, 611, false), 9601);
}

static void believes_a_far_jump_soon_only_from_a_time_server(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    advance(&clock, 5000 + 3 * DAY_S, 10, false);
    advance(&clock, 5600 + 3 * DAY_S, 610, false);
    assert_true(clock_may_believe(&clock, true));
    assert_false(clock_may_believe(&clock, false));
    advance(&clock, 5000 + 6 * DAY_S, 10 + 3 * DAY_S, false);
    assert_true(clock_may_believe(&clock, false));
}

static void expects_an_outage_and_believes_any_soon(void **state G_GNUC_UNUSED)
{
    struct clock clock;
    clock_resume(&clock, 5000, 0, reading_of(5000 + 20 * DAY_S, 30));
    advance(&clock, 5000 + 20 * DAY_S, 30, false);
    assert_true(clock_lag_is_expected(&clock));
    assert_false(clock_may_believe(&clock, false));
    clock_resume(&clock, 5000, 0, reading_of(5000 + YEAR_S, 30));
    assert_int_equal(advance(&clock, 5000 + YEAR_S, 30, false), 5000);
    assert_true(clock_may_believe(&clock, true));
    assert_false(clock_may_believe(&clock, false) || clock_lag_is_expected(&clock));
    advance(&clock, 5600 + YEAR_S, 630, false);
    assert_true(clock_may_believe(&clock, false));
}

static void goes_back_once_the_wall_clock_has_the_better_claim(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    advance(&clock, 5000 + YEAR_S, 10, false);
    clock_believe(&clock);
    advance(&clock, 7000 + YEAR_S, 2010, false);
    struct clock too_far = clock;
    advance(&clock, 7000, 2010, false);
    advance(&clock, 7599, 2609, false);
    assert_false(clock_may_go_back(&clock, true, true));
    advance(&clock, 8999, 4009, false);
    assert_true(clock_may_go_back(&clock, true, false));
    assert_false(clock_may_go_back(&clock, false, false));
    advance(&clock, 9000, 4010, false);
    assert_true(clock_may_go_back(&clock, false, false));
    assert_int_equal(clock_go_back(&clock), YEAR_S);
    assert_int_equal(advance(&clock, 9001, 4011, false), 9001);

    advance(&too_far, 1000, 2010, false);
    advance(&too_far, 4000, 5010, false);
    assert_false(clock_may_go_back(&too_far, false, false));
}

static void takes_no_time_for_true_before_the_program_was_made(void **state G_GNUC_UNUSED)
{
    int64_t year_us = YEAR_S * G_USEC_PER_SEC;
    struct clock clock = agreeing_clock();
    clock_advance(&clock, (struct clock_reading){2 * year_us, 0, year_us}, false);
    assert_true(clock_lag_is_expected(&clock));
    clock_believe(&clock);
    clock_advance(&clock, (struct clock_reading){year_us / 2, 0, year_us}, false);
    assert_false(clock_may_go_back(&clock, false, true));
}

static void runs_on_after_a_jump_back(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    assert_int_equal(advance(&clock, 1402, 12, false), 5002);
    assert_int_equal(advance(&clock, 1432, 42, false), 5032);
    assert_int_equal(clock_lead_s(&clock), 3600);
}

static void lets_the_wall_clock_catch_up_while_it_may_wait(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    advance(&clock, 4900, 10, false);
    assert_int_equal(advance(&clock, 4960, 70, true), 5000);
    assert_int_equal(clock_lead_s(&clock), 40);
    assert_int_equal(advance(&clock, 5010, 120, true), 5010);
    assert_int_equal(clock_lead_s(&clock), 0);
}

static void follows_a_clock_that_is_put_right_while_it_waits(void **state G_GNUC_UNUSED)
{
    struct clock clock = agreeing_clock();
    assert_int_equal(advance(&clock, 100, 110, true), 5000);
    assert_int_equal(advance(&clock, 5101, 111, true), 5101);
}

static void never_starts_before_the_stored_time(void **state G_GNUC_UNUSED)
{
    struct clock clock;
    clock_resume(&clock, 5000, 0, reading_of(1000, 700));
    assert_int_equal(advance(&clock, 1000, 700, false), 5000);
    assert_int_equal(advance(&clock, 1003, 703, false), 5003);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_time_that_has_passed),
        cmocka_unit_test(sits_out_a_jump_ahead),
        cmocka_unit_test(believes_a_jump_that_lasts),
        cmocka_unit_test(believes_a_far_jump_soon_only_from_a_time_server),
        cmocka_unit_test(expects_an_outage_and_believes_any_soon),
        cmocka_unit_test(goes_back_once_the_wall_clock_has_the_better_claim),
        cmocka_unit_test(takes_no_time_for_true_before_the_program_was_made),
        cmocka_unit_test(runs_on_after_a_jump_back),
        cmocka_unit_test(lets_the_wall_clock_catch_up_while_it_may_wait),
        cmocka_unit_test(follows_a_clock_that_is_put_right_while_it_waits),
        cmocka_unit_test(never_starts_before_the_stored_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "os/clock.h"
#include "support/check.h"

static int64_t advance(struct clock *clock, int64_t wall_s, int64_t monotonic_s, bool may_wait)
{
    struct clock_reading reading = {wall_s * G_USEC_PER_SEC, monotonic_s * G_USEC_PER_SEC};
    return clock_advance(clock, reading, may_wait);
}

static void follows_the_wall_clock_forward(void **state G_GNUC_UNUSED)
{
    struct clock clock = {0};
    assert_int_equal(advance(&clock, 5000, 10, false), 5000);
    assert_int_equal(advance(&clock, 9000, 11, false), 9000);
    assert_int_equal(clock_lead_s(&clock), 0);
}

static void runs_on_after_a_jump_back(void **state G_GNUC_UNUSED)
{
    struct clock clock = {0};
    advance(&clock, 5000, 10, false);
    assert_int_equal(advance(&clock, 1402, 12, false), 5002);
    assert_int_equal(advance(&clock, 1432, 42, false), 5032);
    assert_int_equal(clock_lead_s(&clock), 3600);
}

static void lets_the_wall_clock_catch_up_while_it_may_wait(void **state G_GNUC_UNUSED)
{
    struct clock clock = {0};
    advance(&clock, 5000, 10, false);
    advance(&clock, 4900, 10, false);
    assert_int_equal(advance(&clock, 4960, 70, true), 5000);
    assert_int_equal(clock_lead_s(&clock), 40);
    assert_int_equal(advance(&clock, 5010, 120, true), 5010);
    assert_int_equal(clock_lead_s(&clock), 0);
}

static void never_starts_before_the_stored_time(void **state G_GNUC_UNUSED)
{
    struct clock clock = {0};
    clock_resume(&clock, 5000);
    assert_int_equal(advance(&clock, 1000, 700, false), 5000);
    assert_int_equal(advance(&clock, 1003, 703, false), 5003);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_the_wall_clock_forward),
        cmocka_unit_test(runs_on_after_a_jump_back),
        cmocka_unit_test(lets_the_wall_clock_catch_up_while_it_may_wait),
        cmocka_unit_test(never_starts_before_the_stored_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A stock's plan, beside a count for each second. */
#include "engine/planner/timeline/core_plan.h"
#include "support/check.h"
#include "support/seeds.h"

#define CORES 12
#define LAST_START_S 20
#define LONGEST_S 6
#define END_S (LAST_START_S + LONGEST_S)

static int64_t plain_first_fit_s(const int32_t *taken, int64_t from_s, int64_t duration_s,
                                 int32_t cores)
{
    for (int64_t time_s = from_s; time_s < MIN(from_s + duration_s, END_S); time_s++)
        if (taken[time_s] + cores > CORES)
            from_s = time_s + 1;
    return from_s;
}

static void fits_see_all_that_was_added(void **state)
{
    struct seeds *seeds = *state;
    while (seeds_next(seeds, 200)) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        struct core_plan plan = core_plan_new(CORES);
        int32_t taken[END_S] = {0};
        int64_t from_s = 0;
        int64_t duration_s = 1;
        for (int step = 0; step < 200; step++) {
            if (g_rand_int_range(dice, 0, 4) == 0) { /* most steps repeat the last span */
                from_s = g_rand_int_range(dice, 0, LAST_START_S + 1);
                duration_s = g_rand_int_range(dice, 1, LONGEST_S + 1);
            }
            int32_t cores = g_rand_int_range(dice, 1, 4);
            if (g_rand_boolean(dice)) {
                assert_int_equal(core_plan_first_fit_s(&plan, from_s, duration_s, 4 * cores),
                                 plain_first_fit_s(taken, from_s, duration_s, 4 * cores));
                continue;
            }
            cores *= taken[from_s] > CORES / 2 ? -1 : +1;
            core_plan_add(&plan, from_s, from_s + duration_s, -cores);
            for (int64_t time_s = from_s; time_s < from_s + duration_s; time_s++)
                taken[time_s] += cores;
        }
        core_plan_release(&plan);
    }
}

static void the_last_step_is_that_of_the_latest_addition_too(void **state G_GNUC_UNUSED)
{
    struct core_plan plan = core_plan_new(CORES);
    core_plan_add(&plan, 0, 10, -1);
    core_plan_add(&plan, 5, 30, -1);
    assert_int_equal(core_plan_last_step_s(&plan), 30);
    core_plan_add(&plan, 5, 30, +1);
    assert_int_equal(core_plan_last_step_s(&plan), 10);
    core_plan_release(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(fits_see_all_that_was_added),
        cmocka_unit_test(the_last_step_is_that_of_the_latest_addition_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

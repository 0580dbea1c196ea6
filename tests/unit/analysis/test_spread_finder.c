/* Two trips give what sorting would. */
#include "analysis/spread_finder.h"

#include "support/check.h"
#include "support/seeds.h"

#define GROUP_COUNT 5

/* With crowds on the buckets' edges and beside them, and values beyond both ends of their range. */
static double some_value(GRand *random, int kind_count)
{
    switch (g_rand_int_range(random, 0, kind_count)) {
    case 0:
        return g_rand_int_range(random, 0, 3);
    case 1:
        return NAN;
    case 2:
        return exp2(g_rand_int_range(random, -8, 34));
    case 3:
        return g_rand_int_range(random, 895, 905);
    default:
        return exp2(g_rand_double_range(random, -20, 50));
    }
}

static void assert_same_spread(struct spread found, struct spread expected)
{
    assert_int_equal(found.count, expected.count);
    if (expected.count == 0) {
        assert_true(isnan(found.min) && isnan(found.median) && isnan(found.mean));
        return;
    }
    assert_true(found.min == expected.min && found.max == expected.max);
    assert_true(found.median == expected.median && found.p95 == expected.p95);
    assert_true(fabs(found.mean - expected.mean) <= 1e-9 * expected.mean);
}

static void check_values(const double *values, const uint32_t *groups, size_t count, size_t bound)
{
    g_auto(SpreadFinder) finder = spread_finder_new(bound, GROUP_COUNT);
    for (size_t i = 0; i < count; i++)
        spread_finder_count(&finder, groups[i], keyed_value(values[i]));
    for (uint32_t group = 0; group < GROUP_COUNT; group++)
        spread_finder_count_group(&finder, GROUP_COUNT, group);
    spread_finder_narrow(&finder);
    for (size_t i = 0; i < count; i++) {
        spread_finder_keep(&finder, groups[i], keyed_value(values[i]));
        spread_finder_keep(&finder, GROUP_COUNT, keyed_value(values[i]));
    }
    g_autofree struct spread *expected = spreads_by_group(values, groups, count, GROUP_COUNT);
    for (uint32_t group = 0; group < GROUP_COUNT; group++)
        assert_same_spread(spread_finder_result(&finder, group), expected[group]);
    assert_same_spread(spread_finder_result(&finder, GROUP_COUNT), spread_of(values, count));
    assert_same_spread(spread_finder_result(&finder, GROUP_COUNT + 1), NO_SPREAD);
}

static void the_spreads_are_exact_however_fine_the_buckets(void **state)
{
    struct seeds *seeds = *state;
    while (seeds_next(seeds, 500)) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seeds->current);
        size_t count = (size_t)exp2(g_rand_double_range(random, -1, 11));
        int kind_count = g_rand_int_range(random, 1, 8);
        g_autofree double *values = g_new(double, count + 1);
        g_autofree uint32_t *groups = g_new(uint32_t, count + 1);
        for (size_t i = 0; i < count; i++) {
            values[i] = some_value(random, kind_count);
            groups[i] = (uint32_t)g_rand_int_range(random, 0, GROUP_COUNT);
        }
        check_values(values, groups, count, count << g_rand_int_range(random, 0, 16));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(the_spreads_are_exact_however_fine_the_buckets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

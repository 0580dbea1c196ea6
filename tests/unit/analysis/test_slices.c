#include "analysis/slices.h"

#include "support/check.h"

/* Samoa passed over 30 December 2011, so one of its days is empty. */
static const char *const zones[] = {"UTC", "Europe/Stockholm", "Pacific/Apia"};

static void check_edges(const struct slices *slices)
{
    uint32_t count = slices_count(slices);
    for (uint32_t i = 0; i < count; i++) {
        struct span span = slices_span(slices, i);
        if (span_length_s(span) == 0)
            continue;
        assert_int_equal(slices_index(slices, span.from_s), i);
        assert_int_equal(slices_index(slices, span.until_s - 1), i);
    }
    assert_int_equal(slices_index(slices, TIME_NONE), 0);
    assert_int_equal(slices_index(slices, TIME_NEVER), count - 1);
}

static void an_instant_is_in_its_slice_or_the_nearest(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zones[i]);
        assert_non_null(zone);
        for (enum slice_unit unit = SLICE_DAY; unit <= SLICE_YEAR; unit++) {
            g_auto(Slices) slices = slices_of(1200000000, 1500000000, unit, zone);
            check_edges(&slices);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_instant_is_in_its_slice_or_the_nearest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/calendar.h"
#include "formats/pbs_values.h"
#include "support/check.h"

static void a_date_is_the_next_that_fits(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"2230", "2026-03-15T22:30:00"},
        {"1159.30", "2026-03-16T11:59:30"},
        {"151300", "2026-03-15T13:00:00"},
        {"141300", "2026-04-14T13:00:00"},
        {"01020304", "2027-01-02T03:04:00"},
        {"02290000", "2028-02-29T00:00:00"},
        {"2704050607", "2027-04-05T06:07:00"},
        {"203004050607.08", "2030-04-05T06:07:08"},
        {"202004050607", "2026-03-15T12:00:00"},
        {"22:30"},
        {"230"},
        {"2560"},
        {"02301200"},
        {"2613011200"},
        {"2230."},
        {""},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(3600);
    int64_t now_s = 0;
    assert_true(instant_parse("2026-03-15T12:00", zone, &now_s, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t time_s = 0;
        assert_int_equal(pbs_date_parse(cases[i][0], now_s, zone, &time_s, NULL),
                         cases[i][1] != NULL);
        if (cases[i][1])
            assert_string_equal(instant_format(time_s, zone).text, cases[i][1]);
    }
}

static void ids_of_other_servers_are_not_ours(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"12", "12"},      {"12.mete", "12"}, {"12[].mete", "12"},
        {"12[3]", "12_3"}, {"12_3", "12_3"},  {"12[1-5].mete@mete", "12_[1-5]"},
        {"12.other", "-"}, {"12[", "-"},      {"12_", "-"},
        {"12x", "-"},      {"", "-"},         {"all", "-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *label = pbs_id_parse(cases[i][0], false);
        assert_string_equal(label ? label : "-", cases[i][1]);
    }
    g_autofree char *foreign = pbs_id_parse("12[3].head.example", true);
    assert_string_equal(foreign, "12_3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_is_the_next_that_fits),
        cmocka_unit_test(ids_of_other_servers_are_not_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

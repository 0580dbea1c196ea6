#include "formats/dependency.h"
#include "support/check.h"

#include <inttypes.h>

static char *describe(const struct dependency_list *list)
{
    static const char *const kinds[] = {"start", "any", "ok", "notok", "namesakes"};
    GString *text = g_string_new(list->any_suffices ? "one of" : "all of");
    for (int32_t i = 0; i < list->count; i++) {
        const struct dependency_term *term = &list->terms[i];
        g_string_append_printf(text, " %s", term->corresponding ? "corr" : kinds[term->kind]);
        if (term->target)
            g_string_append_printf(text, "(%s)", term->target);
        if (term->delay_s)
            g_string_append_printf(text, "+%" PRId64, term->delay_s);
    }
    return g_string_free(text, false);
}

static void sbatchs_spellings_mean_what_they_do_in_slurm(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"", "all of"},
        {"1001", "all of any(1001)"},
        {"after:1001+10", "all of start(1001)+600"},
        {"afterany:1001:1002", "all of any(1001) any(1002)"},
        {"AFTEROK:1001,1002", "all of ok(1001) any(1002)"},
        {"afterok:1,afternotok:2?after:1", "one of ok(1) notok(2) start(1)"},
        {"afterok:1003_2:1004_*", "all of ok(1003_2) ok(1004)"},
        {"singleton,aftercorr:1003", "all of namesakes corr(1003)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(DependencyList) list = dependency_parse(cases[i][0], NULL);
        g_autofree char *meaning = describe(list);
        assert_string_equal(meaning, cases[i][1]);
    }
}

static void mistakes_are_named(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"afterok:", "id is missing"},     {"afterok", "`afterok` is not"},
        {"before:1", "`before:1` is not"}, {"afterok:1,", "is not a dependency"},
        {"afterok:1+5", "only `after`"},   {"after:1+soon", "minutes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(dependency_parse(cases[i][0], &error));
        assert_error_says(&error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sbatchs_spellings_mean_what_they_do_in_slurm),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

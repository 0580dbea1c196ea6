#include "daemon/drivers/slurm/client/tool.h"
#include "support/check.h"
#include "support/folder.h"

#include <string.h>
#include <unistd.h>

#define ARGUMENTS(...) ((const char *[]){__VA_ARGS__, NULL})

static void passes_arguments_and_input_as_they_are(void **state G_GNUC_UNUSED)
{
    g_autofree char *output = slurm_tool_output(ARGUMENTS("printf", "%s|", "$HOME; `x`", ""), NULL);
    assert_string_equal(output, "$HOME; `x`||");

    g_autofree char *more_than_a_pipe_holds = g_strnfill(1 << 20, 'x');
    g_auto(ToolAnswer) answer = {0};
    assert_true(slurm_tool_run(ARGUMENTS("cat"), more_than_a_pipe_holds, 60000, &answer, NULL));
    assert_int_equal(strlen(answer.output), 1 << 20);
}

static void drops_the_variables_that_would_change_a_command(void **state G_GNUC_UNUSED)
{
    g_setenv("SQUEUE_FORMAT", "%j", true);
    g_setenv("SLURM_TIME_FORMAT", "relative", true);
    g_setenv("SLURM_CONF", "/site/slurm.conf", true);
    g_autofree char *output = slurm_tool_output(ARGUMENTS("env"), NULL);
    assert_contains(output, "SLURM_CONF=/site/slurm.conf\n");
    assert_contains(output, "SLURM_TIME_FORMAT=%s\n");
    assert_null(strstr(output, "SQUEUE_FORMAT"));
    assert_null(strstr(output, "FORMAT=relative"));
}

static void reports_a_failure_in_the_commands_own_words(void **state G_GNUC_UNUSED)
{
    GError *error = NULL;
    g_auto(ToolAnswer) answer = {0};
    assert_false(slurm_tool_run(ARGUMENTS("sh", "-c", "echo half; echo no such job >&2; exit 3"),
                                NULL, 60000, &answer, &error));
    assert_error_says(&error, "sh failed: no such job");
    assert_int_equal(answer.status, 3);
    assert_string_equal(answer.output, "half\n");
}

static void ends_a_command_that_takes_too_long(void **state G_GNUC_UNUSED)
{
    const char *const scripts[] = {"sleep 600", "exec sleep 600 >&- 2>&-"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        GError *error = NULL;
        g_auto(ToolAnswer) answer = {0};
        assert_false(slurm_tool_run(ARGUMENTS("sh", "-c", scripts[i]), NULL, 50, &answer, &error));
        assert_error_says(&error, "no answer within 0.05 s");
        assert_int_equal(answer.status, -1);
    }
}

static void passes_over_metes_own_commands(void **state)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autofree char *program = g_build_filename(*state, "mete", NULL);
    g_autofree char *link = g_build_filename(*state, "squeue", NULL);
    assert_true(g_file_set_contents_full(program, "#!/bin/sh\n", -1, 0, 0755, NULL));
    assert_int_equal(symlink(program, link), 0);

    GError *error = NULL;
    g_setenv("PATH", *state, true);
    assert_null(slurm_tool_find("squeue", &error));
    assert_error_says(&error, "`squeue` is not on PATH");
    g_setenv("PATH", path, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_arguments_and_input_as_they_are),
        cmocka_unit_test(drops_the_variables_that_would_change_a_command),
        cmocka_unit_test(reports_a_failure_in_the_commands_own_words),
        cmocka_unit_test(ends_a_command_that_takes_too_long),
        TEST_IN_FOLDER(passes_over_metes_own_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "formats/array_spec.h"
#include "formats/job_files.h"
#include "formats/json.h"
#include "formats/submission_json.h"
#include "support/check.h"

static void bytes_survive_json(G_GNUC_UNUSED void **state)
{
    g_autoptr(Submission) submission = submission_new();
    submission->directory = "/caf\xe9";
    submission->arguments = (const char *[]){"echo", "", "\xff\n", NULL};
    submission->request.name = "caf\xe9";
    submission->umask = 0;
    g_autoptr(Json) json = submission_to_json(submission);
    g_autoptr(Submission) copy = submission_from_json(json, NULL);
    assert_string_equal(copy->directory, "/caf\xe9");
    assert_string_equal(copy->arguments[1], "");
    assert_string_equal(copy->arguments[2], "\xff\n");
    assert_null(copy->arguments[3]);
    assert_string_equal(copy->request.name, "caf\uFFFD");
    assert_int_equal(copy->umask, 0);
}

static void bad_json_is_refused_by_field(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"user", "\"root\"", "no field `user`"},
        {"cpus", "-1", "`cpus` must be a whole number"},
        {"cpus", "\"4\"", "`cpus` must be a whole number"},
        {"held", "1", "`held` must be a boolean"},
        {"name", "[]", "`name` must be text"},
        {"name", "{\"base64\":\"YQBi\"}", "`name` must be text"},
        {"arguments", "[1]", "`arguments` must be text"},
        {"arguments", "[]", "neither a script nor a command"},
        {"directory", "\"here\"", "absolute"},
        {"time_limit_s", "99999999999999", "1,000 years"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) json = json_pack("{s[s] ss}", "arguments", "true", "directory", "/");
        GError *error = NULL;
        json_object_set_new(json, cases[i][0], json_loads(cases[i][1], JSON_DECODE_ANY, NULL));
        assert_null(submission_from_json(json, &error));
        assert_error_says(&error, cases[i][2]);
    }
}

static void assert_output(const char *pattern, int64_t array_id, const char *expected)
{
    g_autoptr(Submission) submission = submission_new();
    submission->directory = "/100%j";
    submission->output = pattern;
    struct job_label label = {42, {array_id, 7}, "fit", "ada", "n1"};
    g_autofree char *output = job_file_path(submission, STREAM_OUTPUT, &label);
    g_autofree char *error = job_file_path(submission, STREAM_ERROR, &label);
    assert_string_equal(output, expected);
    assert_string_equal(error, expected);
}

static void file_patterns(G_GNUC_UNUSED void **state)
{
    assert_output(NULL, 0, "/100%j/slurm-42.out");
    assert_output(NULL, 40, "/100%j/slurm-40_7.out");
    assert_output("/%x-%u-%N-%J-%A", 0, "/fit-ada-n1-42-42");
    assert_output("/%A_%3a.%t%%%q%", 40, "/40_007.0%%q%");
    assert_output("/%99999999999999999999j", 0, "/0000000042");
    assert_output("/\\%j", 0, "/%j");
}

static void array_tasks_know_their_range(G_GNUC_UNUSED void **state)
{
    struct array_spec spec;
    GError *error = NULL;
    assert_true(array_spec_parse("[2-11:3]%2", &spec, NULL));
    struct array_task task = array_spec_task(&spec, 40, 1);
    g_free(spec.indices);
    assert_int_equal(task.index, 5);
    assert_int_equal(task.count, 4);
    assert_int_equal(task.min, 2);
    assert_int_equal(task.max, 11);
    assert_int_equal(task.step, 3);
    assert_false(array_spec_parse("0-100000", &spec, &error));
    assert_error_says(&error, "at most 100000 tasks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_survive_json),
        cmocka_unit_test(bad_json_is_refused_by_field),
        cmocka_unit_test(file_patterns),
        cmocka_unit_test(array_tasks_know_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

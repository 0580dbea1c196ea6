/* Goes through the table of job fields, so a new field is tested by being listed. */
#include "formats/anonymizer.h"
#include "formats/job_csv.h"
#include "formats/job_reader.h"
#include "formats/record_json.h"
#include "formats/submission_json.h"
#include "model/field.h"
#include "store/codec.h"
#include "store/jobs.h"
#include "support/check.h"
#include "support/folder.h"

#include <string.h>

#define STORED (FROM_USER | FROM_SCHEDULER)

static const struct job_request least = {.user = "ada", .cpus = 1};

static bool is_same(const struct job_field *field, const void *a, const void *b)
{
    if (field->type == AS_TEXT)
        return g_strcmp0(*job_field_text(field, a), *job_field_text(field, b)) == 0;
    if (field->type == AS_REAL)
        return *job_field_real(field, a) == *job_field_real(field, b);
    return job_field_number(field, a) == job_field_number(field, b);
}

/* The least request, but for that field. */
static struct job_request with(const struct job_field *field)
{
    struct job_request request = least;
    if (field->type == AS_TEXT)
        *job_field_text(field, &request) = field->name;
    else
        job_field_set_number(field, &request, MIN(field->max, 2));
    assert_false(is_same(field, &request, &least));
    return request;
}

static void assert_survived(const struct job_field *set, const struct job_request *after)
{
    struct job_request before = with(set);
    assert_non_null(after);
    for (const struct job_field *field = job_fields; field->name; field++)
        if (!is_same(field, &before, after))
            fail_msg("with `%s` set, `%s` has changed", set->name, field->name);
}

static void flags_agree(G_GNUC_UNUSED void **state)
{
    for (const struct job_field *field = job_fields; field->name; field++) {
        assert_int_not_equal(field->flags & STORED, STORED);
        assert_true(field->flags & CLASS_KEY || !(field->flags & FIT_KEY));
        assert_true(field->flags & STORED || !(field->flags & IN_HISTORY));
        if (field->flags & FROM_USER && !(field->flags & IN_HISTORY))
            fail_msg("a replay would not know of `%s`", field->name);
    }
}

static void a_copy_has_every_field_and_shares_no_text(G_GNUC_UNUSED void **state)
{
    for (const struct job_field *field = job_fields; field->name; field++) {
        struct job_request request = with(field);
        g_autofree struct job_request *copy = job_request_copy(&request);
        assert_survived(field, copy);
        if (field->type == AS_TEXT)
            assert_ptr_not_equal(*job_field_text(field, copy), *job_field_text(field, &request));
    }
}

static void keys_part_classes_and_groups(G_GNUC_UNUSED void **state)
{
    for (const struct job_field *field = job_fields; field->name; field++) {
        struct job_request request = with(field);
        bool same_applicant = (field->flags & (CLASS_KEY | FIT_KEY | LENGTH_KEY)) != CLASS_KEY;
        bool same_fit = !(field->flags & FIT_KEY);
        assert_int_equal(applicant_keys_equal(&request, &least), same_applicant);
        assert_int_equal(applicant_key_hash(&request) == applicant_key_hash(&least),
                         same_applicant);
        assert_int_equal(fit_keys_equal(&request, &least), same_fit);
        assert_int_equal(fit_key_hash(&request) == fit_key_hash(&least), same_fit);

        struct job_request keys[] = {applicant_key(&request), fit_key(&request)};
        assert_int_equal(is_same(field, &keys[0], &request), !same_applicant);
        assert_int_equal(is_same(field, &keys[1], &request), !same_fit);
        struct job_request joined = job_request_of_keys(&keys[0], &keys[1]);
        assert_int_equal(is_same(field, &joined, &request), !same_applicant || !same_fit);
        assert_int_equal(job_request_has_only_class_keys(&request),
                         (field->flags & CLASS_KEY) != 0);
        g_autofree struct job_request *copy = job_request_copy(&request);
        assert_true(applicant_keys_equal(copy, &request) && fit_keys_equal(copy, &request));
    }
}

static void a_user_sends_the_fields_that_are_theirs_and_no_others(G_GNUC_UNUSED void **state)
{
    for (const struct job_field *field = job_fields; field->name; field++) {
        struct job_request request = with(field);
        g_autoptr(Json) json = submission_request_to_json(&request);
        g_autoptr(Submission) received = submission_new();
        received->request.user = least.user;
        assert_true(submission_read_fields(received, json, NULL));
        if (field->flags & FROM_USER) {
            assert_survived(field, &received->request);
            continue;
        }
        assert_null(json_object_get(json, field->name));
        GError *error = NULL;
        json_object_set_new(json, field->name, json_integer(1));
        assert_false(submission_read_fields(received, json, &error));
        assert_error_says(&error, "a job has no field");
    }
}

static void bounds_are_enforced(G_GNUC_UNUSED void **state)
{
    for (const struct job_field *field = job_fields; field->name; field++) {
        if (!(field->flags & FROM_USER) || field->type == AS_FLAG)
            continue;
        g_autofree char *text = field->type == AS_TEXT ? g_strnfill(field->max + 1, 'x') : NULL;
        g_autoptr(Json) json =
            json_pack("{so}", field->name, text ? json_string(text) : json_integer(field->max + 1));
        g_autoptr(Submission) received = submission_new();
        GError *error = NULL;
        assert_false(submission_read_fields(received, json, &error));
        assert_error_says(&error, field->name);
    }
}

static void every_field_survives_the_store(void **state)
{
    g_autofree char *path = g_build_filename(*state, "mete.db", NULL);
    g_autoptr(Store) store = store_open(path, NULL);
    struct stored_job job = {.task = NOT_A_TASK};
    store_begin(store);
    for (const struct job_field *field = job_fields; field->name; field++) {
        if (!(field->flags & STORED))
            continue;
        struct job_request request = with(field);
        job.submission_id = ++job.id;
        job_store_add(store, &job, &request);
        g_autofree struct job_request *stored = job_store_request(store, job.id, NULL);
        assert_survived(field, stored);
    }
    assert_true(store_commit(store, NULL));
}

/* A run with a value of its own in that field. */
static struct job_record record_with(const struct job_field *field)
{
    struct job_record record = {.request = least,
                                .id = "7",
                                .submit_s = 10,
                                .eligible_s = 20,
                                .start_s = 30,
                                .end_s = 70,
                                .runtime_s = 40,
                                .allocated_cpus = 1,
                                .state = JOB_FAILED,
                                .from_mete = true};
    const struct job_record plain = record;
    if (field->type == AS_TEXT)
        *job_field_text(field, &record) = "afterok:secret:2"; /* a dependency, and a resource */
    else if (field->type == AS_REAL)
        *job_field_real(field, &record) = 0.375;
    else if (field->type == AS_FLAG)
        job_field_set_number(field, &record, !job_field_number(field, &record));
    else
        job_field_set_number(field, &record, job_field_number(field, &record) + 1);
    assert_false(is_same(field, &record, &plain));
    job_record_complete(&record);
    return record;
}

static void assert_same_history(const struct job_field *set, const struct job_record *after)
{
    struct job_record before = record_with(set);
    for (const struct job_field *field = record_fields; field->name; field++)
        if (field->flags & IN_HISTORY && !is_same(field, &before, after))
            fail_msg("with `%s` set, `%s` has changed", set->name, field->name);
}

static void history_survives_json_and_keeping(G_GNUC_UNUSED void **state)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    for (const struct job_field *field = record_fields; field->name; field++) {
        struct job_record record = record_with(field);
        json_t *json = record_to_json(&record);
        struct job_record after = record_from_json(json);
        const char *borrowed = field->type == AS_TEXT ? *job_field_text(field, &after) : NULL;
        job_record_keep(&after, strings);
        if (borrowed)
            assert_ptr_not_equal(*job_field_text(field, &after), borrowed);
        json_decref(json);
        assert_same_history(field, &after);
    }
}

static void texts_are_copied_whole_into_a_room_of_any_size(G_GNUC_UNUSED void **state)
{
    g_autoptr(GStringChunk) overflow = g_string_chunk_new(256);
    for (size_t size = 1; size <= 20; size++) {
        g_autofree char *bytes = g_malloc(size);
        char name[] = "relax_07";
        char user[] = "ada";
        struct job_record record = JOB_RECORD_BLANK;
        record.request.name = name;
        record.request.user = user;
        struct text_room room = {bytes, bytes + size, overflow};
        job_record_copy_texts(&record, &room);
        name[0] = user[0] = '?';
        assert_string_equal(record.request.name, "relax_07");
        assert_string_equal(record.request.user, "ada");
        assert_int_equal(room.next - bytes, MIN(size, sizeof name + sizeof user));
    }
}

static G_GNUC_PRINTF(1, 2) void refuse_warning(const char *format, ...)
{
    fail_msg("%s", format);
}

static void history_survives_csv(void **state)
{
    g_autofree char *path = g_build_filename(*state, "jobs.csv", NULL);
    const char *paths[] = {path, NULL};
    const struct job_file_options options = {.strict = true, .warn = refuse_warning};
    for (const struct job_field *field = record_fields; field->name; field++) {
        struct job_record record = record_with(field);
        g_autoptr(GString) text = g_string_new(NULL);
        job_csv_put_full_header(text);
        job_csv_put_full_row(text, &record);
        assert_true(g_file_set_contents_full(path, text->str, -1, 0, 0600, NULL));
        g_autoptr(GError) error = NULL;
        g_autoptr(JobReader) reader = job_reader_new(paths, &options, &error);
        if (!job_reader_next(reader, &record, &error))
            fail_msg("with `%s` set: %s", field->name, error ? error->message : "no record");
        assert_same_history(field, &record);
    }
}

static void no_text_survives_anonymizing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Anonymizer) anonymizer = anonymizer_new();
    for (const struct job_field *field = record_fields; field->name; field++) {
        struct job_record record = record_with(field);
        anonymizer_apply(anonymizer, &record);
        g_autoptr(GString) row = g_string_new(NULL);
        job_csv_put_full_row(row, &record);
        if (strstr(row->str, "secret"))
            fail_msg("`%s` gives a name away", field->name);
    }
}

/* Databases and journals hold these keys, so a member that is renamed fails here. */
static void released_keys_are_read_and_written(G_GNUC_UNUSED void **state)
{
    g_autoptr(Json) json = json_loads(
        "{\"asked\": {\"name\": \"n\", \"account\": \"a\", \"partition\": \"p\", \"qos\": \"q\","
        " \"reservation\": \"r\", \"cpus\": 4, \"nodes\": 2, \"gpus\": 2, \"gpu_type\": \"t4\","
        " \"memory_basis\": 2, \"memory_mib\": 9, \"features\": \"f\", \"licenses\": \"l\","
        " \"only_nodes\": \"n1\", \"excluded_nodes\": \"n2\", \"cpu_per_core\": true,"
        " \"exclusive\": true, \"time_limit_s\": 60, \"begin_s\": 5, \"nice\": -3,"
        " \"no_requeue\": true}, \"user\": \"u\", \"groups\": \"g\", \"array_id\": 7,"
        " \"array_index\": 1, \"array_throttle\": 2}",
        0, NULL);
    g_autofree struct job_request *request = request_from_json(json, NULL);
    assert_non_null(request);
    g_autoptr(Json) again = request_to_json(request);
    assert_true(json_equal(json, again));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_agree),
        cmocka_unit_test(a_copy_has_every_field_and_shares_no_text),
        cmocka_unit_test(keys_part_classes_and_groups),
        cmocka_unit_test(a_user_sends_the_fields_that_are_theirs_and_no_others),
        cmocka_unit_test(bounds_are_enforced),
        TEST_IN_FOLDER(every_field_survives_the_store),
        cmocka_unit_test(history_survives_json_and_keeping),
        cmocka_unit_test(texts_are_copied_whole_into_a_room_of_any_size),
        TEST_IN_FOLDER(history_survives_csv),
        cmocka_unit_test(no_text_survives_anonymizing),
        cmocka_unit_test(released_keys_are_read_and_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

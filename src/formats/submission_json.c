#include "formats/submission_json.h"

#include "base/size.h"
#include "model/field.h"
#include "model/policy.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define PATH_MAX_BYTES 4095

#define AT(member) offsetof(struct submission, member)

G_STATIC_ASSERT(AT(request) == 0);

static const struct job_field size_fields[] = {
    {"tasks", AT(size.tasks), AS_INT32, NODE_CPUS_MAX},
    {"tasks_per_node", AT(size.tasks_per_node), AS_INT32, NODE_CPUS_MAX},
    {"tasks_per_gpu", AT(size.tasks_per_gpu), AS_INT32, NODE_CPUS_MAX},
    {"cpus_per_task", AT(size.cpus_per_task), AS_INT32, NODE_CPUS_MAX},
    {"cpus_per_node", AT(size.cpus_per_node), AS_INT32, NODE_CPUS_MAX},
    {"cpus_per_gpu", AT(size.cpus_per_gpu), AS_INT32, NODE_CPUS_MAX},
    {"gpus_per_node", AT(size.gpus_per_node), AS_INT32, NODE_CPUS_MAX},
    {"gpus_per_task", AT(size.gpus_per_task), AS_INT32, NODE_CPUS_MAX},
    {"memory_per_cpu_mib", AT(size.memory_per_cpu_mib), AS_INT64, SIZE_MAX_MIB},
    {"memory_per_gpu_mib", AT(size.memory_per_gpu_mib), AS_INT64, SIZE_MAX_MIB},
    {"tasks_follow_nodes", AT(size.tasks_follow_nodes), AS_FLAG},
    {0},
};

/* Beside those of the request and the size. */
static const struct job_field own_fields[] = {
    {"array", AT(array), AS_TEXT, 16 * (int64_t)JOB_LIST_MAX},
    {"dependency", AT(dependency), AS_TEXT, JOB_LIST_MAX},
    {"tag", AT(tag), AS_TEXT, JOB_TEXT_MAX},
    {"comment", AT(comment), AS_TEXT, JOB_LIST_MAX},
    {"mail_events", AT(mail_events), AS_INT32, UINT8_MAX},
    {"mail_user", AT(mail_user), AS_TEXT, JOB_TEXT_MAX},
    {"held", AT(held), AS_FLAG},
    {"from_qsub", AT(from_qsub), AS_FLAG},
    {"script", AT(script), AS_BYTES, SCRIPT_MAX_BYTES},
    {"script_path", AT(script_path), AS_BYTES, PATH_MAX_BYTES},
    {"arguments", AT(arguments), AS_BYTES_LIST, SCRIPT_MAX_BYTES},
    {"environment", AT(environment), AS_BYTES_LIST, SCRIPT_MAX_BYTES},
    {"directory", AT(directory), AS_BYTES, PATH_MAX_BYTES},
    {"submit_directory", AT(submit_directory), AS_BYTES, PATH_MAX_BYTES},
    {"submit_line", AT(submit_line), AS_BYTES, SUBMIT_LINE_MAX_BYTES},
    {"umask", AT(umask), AS_INT32, 0777},
    {"ulimits", AT(ulimits), AS_BYTES, PATH_MAX_BYTES},
    {"input", AT(input), AS_BYTES, PATH_MAX_BYTES},
    {"output", AT(output), AS_BYTES, PATH_MAX_BYTES},
    {"error", AT(error), AS_BYTES, PATH_MAX_BYTES},
    {"append", AT(append), AS_FLAG},
    {"truncate", AT(truncate), AS_FLAG},
    {"warning_signal", AT(warning.signal), AS_INT32, NSIG - 1},
    {"warning_before_s", AT(warning.before_s), AS_INT64, DURATION_MAX_S},
    {"warning_shell_only", AT(warning.shell_only), AS_FLAG},
    {"terminal", AT(terminal.path), AS_BYTES, PATH_MAX_BYTES},
    {"client_pid", AT(terminal.client_pid), AS_INT32, INT32_MAX},
    {"client_start_ticks", AT(terminal.client_start_ticks), AS_INT64, INT64_MAX},
    {0},
};

static json_t *bytes_to_json(const char *bytes)
{
    json_t *text = json_string(bytes);
    if (text)
        return text;
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, strlen(bytes));
    return json_pack("{ss}", "base64", encoded);
}

static json_t *list_to_json(const char *const *list)
{
    json_t *array = *list ? json_array() : NULL;
    for (; *list; list++)
        json_array_append_new(array, bytes_to_json(*list));
    return array;
}

/* NULL if the field is not set. */
static json_t *field_to_json(const struct job_field *field, const void *owner)
{
    if (field->type == AS_BYTES_LIST)
        return list_to_json(*(const char *const *const *)job_field_text(field, owner));
    if (field->type == AS_TEXT || field->type == AS_BYTES)
        return *job_field_text(field, owner) ? bytes_to_json(*job_field_text(field, owner)) : NULL;
    int64_t number = job_field_number(field, owner);
    if (!number)
        return NULL;
    return field->type == AS_FLAG ? json_true() : json_integer(number);
}

/* Adds the fields that have all of these flags. */
static json_t *add_fields(json_t *object, const struct job_field *fields, unsigned flags,
                          const void *owner)
{
    for (const struct job_field *field = fields; field->name; field++) {
        json_t *value = (field->flags & flags) == flags ? field_to_json(field, owner) : NULL;
        if (value)
            json_object_set_new_nocheck(object, field->name, value);
    }
    return object;
}

json_t *submission_to_json(const struct submission *submission)
{
    /* The umask is the one field whose default is not zero. */
    json_t *json = json_pack("{si}", "umask", submission->umask);
    add_fields(json, job_fields, FROM_USER, submission);
    add_fields(json, size_fields, 0, submission);
    return add_fields(json, own_fields, 0, submission);
}

json_t *submission_size_to_json(const struct submission *submission)
{
    json_t *json = json_object();
    for (const struct job_field *field = size_fields; field->name; field++) {
        int64_t number = job_field_number(field, submission);
        json_object_set_new(json, field->name,
                            field->type == AS_FLAG ? json_boolean(number) : json_integer(number));
    }
    return json;
}

json_t *submission_request_to_json(const struct job_request *request)
{
    return add_fields(json_object(), job_fields, FROM_USER, request);
}

/* NULL if it is not text, or holds a NUL. Free with g_free. */
static char *bytes_from_json(const json_t *json)
{
    const char *encoded = json_string_value(json_object_get(json, "base64"));
    size_t length = json_string_length(json);
    g_autofree char *decoded = encoded ? (char *)g_base64_decode(encoded, &length) : NULL;
    const char *bytes = encoded ? decoded : json_string_value(json);
    return bytes && !memchr(bytes, '\0', length) ? g_strndup(bytes, length) : NULL;
}

static bool read_text(struct submission *submission, const struct job_field *field,
                      const json_t *json, const char **text, GError **error)
{
    char *bytes = bytes_from_json(json);
    if (!bytes)
        return failure(error, "the job's `%s` must be text", field->name);
    if (field->type == AS_TEXT) {
        g_autofree char *raw = bytes;
        bytes = g_utf8_make_valid(raw, -1);
    }
    g_ptr_array_add(submission->blocks, bytes);
    if (strlen(bytes) > (size_t)field->max)
        return failure(error, "the job's `%s` is longer than %" PRId64 " bytes", field->name,
                       field->max);
    *text = *bytes || field->type == AS_BYTES_LIST ? bytes : NULL;
    return true;
}

static bool read_list(struct submission *submission, const struct job_field *field,
                      const json_t *json, const char *const **list, GError **error)
{
    if (!json_is_array(json))
        return failure(error, "the job's `%s` must be a list", field->name);
    const char **items = g_new0(const char *, json_array_size(json) + 1);
    g_ptr_array_add(submission->blocks, items);
    *list = items;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_text(submission, field, json_array_get(json, i), &items[i], error))
            return false;
    return true;
}

static bool read_number(const struct job_field *field, const json_t *json, void *owner,
                        GError **error)
{
    int64_t number = json_integer_value(json);
    if (!json_is_integer(json) || number < field->min || number > field->max)
        return failure(error, "the job's `%s` must be a whole number from %" PRId64 " to %" PRId64,
                       field->name, field->min, field->max);
    job_field_set_number(field, owner, number);
    return true;
}

static bool read_field(struct submission *submission, const char *name, const json_t *json,
                       GError **error)
{
    const struct job_field *field = job_field_find(job_fields, name);
    if (!field || !(field->flags & FROM_USER))
        field = job_field_find(own_fields, name);
    if (!field)
        field = job_field_find(size_fields, name);
    if (!field)
        return failure(error, "a job has no field `%s`; is the scheduler older than this mete?",
                       name);
    void *value = (char *)submission + field->offset;
    switch (field->type) {
    case AS_FLAG:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) || failure(error, "the job's `%s` must be a boolean", name);
    case AS_INT32:
    case AS_INT64:
        return read_number(field, json, submission, error);
    case AS_BYTES_LIST:
        return read_list(submission, field, json, value, error);
    default:
        return read_text(submission, field, json, value, error);
    }
}

static bool check_whole(const struct submission *submission, GError **error)
{
    int64_t limit_s = submission->request.time_limit_s;
    if (!submission->script && !submission->arguments[0])
        return failure(error, "the job has neither a script nor a command");
    if (!submission->directory || !g_path_is_absolute(submission->directory))
        return failure(error, "the job's `directory` must be an absolute path");
    if (limit_s > DURATION_MAX_S && limit_s != TIME_NEVER)
        return failure(error, "the job's time limit is over 1,000 years");
    if (submission->terminal.path && submission->array)
        return failure(error, "an interactive job cannot be an array");
    return true;
}

bool submission_read_fields(struct submission *submission, const json_t *json, GError **error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)json, name, value)
        if (!read_field(submission, name, value, error))
            return false;
    return true;
}

struct submission *submission_from_json(const json_t *json, GError **error)
{
    g_autoptr(Submission) submission = submission_new();
    if (!submission_read_fields(submission, json, error))
        return NULL;
    return check_whole(submission, error) ? g_steal_pointer(&submission) : NULL;
}

/* Without these a job still has the same request and command. */
static const char *const refinements[] = {
    "submit_line",   "ulimits",       "tasks_per_gpu",      "cpus_per_node",     "cpus_per_gpu",
    "gpus_per_node", "gpus_per_task", "memory_per_gpu_mib", "tasks_follow_nodes"};

json_t *submission_to_arguments(const struct submission *submission)
{
    json_t *json = submission_to_json(submission);
    json_t *apart = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(refinements); i++)
        if (json_object_set(apart, refinements[i], json_object_get(json, refinements[i])) == 0)
            json_object_del(json, refinements[i]);
    return json_pack("{so so}", "submission", json, "refinements", apart);
}

struct submission *submission_from_arguments(const json_t *arguments, GError **error)
{
    g_autoptr(Submission) submission =
        submission_from_json(json_object_get(arguments, "submission"), error);
    const json_t *apart = json_object_get(arguments, "refinements");
    for (size_t i = 0; submission && i < G_N_ELEMENTS(refinements); i++) {
        const json_t *value = json_object_get(apart, refinements[i]);
        if (value && !read_field(submission, refinements[i], value, error))
            return NULL;
    }
    return g_steal_pointer(&submission);
}

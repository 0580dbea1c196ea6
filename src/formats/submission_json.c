#include "formats/submission_json.h"

#include "base/size.h"
#include "model/policy.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define NAME_MAX_BYTES 1024
#define LIST_MAX_BYTES 65536
#define PATH_MAX_BYTES 4095

enum field_type {
    FLAG,
    INT32,
    INT64,
    UTF8,
    BYTES,
    BYTES_LIST
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    int64_t max; /* of a number, or of a text's length */
    int64_t min;
};

#define AT(member) offsetof(struct submission, member)

G_STATIC_ASSERT(sizeof(enum memory_basis) == sizeof(int32_t));

static const struct field fields[] = {
    {"name", AT(request.name), UTF8, NAME_MAX_BYTES},
    {"account", AT(request.account), UTF8, NAME_MAX_BYTES},
    {"partition", AT(request.partition), UTF8, NAME_MAX_BYTES},
    {"qos", AT(request.qos), UTF8, NAME_MAX_BYTES},
    {"reservation", AT(request.reservation), UTF8, NAME_MAX_BYTES},
    {"cpus", AT(request.cpus), INT32, NODE_CPUS_MAX},
    {"nodes", AT(request.nodes), INT32, NODE_CPUS_MAX},
    {"gpus", AT(request.gpus), INT32, NODE_CPUS_MAX},
    {"gpu_type", AT(request.gpu_type), UTF8, NAME_MAX_BYTES},
    {"memory_basis", AT(request.memory_basis), INT32, MEMORY_WHOLE_NODE},
    {"memory_mib", AT(request.memory_mib), INT64, SIZE_MAX_MIB},
    {"features", AT(request.features), UTF8, NAME_MAX_BYTES},
    {"licenses", AT(request.licenses), UTF8, NAME_MAX_BYTES},
    {"only_nodes", AT(request.only_nodes), UTF8, LIST_MAX_BYTES},
    {"excluded_nodes", AT(request.excluded_nodes), UTF8, LIST_MAX_BYTES},
    {"cpu_per_core", AT(request.cpu_per_core), FLAG},
    {"exclusive", AT(request.exclusive), FLAG},
    {"time_limit_s", AT(request.time_limit_s), INT64, TIME_NEVER},
    {"begin_s", AT(request.begin_s), INT64, 8000 * YEAR_S},
    {"nice", AT(request.nice), INT32, INT32_MAX, -INT32_MAX},
    {"no_requeue", AT(request.no_requeue), FLAG},
    {"array", AT(array), UTF8, 16 * (int64_t)LIST_MAX_BYTES},
    {"dependency", AT(dependency), UTF8, LIST_MAX_BYTES},
    {"tag", AT(tag), UTF8, NAME_MAX_BYTES},
    {"comment", AT(comment), UTF8, LIST_MAX_BYTES},
    {"held", AT(held), FLAG},
    {"tasks", AT(tasks), INT32, NODE_CPUS_MAX},
    {"cpus_per_task", AT(cpus_per_task), INT32, NODE_CPUS_MAX},
    {"tasks_per_node", AT(tasks_per_node), INT32, NODE_CPUS_MAX},
    {"memory_per_cpu_mib", AT(memory_per_cpu_mib), INT64, SIZE_MAX_MIB},
    {"script", AT(script), BYTES, SCRIPT_MAX_BYTES},
    {"script_path", AT(script_path), BYTES, PATH_MAX_BYTES},
    {"arguments", AT(arguments), BYTES_LIST, SCRIPT_MAX_BYTES},
    {"environment", AT(environment), BYTES_LIST, SCRIPT_MAX_BYTES},
    {"directory", AT(directory), BYTES, PATH_MAX_BYTES},
    {"submit_directory", AT(submit_directory), BYTES, PATH_MAX_BYTES},
    {"umask", AT(umask), INT32, 0777},
    {"input", AT(input), BYTES, PATH_MAX_BYTES},
    {"output", AT(output), BYTES, PATH_MAX_BYTES},
    {"error", AT(error), BYTES, PATH_MAX_BYTES},
    {"append", AT(append), FLAG},
    {"truncate", AT(truncate), FLAG},
    {"warning_signal", AT(warning.signal), INT32, NSIG - 1},
    {"warning_before_s", AT(warning.before_s), INT64, DURATION_MAX_S},
    {"warning_shell_only", AT(warning.shell_only), FLAG},
    {"terminal", AT(terminal.path), BYTES, PATH_MAX_BYTES},
    {"client_pid", AT(terminal.client_pid), INT32, INT32_MAX},
    {"client_start_ticks", AT(terminal.client_start_ticks), INT64, INT64_MAX},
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

static json_t *number_to_json(int64_t number)
{
    return number ? json_integer(number) : NULL;
}

/* NULL if the field is not set. */
static json_t *field_to_json(const struct field *field, const void *value)
{
    switch (field->type) {
    case FLAG:
        return *(const bool *)value ? json_true() : NULL;
    case INT32:
        return number_to_json(*(const int32_t *)value);
    case INT64:
        return number_to_json(*(const int64_t *)value);
    case BYTES_LIST:
        return list_to_json(*(const char *const *const *)value);
    default:
        return *(const char *const *)value ? bytes_to_json(*(const char *const *)value) : NULL;
    }
}

/* Adds the fields that lie in the first `size` bytes of a submission. */
static json_t *add_fields(json_t *object, const void *start, size_t size)
{
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        if (field->offset >= size)
            continue;
        json_t *value = field_to_json(field, (const char *)start + field->offset);
        if (value)
            json_object_set_new_nocheck(object, field->name, value);
    }
    return object;
}

json_t *submission_to_json(const struct submission *submission)
{
    /* The umask is the one field whose default is not zero. */
    return add_fields(json_pack("{si}", "umask", submission->umask), submission,
                      sizeof *submission);
}

json_t *submission_request_to_json(const struct job_request *request)
{
    G_STATIC_ASSERT(AT(request) == 0);
    return add_fields(json_object(), request, sizeof *request);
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

static bool read_text(struct submission *submission, const struct field *field, const json_t *json,
                      const char **text, GError **error)
{
    char *bytes = bytes_from_json(json);
    if (!bytes)
        return failure(error, "the job's `%s` must be text", field->name);
    if (field->type == UTF8) {
        g_autofree char *raw = bytes;
        bytes = g_utf8_make_valid(raw, -1);
    }
    g_ptr_array_add(submission->blocks, bytes);
    if (strlen(bytes) > (size_t)field->max)
        return failure(error, "the job's `%s` is longer than %" PRId64 " bytes", field->name,
                       field->max);
    *text = *bytes || field->type == BYTES_LIST ? bytes : NULL;
    return true;
}

static bool read_list(struct submission *submission, const struct field *field, const json_t *json,
                      const char *const **list, GError **error)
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

static bool read_number(const struct field *field, const json_t *json, void *value, GError **error)
{
    int64_t number = json_integer_value(json);
    if (!json_is_integer(json) || number < field->min || number > field->max)
        return failure(error, "the job's `%s` must be a whole number from %" PRId64 " to %" PRId64,
                       field->name, field->min, field->max);
    if (field->type == INT32)
        *(int32_t *)value = (int32_t)number;
    else
        *(int64_t *)value = number;
    return true;
}

static bool read_field(struct submission *submission, const char *name, const json_t *json,
                       GError **error)
{
    const struct field *field = fields;
    while (strcmp(field->name, name) != 0)
        if (++field == fields + G_N_ELEMENTS(fields))
            return failure(error, "a job has no field `%s`; is the scheduler older than this mete?",
                           name);
    void *value = (char *)submission + field->offset;
    switch (field->type) {
    case FLAG:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) || failure(error, "the job's `%s` must be a boolean", name);
    case INT32:
    case INT64:
        return read_number(field, json, value, error);
    case BYTES_LIST:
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

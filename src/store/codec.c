#include "store/codec.h"

#include "formats/submission_json.h"
#include "model/field.h"

/* Stored, so these spellings stay. */
static const char *const dependency_kinds[] = {
    [AFTER_START] = "after",       [AFTER_ANY] = "afterany",        [AFTER_OK] = "afterok",
    [AFTER_NOT_OK] = "afternotok", [AFTER_NAMESAKES] = "singleton",
};

const char *dependency_kind_name(enum dependency_kind kind)
{
    return dependency_kinds[kind];
}

static json_t *dependency_to_json(const struct dependency *dependency)
{
    return json_pack("{ss sI sb sI sb sb sI}", "kind", dependency_kinds[dependency->kind], "target",
                     (json_int_t)dependency->target_id, "whole_array", dependency->whole_array,
                     "delay_s", (json_int_t)dependency->delay_s, "ended", dependency->past.ended,
                     "failed", dependency->past.failed, "start_s",
                     (json_int_t)dependency->past.start_s);
}

static struct dependency dependency_from_json(const json_t *json)
{
    struct dependency dependency = {
        .target_id = json_integer_at(json, "target"),
        .whole_array = json_flag_at(json, "whole_array"),
        .delay_s = json_integer_at(json, "delay_s"),
        .past = {json_flag_at(json, "ended"), json_flag_at(json, "failed"),
                 json_integer_at(json, "start_s")},
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(dependency_kinds); kind++)
        if (g_strcmp0(json_text_at(json, "kind"), dependency_kinds[kind]) == 0)
            dependency.kind = (enum dependency_kind)kind;
    return dependency;
}

json_t *request_to_json(const struct job_request *request)
{
    json_t *json = json_pack("{so}", "asked", submission_request_to_json(request));
    for (const struct job_field *field = job_fields; field->name; field++) {
        if (!(field->flags & FROM_SCHEDULER))
            continue;
        if (field->type == AS_TEXT)
            json_put_text(json, field->name, *job_field_text(field, request));
        else if (job_field_number(field, request))
            json_put_count(json, field->name, job_field_number(field, request));
    }
    if (request->dependency_count) {
        json_t *dependencies = json_array();
        for (int32_t i = 0; i < request->dependency_count; i++)
            json_array_append_new(dependencies, dependency_to_json(&request->dependencies[i]));
        json_object_set_new(json, "dependencies", dependencies);
        json_object_set_new(json, "any_suffices", json_boolean(request->any_dependency_suffices));
    }
    return json;
}

struct job_request *request_from_json(const json_t *json, GError **error)
{
    g_autoptr(Submission) holder = submission_new();
    struct job_request *request = &holder->request;
    for (const struct job_field *field = job_fields; field->name; field++) {
        if (!(field->flags & FROM_SCHEDULER))
            continue;
        if (field->type == AS_TEXT)
            *job_field_text(field, request) = json_text_at(json, field->name);
        else
            job_field_set_number(field, request, json_integer_at(json, field->name));
    }
    request->any_dependency_suffices = json_flag_at(json, "any_suffices");
    if (!request->user) {
        (void)failure(error, "a job's request is damaged: it names no user");
        return NULL;
    }
    if (!submission_read_fields(holder, json_object_get(json, "asked"), error))
        return NULL;

    const json_t *list = json_object_get(json, "dependencies");
    g_autofree struct dependency *dependencies = g_new(struct dependency, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        dependencies[request->dependency_count++] = dependency_from_json(json_array_get(list, i));
    request->dependencies = dependencies;
    return job_request_copy(request);
}

static json_t *names_to_json(name_list names)
{
    return names ? json_texts(names) : NULL;
}

static name_list names_from_json(const json_t *object, const char *key, struct policy *keeper)
{
    const json_t *json = json_object_get(object, key);
    if (!json_array_size(json))
        return NULL;
    const char **names = policy_alloc(keeper, json_array_size(json) + 1, sizeof *names);
    for (size_t i = 0; i < json_array_size(json); i++)
        names[i] = policy_keep(keeper, json_string_value(json_array_get(json, i)));
    return names;
}

json_t *reservation_to_json(const struct reservation *reservation)
{
    const struct selector *allow = &reservation->allow;
    return json_pack(
        "{so so so si si si sI so so s{so* so* so* so* so*}}", "name", json_text(reservation->name),
        "start", json_seconds(reservation->start_s), "end", json_seconds(reservation->end_s),
        "weekdays", reservation->weekdays, "from_clock_s", reservation->from_clock_s,
        "until_clock_s", reservation->until_clock_s, "cpus", (json_int_t)reservation->cpus, "nodes",
        json_text(reservation->nodes), "charge_idle_to", json_text(reservation->charge_idle_to),
        "allow", "users", names_to_json(allow->users), "groups", names_to_json(allow->groups),
        "accounts", names_to_json(allow->accounts), "partitions", names_to_json(allow->partitions),
        "qos", names_to_json(allow->qos));
}

struct reservation reservation_from_json(const json_t *json, struct policy *keeper)
{
    const json_t *allow = json_object_get(json, "allow");
    return (struct reservation){
        .name = policy_keep(keeper, json_text_at(json, "name")),
        .start_s = json_seconds_at(json, "start", TIME_NONE),
        .end_s = json_seconds_at(json, "end", TIME_NEVER),
        .weekdays = json_integer_at(json, "weekdays") & 0x7f,
        .from_clock_s = (int32_t)CLAMP(json_integer_at(json, "from_clock_s"), 0, DAY_S),
        .until_clock_s = (int32_t)CLAMP(json_integer_at(json, "until_clock_s"), 0, DAY_S),
        .cpus = MAX(0, json_integer_at(json, "cpus")),
        .nodes = policy_keep(keeper, json_text_at(json, "nodes")),
        .charge_idle_to = policy_keep(keeper, json_text_at(json, "charge_idle_to")),
        .allow.users = names_from_json(allow, "users", keeper),
        .allow.groups = names_from_json(allow, "groups", keeper),
        .allow.accounts = names_from_json(allow, "accounts", keeper),
        .allow.partitions = names_from_json(allow, "partitions", keeper),
        .allow.qos = names_from_json(allow, "qos", keeper),
    };
}

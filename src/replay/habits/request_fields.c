#include "replay/habits/request_fields.h"

#include "base/size.h"

#define AT(member) offsetof(struct job_record, member)

const struct request_field request_fields[] = {
    {"cpus", REQUEST_INT32, AT(cpus), INT32_MAX},
    {"time_limit_s", REQUEST_INT64, AT(time_limit_s), DURATION_MAX_S},
    {"allocated_cpus", REQUEST_INT32, AT(allocated_cpus), INT32_MAX},
    {"gpus", REQUEST_INT32, AT(gpus), INT32_MAX},
    {"nodes", REQUEST_INT32, AT(nodes), INT32_MAX},
    {"memory_mib", REQUEST_INT64, AT(memory_mib), SIZE_MAX_MIB},
    {"cpu_per_core", REQUEST_FLAG, AT(cpu_per_core), 1},
    {"exclusive", REQUEST_FLAG, AT(exclusive), 1},
    {"interactive", REQUEST_FLAG, AT(interactive), 1},
    {"account", REQUEST_TEXT, AT(account), 0},
    {"groups", REQUEST_TEXT, AT(groups), 0},
    {"partition", REQUEST_TEXT, AT(partition), 0},
    {"qos", REQUEST_TEXT, AT(qos), 0},
    {"gpu_type", REQUEST_TEXT, AT(gpu_type), 0},
    {"features", REQUEST_TEXT, AT(features), 0},
    {"licenses", REQUEST_TEXT, AT(licenses), 0},
    {0},
};

const char *request_text(const struct job_record *record, const struct request_field *field)
{
    const void *place = (const char *)record + field->offset;
    return *(const char *const *)place;
}

void request_set_text(struct job_record *record, const struct request_field *field,
                      const char *text)
{
    void *place = (char *)record + field->offset;
    *(const char **)place = text;
}

int64_t request_number(const struct job_record *record, const struct request_field *field)
{
    const void *place = (const char *)record + field->offset;
    if (field->type == REQUEST_FLAG)
        return *(const bool *)place;
    return field->type == REQUEST_INT32 ? *(const int32_t *)place : *(const int64_t *)place;
}

void request_set_number(struct job_record *record, const struct request_field *field,
                        int64_t number)
{
    void *place = (char *)record + field->offset;
    if (field->type == REQUEST_FLAG)
        *(bool *)place = number != 0;
    else if (field->type == REQUEST_INT32)
        *(int32_t *)place = (int32_t)number;
    else
        *(int64_t *)place = number;
}

struct job_record request_alone(const struct job_record *record)
{
    struct job_record request = job_record_blank();
    for (const struct request_field *field = request_fields; field->key; field++) {
        if (field->type == REQUEST_TEXT)
            request_set_text(&request, field, request_text(record, field));
        else
            request_set_number(&request, field, request_number(record, field));
    }
    return request;
}

int request_compare(const struct job_record *a, const struct job_record *b)
{
    for (const struct request_field *field = request_fields; field->key; field++) {
        int64_t difference = field->type == REQUEST_TEXT
                                 ? g_strcmp0(request_text(a, field), request_text(b, field))
                                 : request_number(a, field) - request_number(b, field);
        if (difference)
            return difference < 0 ? -1 : 1;
    }
    return 0;
}

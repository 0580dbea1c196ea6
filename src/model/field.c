#include "model/field.h"

#include "base/size.h"
#include "model/policy.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(enum memory_basis) == sizeof(int32_t));

#define DESCRIBE(...) DESCRIBE_FIELD(struct job_request, __VA_ARGS__)
const struct job_field job_fields[] = {JOB_FIELDS(DESCRIBE){0}};

const struct job_field *job_field_find(const struct job_field *fields, const char *name)
{
    for (const struct job_field *field = fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

void job_field_set_number(const struct job_field *field, void *owner, int64_t number)
{
    void *value = (char *)owner + field->offset;
    if (field->type == AS_FLAG)
        *(bool *)value = number != 0;
    else if (field->type == AS_INT32)
        *(int32_t *)value = (int32_t)number;
    else
        *(int64_t *)value = number;
}

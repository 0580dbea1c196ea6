/* A field of a job at run time, for the code that reads and writes jobs by name. */
#pragma once

#include "model/job.h"

#include <stddef.h>

enum field_type {
    AS_FLAG,
    AS_INT32, /* or an enum */
    AS_INT64,
    AS_REAL,
    AS_TEXT,
    AS_BYTES, /* text that need not be UTF-8 */
    AS_BYTES_LIST,
};

struct job_field {
    const char *name; /* NULL ends a table */
    size_t offset;
    enum field_type type;
    int64_t max; /* of a number, or of a text's length */
    int64_t min;
    const char *words; /* of an enum: its values in a job file, as `a,b,c` */
    unsigned flags;    /* enum job_field_flag */

    /* With ANONYMIZE each name becomes this letter and a number. With no letter the text goes. */
    char letter;
    bool keeps_numbers;
    const char *separators; /* between the names of a list */
};

/* A line of a table like JOB_FIELDS, for a member of `owner`. */
// clang-format off
#define DESCRIBE_FIELD(owner, c_type, member, bound, ...)                                          \
    {#member, offsetof(owner, member),                                                             \
     _Generic((c_type)0, bool: AS_FLAG, int64_t: AS_INT64, double: AS_REAL,                        \
              const char *: AS_TEXT, default: AS_INT32),                                           \
     bound, .flags = __VA_ARGS__},
// clang-format on

/* JOB_FIELDS. The offsets hold for any struct that begins with a request. */
extern const struct job_field job_fields[];

/* NULL unless the table has a field of that name. */
const struct job_field *job_field_find(const struct job_field *fields, const char *name);

static inline const char **job_field_text(const struct job_field *field, const void *owner)
{
    return (const char **)((const char *)owner + field->offset);
}

static inline double *job_field_real(const struct job_field *field, const void *owner)
{
    return (double *)((const char *)owner + field->offset);
}

/* For flags, which are 0 or 1, and for whole numbers. */
static inline int64_t job_field_number(const struct job_field *field, const void *owner)
{
    const void *value = (const char *)owner + field->offset;
    if (field->type == AS_FLAG)
        return *(const bool *)value;
    return field->type == AS_INT32 ? *(const int32_t *)value : *(const int64_t *)value;
}

void job_field_set_number(const struct job_field *field, void *owner, int64_t number);

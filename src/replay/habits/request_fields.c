#include "replay/habits/request_fields.h"

#include "base/size.h"

#define ASKED(type, member, bound) DESCRIBE_FIELD(struct job_request, type, member, bound, 0)
#define OWN(type, member, bound) DESCRIBE_FIELD(struct job_record, type, member, bound, 0)

// clang-format off
const struct job_field request_fields[] = {
    ASKED(int32_t, cpus, INT32_MAX)
    ASKED(int64_t, time_limit_s, DURATION_MAX_S)
    OWN(int32_t, allocated_cpus, INT32_MAX)
    ASKED(int32_t, gpus, INT32_MAX)
    ASKED(int32_t, nodes, INT32_MAX)
    ASKED(int64_t, memory_mib, SIZE_MAX_MIB)
    ASKED(bool, cpu_per_core, 1)
    ASKED(bool, exclusive, 1)
    OWN(bool, interactive, 1)
    ASKED(const char *, account, 0)
    ASKED(const char *, groups, 0)
    ASKED(const char *, partition, 0)
    ASKED(const char *, qos, 0)
    ASKED(const char *, gpu_type, 0)
    ASKED(const char *, gres, 0)
    ASKED(const char *, features, 0)
    ASKED(const char *, licenses, 0)
    {0},
};
// clang-format on

struct job_record request_alone(const struct job_record *record)
{
    struct job_record whole = *record;
    job_record_total_memory(&whole);
    struct job_record alone = job_record_blank();
    for (const struct job_field *field = request_fields; field->name; field++) {
        if (field->type == AS_TEXT)
            *job_field_text(field, &alone) = *job_field_text(field, &whole);
        else
            job_field_set_number(field, &alone, job_field_number(field, &whole));
    }
    return alone;
}

int request_compare(const struct job_record *a, const struct job_record *b)
{
    for (const struct job_field *field = request_fields; field->name; field++) {
        int64_t difference = field->type == AS_TEXT
                                 ? g_strcmp0(*job_field_text(field, a), *job_field_text(field, b))
                                 : job_field_number(field, a) - job_field_number(field, b);
        if (difference)
            return difference < 0 ? -1 : 1;
    }
    return 0;
}

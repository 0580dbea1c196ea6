#include "formats/record_json.h"

json_t *record_to_json(const struct job_record *record)
{
    const struct job_record blank = job_record_blank();
    json_t *json = json_object();
    for (const struct job_field *field = record_fields; field->name; field++) {
        if (!(field->flags & IN_HISTORY))
            continue;
        if (field->type == AS_REAL) {
            if (*job_field_real(field, record) != NOT_MEASURED)
                json_put_figure(json, field->name, *job_field_real(field, record));
        } else if (field->type != AS_TEXT) {
            int64_t number = job_field_number(field, record);
            if (number != job_field_number(field, &blank))
                json_put_count(json, field->name, number);
        } else if (*job_field_text(field, record)) {
            json_put_text(json, field->name, *job_field_text(field, record));
        }
    }
    return json;
}

struct job_record record_from_json(const json_t *json)
{
    struct job_record record = job_record_blank();
    for (const struct job_field *field = record_fields; field->name; field++) {
        const json_t *value = field->flags & IN_HISTORY ? json_object_get(json, field->name) : NULL;
        int64_t number = json_integer_value(value);
        if (field->type == AS_TEXT)
            *job_field_text(field, &record) = json_string_value(value);
        else if (field->type == AS_REAL && json_is_number(value))
            *job_field_real(field, &record) =
                CLAMP(json_number_value(value), 0, (double)field->max);
        else if (json_is_integer(value))
            job_field_set_number(field, &record, CLAMP(number, field->min, field->max));
    }
    return record;
}

#include "replay/habits/request_fields.h"

/* Routines that are alike in these two then stand together. */
static int rank_of(const struct job_field *field)
{
    if (field->offset == offsetof(struct job_record, request.cpus))
        return 0;
    return field->offset == offsetof(struct job_record, request.time_limit_s) ? 1 : 2;
}

static void *find_fields(void *unused G_GNUC_UNUSED)
{
    GArray *fields = g_array_new(true, true, sizeof(struct job_field));
    for (int rank = 0; rank <= 2; rank++) {
        for (const struct job_field *field = record_fields; field->name; field++) {
            struct job_field bounded = *field;
            bounded.max = field->max == TIME_NEVER ? DURATION_MAX_S : field->max;
            if (field->flags & IN_HABITS && rank_of(field) == rank)
                g_array_append_val(fields, bounded);
        }
    }
    return g_array_free(fields, false);
}

const struct job_field *request_fields(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_fields, NULL);
}

struct job_record request_alone(const struct job_record *record)
{
    struct job_record whole = *record;
    job_record_total_memory(&whole);
    struct job_record alone = job_record_blank();
    for (const struct job_field *field = request_fields(); field->name; field++) {
        if (field->type == AS_TEXT)
            *job_field_text(field, &alone) = *job_field_text(field, &whole);
        else
            job_field_set_number(field, &alone, job_field_number(field, &whole));
    }
    return alone;
}

int request_compare(const struct job_record *a, const struct job_record *b)
{
    for (const struct job_field *field = request_fields(); field->name; field++) {
        int64_t difference = field->type == AS_TEXT
                                 ? g_strcmp0(*job_field_text(field, a), *job_field_text(field, b))
                                 : job_field_number(field, a) - job_field_number(field, b);
        if (difference)
            return difference < 0 ? -1 : 1;
    }
    return 0;
}

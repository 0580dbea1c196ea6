#include "engine/query/explanation_builder.h"

#include "engine/step/rebuild.h"

#define MOST_LISTED 8

void explanation_tell(struct explanation_builder *builder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (builder->text->len > 0)
        g_string_append_c(builder->text, '\n');
    g_string_append_vprintf(builder->text, format, arguments);
    va_end(arguments);
}

struct instant_text explanation_time(const struct explanation_builder *builder, int64_t time_s)
{
    return instant_format(time_s, builder->engine->policy->zone);
}

struct job_id_text explanation_label(const struct job *job)
{
    struct job_request request = job_request_of(job);
    return job_id_format(job->id, request.array_id, request.array_index);
}

void explanation_blame(struct explanation_builder *builder, int64_t job_id)
{
    g_array_append_val(builder->blocked_by, job_id);
}

void explanation_blame_running(struct explanation_builder *builder,
                               bool (*is_in_the_way)(const struct explanation_builder *builder,
                                                     const struct job *running),
                               const char *heading)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (guint i = 0; i < builder->engine->running.count; i++)
        g_ptr_array_add(running, builder->engine->running.items[i]);
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = 0;
    g_ptr_array_sort(running, compare_job_ids);
    for (guint i = 0; i < running->len; i++) {
        const struct job *other = running->pdata[i];
        if (!is_in_the_way(builder, other))
            continue;
        explanation_blame(builder, other->id);
        if (count++ < MOST_LISTED)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   explanation_label(other).text);
    }
    if (count > MOST_LISTED)
        g_string_append_printf(list, " and %u more", count - MOST_LISTED);
    if (count > 0)
        explanation_tell(builder, "%s: job%s %s.", heading, count == 1 ? "" : "s", list->str);
}

#include "engine/query/story.h"

#include "engine/step/rebuild.h"

#define MOST_LISTED 8

void story_tell(struct story *story, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (story->text->len > 0)
        g_string_append_c(story->text, '\n');
    g_string_append_vprintf(story->text, format, arguments);
    va_end(arguments);
}

struct instant_text story_time(const struct story *story, int64_t time_s)
{
    return instant_format(time_s, story->engine->policy->zone);
}

struct job_id_text story_label(const struct job *job)
{
    return job_id_format(job->id, job->request->array_id, job->request->array_index);
}

void story_blame(struct story *story, int64_t job_id)
{
    g_array_append_val(story->blocked_by, job_id);
}

void story_blame_running(struct story *story,
                         bool (*is_in_the_way)(const struct story *story,
                                               const struct job *running),
                         const char *heading)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (guint i = 0; i < story->engine->running.count; i++)
        g_ptr_array_add(running, story->engine->running.items[i]);
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = 0;
    g_ptr_array_sort(running, compare_job_ids);
    for (guint i = 0; i < running->len; i++) {
        const struct job *other = running->pdata[i];
        if (!is_in_the_way(story, other))
            continue;
        story_blame(story, other->id);
        if (count++ < MOST_LISTED)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", story_label(other).text);
    }
    if (count > MOST_LISTED)
        g_string_append_printf(list, " and %u more", count - MOST_LISTED);
    if (count > 0)
        story_tell(story, "%s: job%s %s.", heading, count == 1 ? "" : "s", list->str);
}

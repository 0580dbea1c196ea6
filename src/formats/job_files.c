#include "formats/job_files.h"

#include <inttypes.h>
#include <string.h>

#define MAX_PADDING 10
/* What Slurm writes for %a outside an array. */
#define NO_TASK_INDEX INT64_C(4294967294)

static bool append_field(GString *path, char letter, int width, const struct job_label *label)
{
    const struct array_task *task = &label->task;
    const char *text = NULL;
    int64_t number = 0;
    switch (letter) {
    case 'j':
        number = label->id;
        break;
    case 'J':
        g_string_append_printf(path, "%0*" PRId64 "%s%s", width, label->id, label->step ? "." : "",
                               label->step ? label->step : "");
        return true;
    case 'A':
        number = task->array_id ? task->array_id : label->id;
        break;
    case 'a':
        number = task->array_id ? task->index : NO_TASK_INDEX;
        break;
    case 'n':
        number = label->node_rank;
        break;
    case 't':
        number = label->rank;
        break;
    case 's':
        text = label->step ? label->step : "batch";
        break;
    case 'x':
        text = label->name ? label->name : "";
        break;
    case 'u':
        text = label->user ? label->user : "";
        break;
    case 'N':
        text = label->node ? label->node : "%N";
        break;
    case '%':
        text = "%";
        break;
    default:
        return false;
    }
    if (text)
        g_string_append(path, text);
    else
        g_string_append_printf(path, "%0*" PRId64, width, number);
    return true;
}

static void append_expanded(GString *path, const char *pattern, const struct job_label *label)
{
    /* As in sbatch, one backslash anywhere turns all patterns off. */
    bool literal = strchr(pattern, '\\') != NULL;
    for (const char *at = pattern; *at; at++) {
        if (*at == '%' && !literal) {
            size_t digits = strspn(at + 1, "0123456789");
            int width = digits ? (int)MIN(g_ascii_strtoull(at + 1, NULL, 10), MAX_PADDING) : 0;
            if (append_field(path, at[1 + digits], width, label)) {
                at += 1 + digits;
                continue;
            }
        }
        if (*at != '\\')
            g_string_append_c(path, *at);
    }
}

static const char *pattern_of(const struct submission *submission, enum job_stream stream,
                              bool in_array)
{
    if (stream == STREAM_INPUT && submission->input)
        return submission->input;
    if (stream == STREAM_ERROR && submission->error)
        return submission->error;
    if (stream != STREAM_INPUT && submission->output)
        return submission->output;
    if (submission->terminal.path)
        return NULL;
    if (stream == STREAM_INPUT)
        return "/dev/null";
    return in_array ? "slurm-%A_%a.out" : "slurm-%j.out";
}

char *job_file_path(const struct submission *submission, enum job_stream stream,
                    const struct job_label *label)
{
    const char *pattern = pattern_of(submission, stream, label->task.array_id != 0);
    if (!pattern)
        return NULL;
    GString *path = g_string_new(g_path_is_absolute(pattern) ? "" : submission->directory);
    if (path->len && path->str[path->len - 1] != '/')
        g_string_append_c(path, '/');
    append_expanded(path, pattern, label);
    return g_string_free(path, FALSE);
}

void append_per_node(GString *list, int64_t value, int64_t node_count)
{
    if (node_count > 0)
        g_string_append_printf(list, "%s%" PRId64, list->len ? "," : "", value);
    if (node_count > 1)
        g_string_append_printf(list, "(x%" PRId64 ")", node_count);
}

char *tasks_per_node_text(int64_t tasks, int64_t nodes)
{
    GString *list = g_string_new("");
    append_per_node(list, tasks / nodes + 1, tasks % nodes);
    append_per_node(list, tasks / nodes, nodes - tasks % nodes);
    return g_string_free(list, FALSE);
}

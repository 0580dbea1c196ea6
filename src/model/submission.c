#include "model/submission.h"

#include <string.h>

struct submission *submission_new(void)
{
    static const char *const nothing[] = {NULL};
    struct submission *submission = g_new(struct submission, 1);
    *submission = (struct submission){
        .arguments = nothing,
        .environment = nothing,
        .umask = 022,
        .blocks = g_ptr_array_new_with_free_func(g_free),
    };
    return submission;
}

void submission_free(struct submission *submission)
{
    if (!submission)
        return;
    g_ptr_array_unref(submission->blocks);
    g_free(submission);
}

const char *submission_keep(struct submission *submission, const char *text)
{
    char *copy = g_strdup(text);
    if (copy)
        g_ptr_array_add(submission->blocks, copy);
    return copy;
}

const char *const *submission_keep_list(struct submission *submission, const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    const char **copy = g_new0(const char *, count + 1);
    g_ptr_array_add(submission->blocks, copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = submission_keep(submission, list[i]);
    return copy;
}

bool submission_has_login_shell(const struct submission *submission)
{
    const char *script = submission->script ? submission->script : "";
    g_autofree char *line = g_strndup(script, strcspn(script, "\n"));
    const char *options = strstr(line, "sh -");
    if (!options || !g_str_has_prefix(line, "#!") || strstr(line, "csh ") || strstr(line, "fish "))
        return false;
    options += strlen("sh -");
    return *options == '-' ? g_str_has_prefix(options, "-login") : strchr(options, 'l') != NULL;
}

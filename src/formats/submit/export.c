#include "formats/submit/options.h"

#include "base/text.h"

#include <string.h>

/* What a fresh login would have. */
static GStrv bare_environment(char **own)
{
    static const char *const kept[] = {"HOME", "USER", "LOGNAME", "SHELL"};
    GStrv environment = g_environ_setenv(NULL, "PATH", PLAIN_PATH, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        const char *value = g_environ_getenv(own, kept[i]);
        if (value)
            environment = g_environ_setenv(environment, kept[i], value, TRUE);
    }
    return environment;
}

/* Splits at commas outside quotes, and drops the quotes. */
static GStrv split_items(const char *list)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    g_autoptr(GString) item = g_string_new("");
    char quote = 0;
    for (; *list; list++) {
        if (*list == quote) {
            quote = 0;
        } else if (!quote && strchr("'\"", *list) && strchr(list + 1, *list)) {
            quote = *list;
        } else if (!quote && *list == ',') {
            g_strv_builder_add(items, item->str);
            g_string_truncate(item, 0);
        } else {
            g_string_append_c(item, *list);
        }
    }
    g_strv_builder_add(items, item->str);
    return g_strv_builder_end(items);
}

bool export_check_cut_values(const char *list, const struct submission *submission, GError **error)
{
    g_auto(GStrv) items = split_items(list);
    for (char **item = items; item[0] && item[1]; item++)
        if (strchr(item[0], '=') && *item[1] && !strchr(item[1], '=') &&
            !g_environ_getenv((char **)submission->environment, item[1]))
            return failure(error,
                           "-v: there is no variable `%s`; a value with commas needs quotes of its "
                           "own, as in -v \"NAME='a,b'\"",
                           item[1]);
    return true;
}

bool export_apply(const char *list, struct submission *submission, GError **error)
{
    char **own = (char **)submission->environment;
    g_auto(GStrv) items = split_items(list);
    bool all = false;
    for (char **item = items; *item; item++)
        all |= g_ascii_strcasecmp(*item, "ALL") == 0;

    g_auto(GStrv) environment = all ? g_strdupv(own) : bare_environment(own);
    for (char **item = items; *item; item++) {
        if (**item == '=')
            return failure(error, "`%s` names no variable; write NAME or NAME=VALUE", *item);
        if (!**item || text_list_has("ALL,all,NONE,none,NIL", *item))
            continue;
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        const char *value = pair[1] ? pair[1] : g_environ_getenv(own, pair[0]);
        if (value)
            environment = g_environ_setenv(environment, pair[0], value, TRUE);
    }
    submission->environment = submission_keep_list(submission, (const char *const *)environment);
    return true;
}

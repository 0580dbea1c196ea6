#include "cli/submit/login_variables.h"

#include "base/error.h"

#include <string.h>
#include <unistd.h>

const char *login_shell(void)
{
    return g_getenv("SHELL") ? g_getenv("SHELL") : "/bin/sh";
}

/* A profile may print, so the variables go to a file. */
static bool log_in(const char *path, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", PLAIN_PATH, TRUE);
    const char *const given[][2] = {{"HOME", g_get_home_dir()},
                                    {"USER", g_get_user_name()},
                                    {"LOGNAME", g_get_user_name()},
                                    {"SHELL", login_shell()}};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        environment = g_environ_setenv(environment, given[i][0], given[i][1], TRUE);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *line = g_strconcat("/usr/bin/env -0 > ", quoted, NULL);
    const char *arguments[] = {login_shell(), "-l", "-c", line, NULL};
    return g_spawn_sync(NULL, (char **)arguments, environment,
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                        NULL, NULL, error);
}

/* Each ends in a NUL. */
static char *login_variables(size_t *length, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("mete-login-XXXXXX", &path, error);
    if (file < 0)
        return NULL;
    close(file);
    char *entries = NULL;
    if (log_in(path, error))
        g_file_get_contents(path, &entries, length, error);
    unlink(path);
    return entries;
}

bool login_variables_add(struct submission *submission, GError **error)
{
    size_t length = 0;
    g_autofree char *entries = login_variables(&length, error);
    if (!entries)
        return false;
    if (length == 0)
        return failure(error, "--get-user-env: `%s -l -c env` gave nothing; mend your profile",
                       login_shell());
    g_auto(GStrv) environment = g_strdupv((char **)submission->environment);
    if (g_strcmp0(g_environ_getenv(environment, "PATH"), PLAIN_PATH) == 0)
        environment = g_environ_unsetenv(environment, "PATH");
    for (const char *entry = entries; entry < entries + length; entry += strlen(entry) + 1) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (pair[0] && pair[1])
            environment = g_environ_setenv(environment, pair[0], pair[1], FALSE);
    }
    submission->environment = submission_keep_list(submission, (const char *const *)environment);
    return true;
}

#include "cli/client.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/folder.h"
#include "cli/submit/job_line.h"
#include "formats/crontab.h"
#include "formats/submission_json.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DISABLED "#DISABLED: "
#define EXAMPLE                                                                                    \
    "# A command follows its minute, hour, day, month and weekday. The #SCRON lines above it\n"    \
    "# give it sbatch's options:\n#\n# #SCRON -t 30 -c 2\n# 15 2 * * mon-fri ./backup.sh\n"

/* As under cron, a job starts in its user's home, and has none of the submitter's variables. */
static struct submission *submission_at_home(const struct crontab_entry *entry)
{
    struct submission *submission = submission_new();
    g_autofree char *home = g_strconcat("HOME=", g_get_home_dir(), NULL);
    g_autofree char *user = g_strconcat("USER=", g_get_user_name(), NULL);
    g_autofree char *login = g_strconcat("LOGNAME=", g_get_user_name(), NULL);
    g_autofree char *script = g_strconcat("#!/bin/sh\n", entry->script, NULL);
    g_autofree char *program =
        g_strndup(entry->command, MIN(strcspn(entry->command, " \t;|&<>"), NAME_MAX));
    g_autofree char *name = g_path_get_basename(program);
    const char *environment[] = {home, user, login, "SHELL=/bin/sh", ("PATH=" PLAIN_PATH), NULL};
    submission->directory = submission->submit_directory =
        submission_keep(submission, g_get_home_dir());
    submission->environment = submission_keep_list(submission, environment);
    submission->umask = S_IWGRP | S_IWOTH;
    submission->script = submission_keep(submission, script);
    submission->request.name = submission_keep(submission, name);
    return submission;
}

static bool read_options(struct submit_options *options, const struct crontab_entry *entry,
                         const char *name, GError **error)
{
    /* Each time is a new job, so the usual name would leave a file for each. */
    g_autofree char *output = g_strdup_printf("--output=scrontab-%d.out", entry->line);
    int used = 0;
    if (!submit_options_read_directives(options, entry->script, name, error))
        return false;
    if (submit_option(options, OPTION_WAIT) || submit_option(options, OPTION_TEST_ONLY))
        return failure(error, "%s:%d: --wait and --test-only are for sbatch", name, entry->line);
    return submit_option(options, OPTION_OUTPUT) ||
           submit_options_read_words(options, (char *[]){output, NULL}, &used, error);
}

static json_t *line_of(const struct crontab_entry *entry, const char *name, GError **error)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) submission = submission_at_home(entry);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    if (!read_options(options, entry, name, error) ||
        !submit_options_apply(options, submission, time(NULL), zone, error))
        return NULL;
    slurm_folder_keep_on_path(submission);
    submit_options_export_variables(options, submission);
    job_line_keep(submission, "scrontab", (char *[]){NULL});
    job_line_tell_of_idle_options(options);
    return json_pack("{si ss so}", "number", entry->line, "times", entry->times, "submission",
                     submission_to_json(submission));
}

static bool install(const json_t *owner, const char *text, const char *name, GError **error)
{
    g_autoptr(GArray) entries = crontab_parse(text, name, error);
    g_autoptr(Json) lines = json_array();
    for (guint i = 0; entries && i < entries->len; i++)
        if (json_array_append_new(
                lines, line_of(&g_array_index(entries, struct crontab_entry, i), name, error)) != 0)
            return false;
    if (!entries)
        return false;
    json_t *arguments = json_deep_copy(owner);
    json_object_update_new(arguments, json_pack("{ss sO}", "text", text, "lines", lines));
    g_autoptr(Json) reply = client_call(NULL, "set-crontab", arguments, error);
    return reply != NULL;
}

/* `-` is standard input. */
static char *read_table(const char *path, GError **error)
{
    g_auto(Descriptor) file =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *text = g_malloc0(CRONTAB_MAX_BYTES + 2);
    size_t length = 0;
    ssize_t size = file < 0 ? -1 : 1;
    while (size > 0 && length <= CRONTAB_MAX_BYTES) {
        size = TEMP_FAILURE_RETRY(read(file, text + length, CRONTAB_MAX_BYTES + 1 - length));
        length += (size_t)MAX(size, 0);
    }
    if (size < 0)
        (void)failure(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (strlen(text) < length)
        (void)failure(error, "%s is not UTF-8 text", path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

/* The #SCRON lines above a command go with it. */
static void disable(char **lines, int64_t number)
{
    for (int64_t i = number - 1; i >= 0; i--) {
        const char *start = lines[i] + strspn(lines[i], " \t");
        bool is_command = *start && (g_ascii_isdigit(*start) || strchr("*@", *start));
        if (is_command && i < number - 1)
            return;
        if (!is_command && !g_str_has_prefix(start, "#SCRON"))
            continue;
        g_autofree char *line = lines[i];
        lines[i] = g_strconcat(DISABLED, line, NULL);
    }
}

/* NULL with no error if there is none. */
static char *fetch_table(const json_t *owner, GError **error)
{
    g_autoptr(Json) table = client_call(NULL, "crontab", json_deep_copy(owner), error);
    if (!json_text_at(table, "text"))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(json_text_at(table, "text"), "\n", -1);
    size_t i = 0;
    const json_t *line = NULL;
    json_array_foreach (json_object_get(table, "lines"), i, line) {
        int64_t number = json_integer_at(line, "number");
        if (json_flag_at(line, "disabled") && number <= g_strv_length(lines))
            disable(lines, number);
        if (json_text_at(line, "problem"))
            slurm_say("scrontab: line %" PRId64 " has no job: %s", number,
                      json_text_at(line, "problem"));
    }
    return g_strjoinv("\n", lines);
}

static int list(const json_t *owner, const char *user)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = fetch_table(owner, &error);
    if (!text)
        return error ? slurm_fail(error) : slurm_error("no crontab for %s", user);
    /* Another user's text may not move the terminal's cursor. */
    for (char *at = text; isatty(STDOUT_FILENO) && *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)) && !strchr("\t\n", *at))
            memset(at, '?', (size_t)(g_utf8_next_char(at) - at));
    fputs(text, stdout);
    return 0;
}

static bool run_editor(const char *path, GError **error)
{
    char *words[] = {"/bin/sh", "-c", "${VISUAL:-${EDITOR:-vi}} \"$0\"", (char *)path, NULL};
    int status = 0;
    if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                      &status, NULL) ||
        status != 0)
        return failure(error, "the editor has failed; set EDITOR to another");
    return true;
}

static int edit(const json_t *owner)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *old = fetch_table(owner, &error);
    g_autofree char *path = NULL;
    g_auto(Descriptor) file = error ? -1 : g_file_open_tmp("scrontab-XXXXXX", &path, &error);
    const char *shown = old ? old : EXAMPLE;
    if (file < 0 || !write_all(file, shown, strlen(shown)))
        return error ? slurm_fail(error)
                     : slurm_error("cannot write %s: %s", path, g_strerror(errno));
    g_autofree char *text = run_editor(path, &error) ? read_table(path, &error) : NULL;
    if (text && strcmp(text, shown) != 0 && !install(owner, text, path, &error))
        return slurm_error("%s; nothing has changed, and your text is kept in %s", error->message,
                           path);
    unlink(path);
    return error ? slurm_fail(error) : 0;
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    const char *user = line_value(line, "user");
    const struct passwd *entry = user ? getpwnam(user) : NULL;
    const char *path = line->operands[0];
    if (user && !entry)
        return slurm_error("there is no user `%s`", user);
    if (!!line_value(line, "list") + !!line_value(line, "remove") + !!line_value(line, "edit") +
            g_strv_length(line->operands) >
        1)
        return slurm_error("give one of -e, -l, -r and a file");
    g_autoptr(Json) owner =
        json_pack("{sI}", "uid", (json_int_t)(entry ? entry->pw_uid : geteuid()));
    if (line_value(line, "list"))
        return list(owner, user ? user : g_get_user_name());
    if (line_value(line, "remove"))
        json_decref(client_call(NULL, "set-crontab", json_incref(owner), &error));
    else if (line_value(line, "edit") || (!path && isatty(STDIN_FILENO)))
        return edit(owner);
    else {
        path = path ? path : "-";
        g_autofree char *text = read_table(path, &error);
        if (text)
            install(owner, text, strcmp(path, "-") == 0 ? "standard input" : path, &error);
    }
    return error ? slurm_fail(error) : 0;
}

static const struct slurm_option options[] = {
    {"edit", 'e', NULL, "Change the table in $VISUAL or $EDITOR"},
    {"list", 'l', NULL, "Print the table"},
    {"remove", 'r', NULL, "Remove the table, and its waiting jobs"},
    {"user", 'u', "NAME", "For operators: list or remove this user's"},
    {0},
};

const struct slurm_command slurm_scrontab = {
    .name = "scrontab",
    .operands = "[FILE]",
    .summary = "Keep a table of jobs that recur",
    .example = "scrontab -l",
    .options = options,
    .run = run,
};

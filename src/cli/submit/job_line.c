#include "cli/submit/job_line.h"
#include "cli/submit/login_variables.h"

#include "base/text.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/folder.h"
#include "model/error_code.h"
#include "os/spawn.h"
#include "os/ulimits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STANDARD_INPUT "standard input"

static void print_help(const struct command *command)
{
    g_autoptr(GString) help = g_string_new("");
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    g_string_printf(help, "Usage:\n  mete %s [OPTION...] %s\n\n%s\n\n", command->name,
                    command->operands, command->summary);
    g_string_append(help, "Options, which a script may also give in #SBATCH lines:\n");
    submit_options_describe(help);
    g_string_append(help, "\nExample:\n");
    for (char **example = examples; *example; example++)
        g_string_append_printf(help, "  %s\n", *example);
    fputs(help->str, stdout);
}

static struct submission *submission_of_this_process(GError **error)
{
    g_autofree char *directory = get_current_dir_name();
    if (!directory) {
        (void)failure(error, "cannot find the current directory: %s", g_strerror(errno));
        return NULL;
    }
    struct submission *submission = submission_new();
    submission->directory = submission->submit_directory = submission_keep(submission, directory);
    submission->environment = submission_keep_list(submission, (const char *const *)environ);
    submission->umask = (int32_t)umask(0);
    umask(submission->umask);
    g_autofree char *ulimits = ulimits_read();
    submission->ulimits = submission_keep(submission, ulimits);
    return submission;
}

static bool read_text(int file, const char *name, GString *text, GError **error)
{
    char chunk[65536];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) != 0;) {
        if (size < 0)
            return failure(error, "cannot read %s: %s", name, g_strerror(errno));
        if (memchr(chunk, '\0', size))
            return failure(error,
                           "%s is not a script, as it is not text; to run a program, put "
                           "`--` before it",
                           name);
        g_string_append_len(text, chunk, size);
        if (text->len > SCRIPT_MAX_BYTES)
            return failure(error, "%s is over %d MiB; keep data in a file of its own", name,
                           SCRIPT_MAX_BYTES >> 20);
    }
    return true;
}

static void name_after(struct submission *submission, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    submission->request.name = submission_keep(submission, name);
}

/* As PBS chooses one for a script that names none. */
static void add_interpreter(GString *script, const struct submit_options *options)
{
    const char *shell = submit_option(options, OPTION_SHELL);
    g_autofree char *line = g_strconcat("#!", shell ? shell : login_shell(), "\n", NULL);
    g_string_prepend(script, line);
}

static bool no_job_given(GError **error)
{
    return usage_failure_as(error, CODE_EMPTY_SCRIPT, NULL,
                            "give a script, --wrap LINE or -- COMMAND; see `mete submit --help`");
}

/* `path` is NULL for standard input. */
static bool take_script(struct submission *submission, const char *path,
                        struct submit_options *options, GError **error)
{
    const char *name = path ? path : STANDARD_INPUT;
    g_auto(Descriptor) file = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (file < 0)
        return failure_as(error, CODE_UNREADABLE_SCRIPT, name, "cannot read the script %s: %s%s",
                          name, g_strerror(errno),
                          path && errno == ENOENT ? "; to run a command, put `--` before it" : "");
    g_autoptr(GString) text = g_string_new("");
    if (!read_text(file, name, text, error))
        return false;
    if (!path && text->len == 0)
        return no_job_given(error);
    if (!submit_options_read_script(options, text->str, name, error))
        return false;
    if (submit_options_late_line(options) && isatty(STDERR_FILENO))
        command_warn("%s:%d: this directive is ignored, as it comes after the first command", name,
                     submit_options_late_line(options));
    if (!g_str_has_prefix(text->str, "#!"))
        add_interpreter(text, options);
    g_autofree char *whole_path = path ? g_canonicalize_filename(path, NULL) : NULL;
    submission->script = submission_keep(submission, text->str);
    submission->script_path = submission_keep(submission, whole_path);
    name_after(submission, path ? path : "stdin");
    return true;
}

static bool take_command(struct submission *submission, const char *const *words, GError **error)
{
    if (!words[0])
        return usage_failure(error, "name a command after `--`");
    submission->arguments = submission_keep_list(submission, words);
    name_after(submission, words[0]);
    return true;
}

static bool take_line(struct submission *submission, const char *line, char **operands,
                      GError **error)
{
    if (operands[0])
        return usage_failure_as(error, CODE_BAD_OPTION, "--wrap",
                                "--wrap is the whole job, so `%s` is left over; put the "
                                "line in quotes",
                                operands[0]);
    g_autofree char *script = g_strconcat("#!/bin/sh\n", line, "\n", NULL);
    submission->script = submission_keep(submission, script);
    submission->request.name = "wrap";
    return true;
}

static bool take_job(struct submission *submission, enum job_line_use use, char **operands,
                     struct submit_options *options, GError **error)
{
    const char *shell[] = {login_shell(), NULL};
    bool interactive = submit_option(options, OPTION_PTY) != NULL;
    if (submit_option(options, OPTION_WRAP))
        return take_line(submission, submit_option(options, OPTION_WRAP), operands, error);
    if (g_strcmp0(operands[0], "--") == 0)
        return take_command(submission, (const char *const *)operands + 1, error);
    if (!operands[0] && (interactive || use == TO_QUOTE))
        return take_command(submission, shell, error);
    if (interactive)
        return take_command(submission, (const char *const *)operands, error);
    if (!operands[0] && isatty(STDIN_FILENO))
        return no_job_given(error);
    if (!operands[0])
        return take_script(submission, NULL, options, error);
    submission->arguments = submission_keep_list(submission, (const char *const *)operands + 1);
    bool piped = text_list_has("-,/dev/stdin", operands[0]);
    return take_script(submission, piped ? NULL : operands[0], options, error);
}

static bool read_options(enum job_line_use use, char ***words, struct submit_options *options,
                         GError **error)
{
    int used = 0;
    if (!submit_options_read_words(options, *words, &used, error))
        return false;
    *words += used;
    if (!submit_options_read_environment(options, environ, error))
        return false;
    bool names_script = **words && strcmp(**words, "--") != 0;
    return use == TO_SUBMIT || !names_script ||
           submit_options_read_words(options, *words + 1, &used, error);
}

struct submission *job_line_take(enum job_line_use use, char **operands,
                                 struct submit_options *options, GError **error)
{
    g_autoptr(Submission) submission = submission_of_this_process(error);
    return submission && take_job(submission, use, operands, options, error)
               ? g_steal_pointer(&submission)
               : NULL;
}

/* A job's script and environment are erased when it ends, so the line must not repeat them. */
static bool has_erasable_value(const char *word)
{
    return g_str_has_prefix(word, "--wr") || g_str_has_prefix(word, "--exp");
}

void job_line_keep(struct submission *submission, const char *program, char **words)
{
    g_autoptr(GString) line = g_string_new(program);
    for (; *words && line->len < SUBMIT_LINE_MAX_BYTES; words++) {
        g_string_append(line, line->len ? " " : "");
        if (!has_erasable_value(*words)) {
            g_string_append(line, *words);
            continue;
        }
        g_string_append_printf(line, "%.*s=...", (int)strcspn(*words, "="), *words);
        words += !strchr(*words, '=') && words[1];
    }
    g_string_truncate(line, MIN(line->len, SUBMIT_LINE_MAX_BYTES));
    submission->submit_line = submission_keep(submission, line->str);
}

void job_line_tell_of_idle_options(const struct submit_options *options)
{
    g_autofree char *names = submit_options_without_effect(options);
    if (names)
        command_warn("these have no effect on this machine, and the job runs without them: %s",
                     names);
}

struct submission *job_line_read(const struct command *command, enum job_line_use use, char **argv,
                                 struct submit_options *options, GError **error)
{
    char **words = argv + 1;
    if (!read_options(use, &words, options, error))
        return NULL;
    if (submit_option(options, OPTION_HELP)) {
        print_help(command);
        return NULL;
    }
    g_autoptr(Submission) submission = job_line_take(use, words, options, error);
    if (!submission)
        return NULL;
    g_autoptr(GTimeZone) zone =
        submit_option(options, OPTION_BEGIN) || submit_option(options, OPTION_DEADLINE)
            ? g_time_zone_new_local()
            : NULL;
    if (!submit_options_apply(options, submission, time(NULL), zone, error))
        return NULL;
    bool logs_in = submit_option(options, OPTION_LOGIN_VARIABLES) != NULL;
    if (logs_in && !login_variables_add(submission, error))
        return NULL;
    if (logs_in || submit_option(options, OPTION_EXPORT) ||
        submit_option(options, OPTION_DIRECTORY) || submission_has_login_shell(submission))
        slurm_folder_keep_on_path(submission);
    submit_options_export_variables(options, submission);
    job_line_keep(submission, slurm_command_named(argv[0]) ? NULL : "mete", argv);
    job_line_tell_of_idle_options(options);
    return g_steal_pointer(&submission);
}

#include "cli/pbs_compat/command.h"

#include "base/text.h"
#include "cli/slurm_compat/folder.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The release of OpenPBS whose output these commands follow. */
#define PBS_VERSION "23.06.06"

static const struct pbs_command *const commands[] = {
    &pbs_checkjob, &pbs_pbsnodes, &pbs_qalter, &pbs_qdel,  &pbs_qhold,
    &pbs_qrls,     &pbs_qstat,    &pbs_qsub,   &pbs_showq, &pbs_showstart,
};

const struct pbs_command *pbs_command_named(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

char *pbs_folder(GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i]->name;
    return links_folder("pbs", names, error);
}

int pbs_error(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(g_strdelimit(message, "\n", ' '));
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), printable);
    return status;
}

int pbs_fail(const GError *error)
{
    return pbs_error(error->code == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED, "%s", error->message);
}

bool line_has(const struct pbs_line *line, const char *letters)
{
    while (*letters && !line->values[(unsigned char)*letters])
        letters++;
    return *letters;
}

bool line_read_format(const struct pbs_line *line, bool *is_json)
{
    *is_json = line->values['F'] && g_ascii_strcasecmp(line->values['F'], "json") == 0;
    return *is_json || !line->values['F'] || pbs_error(0, "-F takes only json");
}

static void print_help(const struct pbs_command *command)
{
    printf("Usage:\n  %s [OPTION...] %s\n\n%s\n\nOptions:\n", command->name, command->operands,
           command->summary);
    for (const struct pbs_option *option = command->options; option && option->letter; option++)
        printf("  -%c %-16s  %s\n", option->letter, option->value ? option->value : "",
               option->help);
    printf("  %-19s  Show this help\n\nExample:\n  %s\n", "--help", command->example);
}

static bool read_line(const struct pbs_command *command, int argc, char **argv,
                      struct pbs_line *line)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    for (const struct pbs_option *option = command->options; option && option->letter; option++)
        g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    for (int letter; (letter = getopt(argc, argv, letters->str)) >= 0;) {
        if (letter == '?')
            return false;
        line->values[letter] = optarg ? optarg : "";
    }
    line->operands = argv + optind;
    return true;
}

int pbs_command_run(const struct pbs_command *command, int argc, char **argv)
{
    struct pbs_line line = {.operands = argv + 1};
    g_set_prgname(command->name);
    argv[0] = (char *)command->name;
    if (g_strcmp0(argv[1], "--help") == 0) {
        print_help(command);
        return 0;
    }
    if (g_strcmp0(argv[1], "--version") == 0) {
        puts("pbs_version = " PBS_VERSION);
        return 0;
    }
    if (!command->reads_own_options && !read_line(command, argc, argv, &line))
        return pbs_error(ERROR_USAGE, "see `%s --help`", command->name);
    return command->run(&line);
}

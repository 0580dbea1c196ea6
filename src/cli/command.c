#include "cli/command.h"

#include "base/text.h"
#include "model/error_code.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static char *describe_example(const char *example)
{
    g_auto(GStrv) lines = g_strsplit(example, "\n", -1);
    g_autofree char *indented = g_strjoinv("\n  ", lines);
    return g_strdup_printf("Example:\n  %s\n", indented);
}

/* GLib leaves the `--` that ends the options wherever an operand after it begins with a dash. */
static void drop_separator(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            memmove(argv + i, argv + i + 1, (size_t)(*argc - i - 1) * sizeof *argv);
            argv[--*argc] = NULL;
            return;
        }
    }
}

/* The option with a value that a word such as `--jobs`, `-j` or `-j4` names, or NULL. */
static const GOptionEntry *valued_option(const GOptionEntry *entries, const char *word)
{
    const GOptionEntry *found = NULL;
    for (const GOptionEntry *entry = entries; word[0] == '-' && word[1] && entry->long_name;
         entry++) {
        if (g_str_equal(word + 1, entry->long_name))
            return NULL; /* a dash is missing: `-output` does not mean the file `utput` */
        if (word[1] == '-' ? g_str_equal(word + 2, entry->long_name) : word[1] == entry->short_name)
            found = entry;
    }
    return found && found->arg != G_OPTION_ARG_NONE ? found : NULL;
}

/* GLib does not know `-j4`, which most other programs take. */
static void spell_out_joined_values(const GOptionEntry *entries, int argc, char **argv)
{
    for (int i = 1; i < argc && !g_str_equal(argv[i], "--"); i++) {
        const GOptionEntry *entry = valued_option(entries, argv[i]);
        if (entry && argv[i][1] != '-' && argv[i][2]) {
            g_autofree char *spelt = g_strdup_printf("--%s=%s", entry->long_name, argv[i] + 2);
            argv[i] = (char *)g_intern_string(spelt);
        } else if (entry) {
            i++;
        }
    }
}

bool command_parse(const struct command *command, const GOptionEntry *entries, int *argc,
                   char ***argv, GError **error)
{
    g_autofree char *program = g_strconcat("mete ", command->name, NULL);
    g_autofree char *example = describe_example(command->example);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_autoptr(GError) cause = NULL;

    /* For the help. Only the character set, so that numbers read and print alike anywhere. */
    setlocale(LC_CTYPE, "");
    g_set_prgname(program);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, entries, NULL);
    spell_out_joined_values(entries, *argc, *argv);
    if (!g_option_context_parse(context, argc, argv, &cause))
        return usage_failure(error, "%s; see `%s --help`", cause->message, program);
    drop_separator(argc, *argv);
    return true;
}

/* A message may quote a value of any length. Its start has the place, and its end the remedy. */
static char *shortened(const char *message)
{
    const int kept = 2000;
    size_t length = strlen(message);
    if (length <= 2 * (size_t)kept)
        return g_strdup(message);
    return g_strdup_printf("%.*s ... %s", kept, message, message + length - kept);
}

static void print_message(const char *message)
{
    g_autofree char *brief = shortened(message);
    g_auto(GStrv) lines = g_strsplit(brief, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = text_printable(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "mete: " : "      ", printable);
    }
}

int command_report(const GError *error)
{
    print_message(error->message);
    return error_exit_status(error);
}

void command_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_message(message);
}

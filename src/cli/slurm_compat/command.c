#include "cli/slurm_compat/command.h"

#include "base/text.h"
#include "formats/submit/catalog.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* What getopt_long returns for an option is this plus its position, which no letter is. */
#define FIRST_CODE 256
#define EXIT_BAD_JOB_OPTION 255

const struct slurm_command *const slurm_commands[] = {
    &slurm_sacct,  &slurm_sacctmgr, &slurm_sbatch, &slurm_scancel, &slurm_scontrol, &slurm_sinfo,
    &slurm_sprio,  &slurm_squeue,   &slurm_srun,   &slurm_sshare,  &slurm_salloc,   &slurm_sattach,
    &slurm_sbcast, &slurm_scrontab, &slurm_sdiag,  &slurm_seff,    &slurm_sgather,  &slurm_sreport,
    &slurm_sstat,  &slurm_strigger, NULL,
};

const struct slurm_command *slurm_command_named(const char *path)
{
    const char *slash = strrchr(path, '/');
    const struct slurm_command *const *command = slurm_commands;
    while (*command && strcmp((*command)->name, slash ? slash + 1 : path) != 0)
        command++;
    return *command;
}

void slurm_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(message);
    fprintf(stderr, "%s\n", printable);
}

int slurm_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++)
        slurm_say("%s: error: %s", g_get_prgname(), *line);
    return ERROR_FAILED;
}

int slurm_fail(const GError *error)
{
    return slurm_error("%s", error->message);
}

static void print_help(const struct slurm_command *command)
{
    g_autoptr(GString) help = g_string_new("");
    g_string_printf(help, "Usage:\n  %s [OPTION...] %s\n\n%s\n\nOptions:\n", command->name,
                    command->operands ? command->operands : "", command->summary);
    for (const struct slurm_option *option = command->options; option && option->names; option++) {
        g_autofree char *name = g_strndup(option->names, strcspn(option->names, "|"));
        struct option_entry entry = {name, option->letter, .value = option->value, option->help};
        if (option->help)
            option_describe(help, &entry);
    }
    if (command->takes_job_options)
        submit_options_describe(help);
    printf("%s\nExample:\n  %s\n", help->str, command->example);
}

const char *line_value(const struct slurm_line *line, const char *name)
{
    for (unsigned i = line->given->len; i-- > 0;) {
        const struct given_option *given = &g_array_index(line->given, struct given_option, i);
        if (strcmp(given->name, name) == 0)
            return given->value ? given->value : "";
    }
    return NULL;
}

char *line_list(const struct slurm_line *line, const char *name)
{
    GString *list = g_string_new("");
    for (unsigned i = 0; i < line->given->len; i++) {
        const struct given_option *given = &g_array_index(line->given, struct given_option, i);
        if (strcmp(given->name, name) == 0 && given->value)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", given->value);
    }
    return g_string_free(list, list->len == 0);
}

/* The tables that getopt_long wants. Its rules and its messages are those of Slurm's commands. */
typedef struct grammar {
    GArray *options; /* struct slurm_option */
    GArray *longs;   /* struct option */
    GString *letters;
    GStringChunk *names;
} Grammar;

static void grammar_clear(struct grammar *grammar)
{
    g_array_unref(grammar->options);
    g_array_unref(grammar->longs);
    g_string_free(grammar->letters, TRUE);
    g_string_chunk_free(grammar->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grammar, grammar_clear)

/* Where a name or a letter comes twice, the first stands. */
static void grammar_add(struct grammar *grammar, struct slurm_option option)
{
    int takes = no_argument;
    if (option.value)
        takes = *option.value == '[' ? optional_argument : required_argument;
    g_auto(GStrv) names = g_strsplit(option.names, "|", -1);
    for (char **name = names; *name; name++) {
        struct option entry = {g_string_chunk_insert(grammar->names, *name), takes, NULL,
                               FIRST_CODE + (int)grammar->options->len};
        g_array_append_val(grammar->longs, entry);
    }
    if (option.letter)
        g_string_append_printf(grammar->letters, "%c%.*s", option.letter, takes, "::");
    g_array_append_val(grammar->options, option);
}

static struct grammar grammar_of(const struct slurm_command *command)
{
    struct grammar grammar = {g_array_new(FALSE, FALSE, sizeof(struct slurm_option)),
                              g_array_new(TRUE, FALSE, sizeof(struct option)),
                              g_string_new(command->takes_job_options ? "+" : ""),
                              g_string_chunk_new(1024)};
    for (const struct slurm_option *option = command->options; option->names; option++)
        grammar_add(&grammar, *option);
    grammar_add(&grammar, (struct slurm_option){"help|usage"});
    grammar_add(&grammar, (struct slurm_option){"version", 'V'});
    for (const struct option_entry *entry = option_catalog();
         command->takes_job_options && entry->name; entry++) {
        const char *value = entry->treatment == REFUSED ? "[V]" : entry->value;
        grammar_add(&grammar, (struct slurm_option){entry->name, entry->letter, value});
    }
    return grammar;
}

static const struct slurm_option *option_of_code(const struct grammar *grammar, int code)
{
    const struct slurm_option *options = &g_array_index(grammar->options, struct slurm_option, 0);
    if (code >= FIRST_CODE)
        return &options[code - FIRST_CODE];
    for (unsigned i = 0; i < grammar->options->len; i++)
        if (options[i].letter == code)
            return &options[i];
    return NULL;
}

static bool read_line(const struct slurm_command *command, int argc, struct slurm_line *line)
{
    g_auto(Grammar) grammar = grammar_of(command);
    const struct option *longs = &g_array_index(grammar.longs, struct option, 0);
    for (int code;
         (code = getopt_long(argc, line->words, grammar.letters->str, longs, NULL)) >= 0;) {
        const struct slurm_option *option = option_of_code(&grammar, code);
        if (!option)
            return false;
        struct given_option given = {g_strndup(option->names, strcspn(option->names, "|")), optarg};
        g_array_append_val(line->given, given);
    }
    line->operands = line->words + optind;
    return true;
}

bool slurm_options_have(const struct slurm_option *options, const char *name)
{
    for (const struct slurm_option *option = options; option && option->names; option++)
        if (strcspn(option->names, "|") == strlen(name) && g_str_has_prefix(option->names, name))
            return true;
    return false;
}

static bool read_variables(const struct slurm_command *command, struct slurm_line *line)
{
    for (const char *const *variable = command->variables; variable && *variable; variable++) {
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        const char *value = g_getenv(pair[0]);
        if (!value || !*value || line_value(line, pair[1]))
            continue;
        if (!slurm_options_have(command->options, pair[1]))
            return !slurm_error("%s is not supported; unset it", pair[0]);
        struct given_option given = {g_strdup(pair[1]), value};
        g_array_append_val(line->given, given);
    }
    return true;
}

static void given_option_clear(void *given)
{
    g_free(((struct given_option *)given)->name);
}

int slurm_command_run(const struct slurm_command *command, int argc, char **argv)
{
    g_autoptr(GArray) given = g_array_new(FALSE, FALSE, sizeof(struct given_option));
    struct slurm_line line = {argv, given, argv + 1};
    g_array_set_clear_func(given, given_option_clear);
    g_set_prgname(command->name);
    argv[0] = (char *)command->name;
    if (command->options && !read_line(command, argc, &line)) {
        slurm_say("Try \"%s --help\" for more information", command->name);
        return command->takes_job_options ? EXIT_BAD_JOB_OPTION : ERROR_FAILED;
    }
    const char *first = !command->options && argc > 1 ? argv[1] : "";
    if (line_value(&line, "help") || text_list_has("--help,--usage,-h", first)) {
        print_help(command);
        return 0;
    }
    if (line_value(&line, "version") || text_list_has("--version,-V", first)) {
        puts("slurm " SLURM_VERSION);
        return 0;
    }
    if (!read_variables(command, &line))
        return ERROR_FAILED;
    const char *clusters = line_value(&line, "clusters");
    if (clusters && !text_list_has("all," CLUSTER_NAME, clusters))
        return slurm_error("there is no cluster `%s`; this one is `" CLUSTER_NAME "`", clusters);
    if (!command->operands && line.operands[0])
        return slurm_error("Unrecognized option: %s", line.operands[0]);
    return command->run(&line);
}

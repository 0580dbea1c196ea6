#include "cli/submit/handover.h"

#include "cli/command.h"
#include "cli/output.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "formats/submit/catalog.h"
#include "protocol/state_dir.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A command line in sbatch's own spelling. */
typedef struct line {
    GPtrArray *words;
    char **operands;
    const char *given[OPTION_COUNT]; /* "" for an option without a value */
} Line;

static void line_clear(struct line *line)
{
    g_ptr_array_unref(line->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

#define add_word(line, ...) g_ptr_array_add((line)->words, g_strdup_printf(__VA_ARGS__))

/* NULL for one that only Slurm knows. *value is what is attached to it, or NULL. */
static const struct option_entry *option_in(const char *word, const char **value)
{
    if (word[1] != '-') {
        *value = word[2] ? word + 2 : NULL;
        return option_by_letter(word[1], NULL);
    }
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    return option_by_name(name, NULL);
}

/* Returns false if the option stands as it was written. */
static bool respell(struct line *line, const struct option_entry *entry, const char *value)
{
    int64_t limit_s = 0;
    if (entry->option == OPTION_STATE || entry->option == OPTION_JSON)
        return true;
    if (strcmp(entry->name, "tag") == 0)
        add_word(line, "--comment=%s", value);
    else if (entry->option == OPTION_TIME && duration_parse(value, MINUTE_S, &limit_s, NULL) &&
             limit_s < TIME_NEVER)
        add_word(line, "--time=%" PRId64, (limit_s + MINUTE_S - 1) / MINUTE_S);
    else
        return false;
    return true;
}

/* Returns how many words the option takes. */
static int read_option(struct line *line, char **words)
{
    const char *value = NULL;
    const struct option_entry *entry = option_in(words[0], &value);
    bool takes_next = entry && entry->value && *entry->value != '[' && !value && words[1];
    value = takes_next ? words[1] : value;
    bool is_ours = entry && entry->treatment == HONOURED;
    if (is_ours)
        line->given[entry->option] = value ? value : "";
    if (!is_ours || !respell(line, entry, line->given[entry->option]))
        for (int i = 0; i <= takes_next; i++)
            add_word(line, "%s", words[i]);
    return 1 + takes_next;
}

static struct line read_line(char **words)
{
    struct line line = {g_ptr_array_new_with_free_func(g_free)};
    while (*words && (*words)[0] == '-' && (*words)[1] && strcmp(*words, "--") != 0)
        words += read_option(&line, words);
    line.operands = words;
    return line;
}

static void add_wrapped_command(struct line *line, char **command)
{
    g_autoptr(GString) script = g_string_new("exec");
    for (char **word = command; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(script, " %s", quoted);
    }
    g_autofree char *name = g_path_get_basename(command[0]);
    if (!line->given[OPTION_NAME])
        add_word(line, "--job-name=%s", name);
    add_word(line, "--wrap=%s", script->str);
}

static void add_job(struct line *line)
{
    bool is_command = g_strcmp0(line->operands[0], "--") == 0;
    char **operands = line->operands + is_command;
    if (is_command && *operands && !line->given[OPTION_PTY]) {
        add_wrapped_command(line, operands);
        return;
    }
    if (!*operands && line->given[OPTION_PTY])
        add_word(line, "%s", g_getenv("SHELL") ? g_getenv("SHELL") : "/bin/sh");
    for (char **word = operands; *word; word++)
        add_word(line, "%s", word == operands && strcmp(*word, "-") == 0 ? "/dev/stdin" : *word);
}

static int print_id_as_json(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, arguments, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, &output,
                      NULL, &status, &error)) {
        command_warn("%s", error->message);
        return ERROR_FAILED;
    }
    g_autoptr(Json) reply = json_pack("{sI}", "id", (json_int_t)g_ascii_strtoll(output, NULL, 10));
    if (json_integer_at(reply, "id"))
        print_json(reply);
    return WIFEXITED(status) ? WEXITSTATUS(status) : ERROR_FAILED;
}

static int hand_over(struct line *line)
{
    g_autoptr(GError) error = NULL;
    char *program = slurm_tool_find(line->given[OPTION_PTY] ? "srun" : "sbatch", &error);
    if (!program)
        return command_report(error);
    g_ptr_array_insert(line->words, 0, program);
    if (line->given[OPTION_JSON])
        add_word(line, "--parsable");
    add_job(line);
    g_ptr_array_add(line->words, NULL);
    if (line->given[OPTION_JSON])
        return print_id_as_json((char **)line->words->pdata);
    execv(program, (char **)line->words->pdata);
    command_warn("cannot run %s: %s", program, g_strerror(errno));
    return ERROR_FAILED;
}

void handover_if_on_slurm(char **argv)
{
    g_auto(Line) line = read_line(argv + 1);
    if (line.given[OPTION_HELP] || line.given[OPTION_TEST_ONLY] || line.given[OPTION_POLICY])
        return;
    g_autofree char *state_dir = state_dir_find(line.given[OPTION_STATE]);
    g_autofree char *conf = state_dir_slurm_conf(state_dir);
    if (!conf)
        return;
    if (*conf)
        g_setenv("SLURM_CONF", conf, true);
    exit(hand_over(&line));
}

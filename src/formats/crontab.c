#include "formats/crontab.h"

#include "formats/cron_times.h"

#include <string.h>

#define DIRECTIVE "#SCRON"
#define BLANKS " \t"
#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct reading {
    GArray *entries;
    GString *variables;  /* as lines of shell */
    GString *directives; /* of the next command, with a line for each of the table's */
    int directive_line;  /* the first of those, or 0 */
};

static void release_entry(void *data)
{
    struct crontab_entry *entry = data;
    g_free(entry->times);
    g_free(entry->command);
    g_free(entry->script);
}

/* False if the line is not NAME=VALUE. As under cron, nothing in the value is expanded. */
static bool take_variable(struct reading *reading, const char *line)
{
    size_t length = strspn(line, NAME_LETTERS);
    const char *value = line + length + strspn(line + length, BLANKS);
    if (length == 0 || g_ascii_isdigit(*line) || *value++ != '=')
        return false;
    value += strspn(value, BLANKS);
    size_t size = strlen(value);
    bool is_quoted = size >= 2 && strchr("'\"", *value) && value[size - 1] == *value;
    g_autofree char *bare = g_strndup(value + is_quoted, size - (is_quoted ? 2 : 0));
    g_autofree char *quoted = g_shell_quote(bare);
    g_string_append_printf(reading->variables, "export %.*s=%s\n", (int)length, line, quoted);
    return true;
}

static bool take_command(struct reading *reading, const char *line, int number, GError **error)
{
    const char *end = line;
    for (int fields = *line == '@' ? 1 : CRON_FIELDS; fields > 0; fields--) {
        end += strspn(end, BLANKS);
        end += strcspn(end, BLANKS);
    }
    g_autofree char *times = g_strndup(line, (size_t)(end - line));
    const char *command = end + strspn(end, BLANKS);
    struct cron_times unused;
    if (!cron_times_parse(times, &unused, error))
        return false;
    if (!*command)
        return failure(error, "no command follows the times");
    if (reading->entries->len == CRONTAB_MAX_ENTRIES)
        return failure(error, "a table can have at most %d commands", CRONTAB_MAX_ENTRIES);
    struct crontab_entry entry = {
        number, g_steal_pointer(&times), g_strdup(command),
        g_strconcat(reading->directives->str, reading->variables->str, command, "\n", NULL)};
    g_array_append_val(reading->entries, entry);
    g_string_truncate(reading->directives, 0);
    for (int i = 1; i < number; i++)
        g_string_append_c(reading->directives, '\n');
    reading->directive_line = 0;
    return true;
}

static bool take_line(struct reading *reading, const char *line, int number, GError **error)
{
    bool is_directive =
        g_str_has_prefix(line, DIRECTIVE) && strchr(BLANKS, line[strlen(DIRECTIVE)]);
    if (is_directive) {
        g_string_append_printf(reading->directives, "#SBATCH%s", line + strlen(DIRECTIVE));
        reading->directive_line = reading->directive_line ? reading->directive_line : number;
    } else if (*line && *line != '#' && !take_variable(reading, line) &&
               !take_command(reading, line, number, error)) {
        return false;
    }
    g_string_append_c(reading->directives, '\n');
    return true;
}

GArray *crontab_parse(const char *text, const char *name, GError **error)
{
    if (strlen(text) > CRONTAB_MAX_BYTES || !g_utf8_validate(text, -1, NULL)) {
        (void)failure(error, "%s: a table is UTF-8 text of at most %d KiB", name,
                      CRONTAB_MAX_BYTES >> 10);
        return NULL;
    }
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct crontab_entry));
    g_array_set_clear_func(entries, release_entry);
    g_autoptr(GString) variables = g_string_new(NULL);
    g_autoptr(GString) directives = g_string_new(NULL);
    struct reading reading = {entries, variables, directives};
    g_auto(GStrv) lines =
        g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", -1);
    for (int i = 0; lines[i]; i++) {
        if (!take_line(&reading, g_strstrip(lines[i]), i + 1, error)) {
            g_prefix_error(error, "%s:%d: ", name, i + 1);
            return NULL;
        }
    }
    if (!reading.directive_line)
        return g_steal_pointer(&entries);
    (void)failure(error, "%s:%d: no command follows these options; put them above one", name,
                  reading.directive_line);
    return NULL;
}

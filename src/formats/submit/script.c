#include "formats/submit/options.h"
#include "model/error_code.h"

#include <string.h>

#define BLANKS " \t"

/* Of `'a,b'` with its quotes, if that is what follows a `=` at `at`; else 0. */
static size_t quoted_list_length(const char *at)
{
    const char *end = *at == '=' && at[1] && strchr("'\"", at[1]) ? strchr(at + 2, at[1]) : NULL;
    return end && memchr(at, ',', (size_t)(end - at)) ? (size_t)(end - at) : 0;
}

/* Quotes group and are dropped, a backslash protects one character, and `#` starts a comment. In a
 * list of variables, the quotes that keep a comma within a value stay until the list is split. */
static bool take_word(const char **cursor, bool lists_variables, GString *word)
{
    char quote = 0;
    const char *at = *cursor;
    for (; *at && (quote || !strchr(BLANKS "#", *at)); at++) {
        size_t kept = lists_variables && !quote ? quoted_list_length(at) : 0;
        if (kept) {
            g_string_append_len(word, at, (gssize)kept + 1);
            at += kept;
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && strchr("'\"", *at)) {
            quote = *at;
        } else if (*at == '\\' && at[1] && quote != '\'') {
            g_string_append_c(word, *++at);
        } else {
            g_string_append_c(word, *at);
        }
    }
    *cursor = at;
    return !quote;
}

static GStrv split_words(const char *text, bool is_pbs, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool follows_v = false;
    while (*(text += strspn(text, BLANKS)) && *text != '#') {
        g_autoptr(GString) word = g_string_new("");
        if (!take_word(&text, is_pbs && (follows_v || g_str_has_prefix(text, "-v")), word)) {
            (void)failure(error, "a quotation mark is not closed");
            return NULL;
        }
        g_strv_builder_add(words, word->str);
        follows_v = g_str_equal(word->str, "-v");
    }
    return g_strv_builder_end(words);
}

/* What follows the keyword, or NULL if the line is no such directive. */
static const char *directive(const char *line, const char *keyword)
{
    size_t length = strlen(keyword);
    bool found = strncmp(line, keyword, length) == 0 && strchr(BLANKS "-", line[length]);
    return found ? line + length : NULL;
}

static bool read_directive(struct submit_options *options, const char *text, struct origin origin,
                           GError **error)
{
    g_auto(GStrv) words = split_words(text, origin_is_pbs(origin), error);
    int used = 0;
    if (!words)
        return false;
    return (origin_is_pbs(origin) ? options_read_pbs_words
                                  : options_read_words)(options, words, origin, &used, error) &&
           (!words[used] ||
            failure(error, "`%s` is not an option; put a value with spaces in quotes",
                    words[used]));
}

static bool is_command(const char *line)
{
    return !strchr("#", line[strspn(line, BLANKS)]);
}

static bool read_header(struct submit_options *options, char **lines, const char *file_name,
                        enum source source, GError **error)
{
    bool in_header = true;
    for (int i = 0; lines[i]; i++) {
        const char *text = directive(lines[i], source == FROM_PBS_LINE ? "#PBS" : "#SBATCH");
        in_header = in_header && !is_command(lines[i]);
        if (text && !in_header && !options->late_line)
            options->late_line = i + 1;
        if (!text || !in_header)
            continue;
        g_autofree char *place = g_strdup_printf("%s:%d", file_name, i + 1);
        if (!read_directive(options, text, (struct origin){source, place}, error))
            return origin_blame((struct origin){source, place}, error);
    }
    return true;
}

static bool check_form(const char *script, char **lines, const char *file_name, GError **error)
{
    if (script[strspn(script, BLANKS "\r\n")] == '\0')
        return failure_as(error, CODE_EMPTY_SCRIPT, NULL, "%s: the script is empty", file_name);
    for (int i = 0; lines[i]; i++) {
        if (strchr(lines[i], '\r'))
            return failure_as(error, CODE_DOS_LINE_BREAKS, NULL,
                              "%s:%d: the script has DOS line breaks (\\r\\n); convert it "
                              "with dos2unix",
                              file_name, i + 1);
        if (is_command(lines[i]))
            break;
    }
    if (g_str_has_prefix(script, "\xEF\xBB\xBF"))
        return failure(error, "%s:1: the script starts with a byte order mark; save it without one",
                       file_name);
    return true;
}

/* PBS does not ask for one. */
static bool check_interpreter(const char *script, const char *file_name, GError **error)
{
    if (!g_str_has_prefix(script, "#!") && !g_str_has_prefix(script, "#PBS") &&
        !strstr(script, "\n#PBS"))
        return failure_as(error, CODE_NO_INTERPRETER, NULL,
                          "%s:1: a script must start with #! and its interpreter, as in "
                          "#!/bin/sh",
                          file_name);
    return true;
}

bool submit_options_read_script(struct submit_options *options, const char *script,
                                const char *file_name, GError **error)
{
    /* Directives copied from web pages come with no-break spaces. */
    g_auto(GStrv) pieces = g_strsplit(script, "\xC2\xA0", -1);
    g_autofree char *plain = g_strjoinv(" ", pieces);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    return check_form(script, lines, file_name, error) &&
           (options->is_for_qsub ||
            (check_interpreter(script, file_name, error) &&
             read_header(options, lines, file_name, FROM_SBATCH_LINE, error))) &&
           (submit_option(options, OPTION_IGNORE_PBS) ||
            read_header(options, lines, file_name, FROM_PBS_LINE, error));
}

bool submit_options_read_directives(struct submit_options *options, const char *text,
                                    const char *file_name, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return read_header(options, lines, file_name, FROM_SBATCH_LINE, error);
}

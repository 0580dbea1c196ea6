/* qsub's options and #PBS lines, as TORQUE and PBS Pro write them, put in terms of sbatch's. */
#include "formats/submit/pbs.h"

#include "base/text.h"
#include "formats/pbs_values.h"

#include <inttypes.h>
#include <string.h>

#define LETTERS_WITH_VALUES "AJMNPSWadejklmopqrtvw"
#define IGNORED_LETTERS "k"
#define LIST_PARTS_MAX 1000
#define PRIORITY_MAX 1024
/* PBS would run a login shell, whose PATH is likely the submitter's. */
#define USUAL_VARIABLES "PATH,LANG,TZ"

bool pbs_put(const struct pbs_line *line, enum submit_option option, const char *value)
{
    options_put(line->options, option, value, line->origin);
    return true;
}

bool pbs_put_more(const struct pbs_line *line, enum submit_option option, const char *first,
                  const char *value, GError **error)
{
    const char *earlier = submit_option(line->options, option);
    if (earlier &&
        (++line->options->pbs_list_parts > LIST_PARTS_MAX || strlen(earlier) > JOB_LIST_MAX))
        return failure(error, "a list can be added to at most %d times, and up to %d KiB",
                       LIST_PARTS_MAX, JOB_LIST_MAX >> 10);
    g_autofree char *all = g_strconcat(earlier ? earlier : first, earlier ? "," : "", value, NULL);
    return pbs_put(line, option, all);
}

char *pbs_cut_value(char *pair)
{
    char *equals = strchr(pair, '=');
    if (equals)
        *equals++ = '\0';
    return equals;
}

/* `afterok:12.mete:13[]`. TORQUE has kinds of its own for whole arrays. */
static bool put_dependency(const struct pbs_line *line, const char *term, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(term, ":", -1);
    if (parts[0] && g_str_has_suffix(parts[0], "array"))
        parts[0][strlen(parts[0]) - strlen("array")] = '\0';
    for (char **part = parts; *part; part++) {
        char *id = pbs_id_parse(*part, false);
        if (id) {
            g_free(*part);
            *part = id;
        }
    }
    g_autofree char *text = g_strjoinv(":", parts);
    return pbs_put_more(line, OPTION_DEPENDENCY, "", text, error);
}

static bool read_attribute(const struct pbs_line *line, const char *key, const char *value,
                           GError **error)
{
    if (strcmp(key, "depend") == 0)
        return put_dependency(line, value, error);
    if (strcmp(key, "umask") == 0)
        return pbs_put(line, OPTION_UMASK, value);
    if (strcmp(key, "block") == 0 && line->options->is_for_qsub)
        return g_ascii_strcasecmp(value, "true") == 0
                   ? pbs_put(line, OPTION_WAIT, "")
                   : g_ascii_strcasecmp(value, "false") == 0 ||
                         failure(error, "-W block takes true or false");
    return strcmp(key, "group_list") == 0 ||
           failure(error, "-W %s is not supported; there are depend, umask and, for qsub, block",
                   key);
}

/* A comma parts attributes, and also the items of one. */
static bool read_attributes(const struct pbs_line *line, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    const char *key = NULL;
    for (char **item = items; *item; item++) {
        const char *value = pbs_cut_value(*item);
        key = value || !key ? *item : key;
        if (!read_attribute(line, key, value ? value : *item, error))
            return false;
    }
    return true;
}

/* `host:path`, where a path that ends in `/` is a directory for the usual name. */
static bool put_path(const struct pbs_line *line, char letter, const char *value)
{
    const char *colon = value + strcspn(value, ":/");
    g_autoptr(GString) path = g_string_new(*colon == ':' ? colon + 1 : value);
    if (line->options->is_for_qsub)
        g_string_replace(path, "%", "%%", 0);
    g_string_replace(path, "${PBS_JOBID}", "%j", 0);
    g_string_replace(path, "$PBS_JOBID", "%j", 0);
    g_string_replace(path, "$PBS_JOBNAME", "%x", 0);
    g_string_replace(path, "^array_index^", "%a", 0);
    if (g_str_has_suffix(path->str, "/") && !line->options->is_for_qsub)
        g_string_append_printf(path, "%%x.%c%%j", letter);
    return pbs_put(line, letter == 'o' ? OPTION_OUTPUT : OPTION_ERROR, path->str);
}

static bool put_priority(const struct pbs_line *line, const char *value, GError **error)
{
    int64_t priority = 0;
    if (!text_to_integer(value + (*value == '+'), -PRIORITY_MAX, PRIORITY_MAX - 1, &priority,
                         error))
        return false;
    g_autofree char *nice = g_strdup_printf("%" PRId64, -priority);
    return pbs_put(line, OPTION_NICE, nice);
}

static bool put_mail_events(const struct pbs_line *line, const char *value, GError **error)
{
    static const char letters[] = "abejfnp";
    static const char *const events[] = {"FAIL", "BEGIN", "END", "ARRAY_TASKS",
                                         "FAIL", "NONE",  "NONE"};
    g_autoptr(GString) list = g_string_new("NONE");
    for (const char *letter = value; *letter; letter++) {
        const char *known = strchr(letters, *letter);
        if (known)
            g_string_append_printf(list, ",%s", events[known - letters]);
        else if (*letter != ',')
            return failure(error, "-m takes n, or some of a, b, e and j");
    }
    return pbs_put(line, OPTION_MAIL_TYPE, list->str);
}

static bool read_option(const struct pbs_line *line, char letter, const char *value, GError **error)
{
    static const struct {
        const char *letters;
        enum submit_option option;
    } plain[] = {
        {"A", OPTION_ACCOUNT},    {"N", OPTION_NAME},          {"Jt", OPTION_ARRAY},
        {"dw", OPTION_DIRECTORY}, {"a", OPTION_BEGIN},         {"h", OPTION_HOLD},
        {"n", OPTION_EXCLUSIVE},  {"V", OPTION_ALL_VARIABLES}, {"z", OPTION_QUIET},
        {"M", OPTION_MAIL_USER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (strchr(plain[i].letters, letter))
            return pbs_put(line, plain[i].option, value);
    g_autofree char *before_server = g_strndup(value, strcspn(value, "@"));
    switch (letter) {
    case 'P':
        return submit_option(line->options, OPTION_ACCOUNT) || pbs_put(line, OPTION_ACCOUNT, value);
    case 'q':
        return pbs_put(line, OPTION_PARTITION, before_server);
    case 'o':
    case 'e':
        return put_path(line, letter, value);
    case 'j':
        return text_list_has("oe,eo,n", value) ? pbs_put(line, OPTION_JOIN, value)
                                               : failure(error, "-j takes oe, eo or n");
    case 'S':
        return pbs_put(line, OPTION_SHELL, before_server);
    case 'p':
        return put_priority(line, value, error);
    case 'm':
        return put_mail_events(line, value, error);
    case 'r':
        return pbs_put(line, *value == 'n' ? OPTION_NO_REQUEUE : OPTION_REQUEUE, "");
    case 'v':
        return pbs_put_more(line, OPTION_EXPORT, line->options->is_for_qsub ? "" : "ALL,", value,
                            error);
    case 'l':
        return pbs_read_resources(line, value, error);
    case 'W':
        return read_attributes(line, value, error);
    default:
        if (letter == 'I' && line->options->is_for_qsub)
            return pbs_put(line, OPTION_PTY, "");
        return strchr(IGNORED_LETTERS, letter) ||
               failure(error, "%s-%c is not supported; see `mete qsub --help`",
                       line->origin.place ? "#PBS " : "", letter);
    }
}

/* One word, such as `-V`, `-hV` or `-joe`, and the next if that is its value. */
static bool read_letters(const struct pbs_line *line, char *const **words, GError **error)
{
    const char *word = *(*words)++;
    if (!g_ascii_isalpha(word[1]))
        return failure(error, "`%s` is not an option of PBS", word);
    for (const char *letter = word + 1; *letter; letter++) {
        if (!strchr(LETTERS_WITH_VALUES, *letter)) {
            if (!read_option(line, *letter, "", error))
                return false;
            continue;
        }
        if (!letter[1] && !**words)
            return failure(error, "-%c needs a value", *letter);
        return read_option(line, *letter, letter[1] ? letter + 1 : *(*words)++, error);
    }
    return true;
}

bool options_read_pbs_words(struct submit_options *options, char *const *words,
                            struct origin origin, int *used, GError **error)
{
    const struct pbs_line line = {options, origin};
    char *const *next = words;
    while (*next && **next == '-' && !text_list_has("-,--", *next))
        if (!read_letters(&line, &next, error))
            return false;
    *used = (int)(next - words);
    return true;
}

bool submit_options_read_qsub_words(struct submit_options *options, char *const *words, int *used,
                                    GError **error)
{
    struct origin origin = {FROM_QSUB_LINE};
    options->is_for_qsub = true;
    return options_read_pbs_words(options, words, origin, used, error) ||
           origin_blame(origin, error);
}

/* A file's place is taken from where qsub ran, though the job starts elsewhere. Free with g_free.
 */
static char *whole_pattern(const struct submit_options *options, char letter, const char *given,
                           const char *directory)
{
    bool is_array = submit_option(options, OPTION_ARRAY) != NULL;
    g_autoptr(GString) base = g_string_new(given && g_path_is_absolute(given) ? "" : directory);
    g_string_replace(base, "%", "%%", 0);
    g_autofree char *path = g_build_filename(base->str, given, NULL);
    g_autoptr(GString) plain = g_string_new(path);
    g_string_replace(plain, "%%", "%", 0);
    if (!given || g_str_has_suffix(path, "/") || g_file_test(plain->str, G_FILE_TEST_IS_DIR))
        return g_strdup_printf("%s%s%%x.%c%s", path, g_str_has_suffix(path, "/") ? "" : "/", letter,
                               is_array ? "%A.%a" : "%j");
    /* As in TORQUE, tasks do not write over each other. */
    bool is_shared = is_array && !strstr(given, "%a") && !strstr(given, "%j") &&
                     !g_str_has_prefix(path, "/dev/");
    return g_strconcat(path, is_shared ? "-%a" : NULL, NULL);
}

bool submit_options_check_qsub_variables(const struct submit_options *options,
                                         const struct submission *submission, GError **error)
{
    const struct given *given = &options->given[OPTION_EXPORT];
    return !given->value || export_check_cut_values(given->value, submission, error) ||
           origin_blame(given->origin, error);
}

void submit_options_add_qsub_defaults(struct submit_options *options, struct submission *submission)
{
    const struct pbs_line line = {options, {FROM_QSUB_LINE}};
    submission->from_qsub = true;
    g_autofree char *variables =
        g_strjoin(",", submit_option(options, OPTION_ALL_VARIABLES) ? "ALL" : USUAL_VARIABLES,
                  submit_option(options, OPTION_EXPORT), NULL);
    pbs_put(&line, OPTION_EXPORT, variables);
    const char *home = g_environ_getenv((char **)submission->environment, "HOME");
    if (!submit_option(options, OPTION_DIRECTORY) && home && g_file_test(home, G_FILE_TEST_IS_DIR))
        pbs_put(&line, OPTION_DIRECTORY, home);
    if (submit_option(options, OPTION_PTY))
        return;
    g_autofree char *output =
        whole_pattern(options, 'o', submit_option(options, OPTION_OUTPUT), submission->directory);
    g_autofree char *error =
        whole_pattern(options, 'e', submit_option(options, OPTION_ERROR), submission->directory);
    pbs_put(&line, OPTION_OUTPUT,
            g_strcmp0(submit_option(options, OPTION_JOIN), "eo") == 0 ? error : output);
    pbs_put(&line, OPTION_ERROR, error);
}

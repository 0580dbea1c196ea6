/* #PBS lines, as TORQUE and PBS Pro write them, put in terms of sbatch's options. */
#include "base/text.h"
#include "formats/submit/options.h"

#include <inttypes.h>
#include <string.h>

#define LETTERS_WITH_VALUES "AJMNSWdejklmoqrtvw"
#define IGNORED_LETTERS "MVkm"
#define IGNORED_RESOURCES "filesystems,pvmem,system,vmem"
#define MAX_COUNT 1000000

struct pbs_line {
    struct submit_options *options;
    struct origin origin;
};

static bool put(const struct pbs_line *line, enum submit_option option, const char *value)
{
    options_put(line->options, option, value, line->origin);
    return true;
}

/* Adds to what an earlier #PBS line gave. */
static bool put_more(const struct pbs_line *line, enum submit_option option, const char *first,
                     const char *value)
{
    const char *earlier = submit_option(line->options, option);
    g_autofree char *all = g_strconcat(earlier ? earlier : first, earlier ? "," : "", value, NULL);
    return put(line, option, all);
}

/* [[[DD:]HH:]MM:]SS */
static bool put_walltime(const struct pbs_line *line, const char *value, GError **error)
{
    static const int64_t units_s[] = {1, MINUTE_S, HOUR_S, DAY_S};
    g_auto(GStrv) fields = g_strsplit(value, ":", -1);
    size_t count = g_strv_length(fields);
    int64_t total_s = 0;
    bool valid = count > 0 && count <= G_N_ELEMENTS(units_s);
    for (size_t i = 0; valid && i < count; i++) {
        int64_t number = 0;
        valid = text_to_integer(fields[i], 0, INT32_MAX, &number, NULL);
        total_s += number * units_s[count - 1 - i];
    }
    g_autofree char *limit = g_strdup_printf("%" PRId64 "s", total_s);
    return valid ? put(line, OPTION_TIME, limit)
                 : failure(error, "`%s` is not a walltime; write HH:MM:SS", value);
}

/* A size with no unit is in bytes here, and in MiB to sbatch. */
static bool put_size(const struct pbs_line *line, enum submit_option option, const char *value)
{
    const char *unit = value + strspn(value, "0123456789");
    if (unit == value || (*unit && g_ascii_strcasecmp(unit, "b") != 0))
        return put(line, option, value);
    g_autofree char *size =
        g_strdup_printf("%" PRIu64 "K", g_ascii_strtoull(value, NULL, 10) / 1024 + 1);
    return put(line, option, size);
}

/* Cuts `key=value` in place and returns the value; NULL if there is none. */
static char *cut_value(char *pair)
{
    char *equals = strchr(pair, '=');
    if (equals)
        *equals++ = '\0';
    return equals;
}

struct chunk {
    int64_t cpus;
    int64_t processes;
};

static bool read_chunk_part(const struct pbs_line *line, char *key, struct chunk *chunk,
                            GError **error)
{
    const char *value = cut_value(key);
    if (!value)
        return put_more(line, OPTION_CONSTRAINT, "", key);
    if (text_list_has("ppn,mpiprocs", key))
        return text_to_integer(value, 1, MAX_COUNT, &chunk->processes, error);
    if (strcmp(key, "ncpus") == 0)
        return text_to_integer(value, 1, MAX_COUNT, &chunk->cpus, error);
    if (text_list_has("gpus,ngpus", key))
        return put(line, OPTION_GPUS_PER_NODE, value);
    if (strcmp(key, "mem") == 0)
        return put_size(line, OPTION_MEMORY, value);
    return text_list_has(IGNORED_RESOURCES ",ompthreads", key) ||
           failure(error, "the resource `%s` is not supported; leave it out", key);
}

static void put_count(const struct pbs_line *line, enum submit_option option, int64_t count)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, count);
    if (count > 0)
        put(line, option, text);
}

/* `2:ppn=8:haswell` or `2:ncpus=8:mpiprocs=2:mem=4gb`. Each chunk is taken for a node. */
static bool put_chunks(const struct pbs_line *line, const char *value, GError **error)
{
    if (!*value || strchr(value, '+'))
        return failure(error, "`%s` is not supported; ask for nodes of one kind, as in 2:ppn=8",
                       value);
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    bool counted = !strchr(parts[0], '=');
    bool named = counted && !g_ascii_isdigit(*parts[0]);
    put(line, named ? OPTION_NODE_LIST : OPTION_NODES, counted ? parts[0] : "1");

    struct chunk chunk = {0};
    for (char **part = parts + counted; *part; part++)
        if (!read_chunk_part(line, *part, &chunk, error))
            return false;
    put_count(line, OPTION_TASKS_PER_NODE, chunk.processes);
    put_count(line, OPTION_CPUS_PER_TASK, chunk.cpus / MAX(chunk.processes, 1));
    put_count(line, OPTION_MIN_CPUS, chunk.cpus);
    return true;
}

static bool read_resource(const struct pbs_line *line, const char *key, const char *value,
                          GError **error)
{
    static const struct {
        const char *keys;
        enum submit_option option;
    } plain[] = {
        {"ncpus", OPTION_CPUS_PER_TASK}, {"procs", OPTION_TASKS}, {"gpus,ngpus", OPTION_GPUS},
        {"partition", OPTION_PARTITION}, {"qos", OPTION_QOS},     {"advres", OPTION_RESERVATION}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (text_list_has(plain[i].keys, key))
            return put(line, plain[i].option, value);
    if (strcmp(key, "walltime") == 0)
        return put_walltime(line, value, error);
    if (text_list_has("nodes,select", key))
        return put_chunks(line, value, error);
    if (text_list_has("mem,pmem", key))
        return put_size(line, *key == 'p' ? OPTION_MEMORY_PER_CPU : OPTION_MEMORY_TOTAL, value);
    if (strcmp(key, "feature") == 0)
        return put_more(line, OPTION_CONSTRAINT, "", value);
    if (strcmp(key, "place") == 0)
        return !strstr(value, "excl") || put(line, OPTION_EXCLUSIVE, "");
    return text_list_has(IGNORED_RESOURCES, key) ||
           failure(error, "-l %s is not supported; leave it out", key);
}

static bool read_resources(const struct pbs_line *line, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        const char *value = cut_value(*item);
        if (!read_resource(line, g_strstrip(*item), value ? value : "", error))
            return false;
    }
    return true;
}

static bool read_attribute(const struct pbs_line *line, const char *attribute, GError **error)
{
    g_autofree char *key = g_strdup(attribute);
    const char *value = cut_value(key);
    if (value && strcmp(key, "depend") == 0)
        return put_more(line, OPTION_DEPENDENCY, "", value);
    if (value && strcmp(key, "umask") == 0)
        return put(line, OPTION_UMASK, value);
    return strcmp(key, "group_list") == 0 ||
           failure(error, "-W %s is not supported; leave it out", key);
}

/* `host:path`, where a path that ends in `/` is a directory for the usual name. */
static bool put_path(const struct pbs_line *line, char letter, const char *value)
{
    const char *colon = value + strcspn(value, ":/");
    g_autoptr(GString) path = g_string_new(*colon == ':' ? colon + 1 : value);
    g_string_replace(path, "${PBS_JOBID}", "%j", 0);
    g_string_replace(path, "$PBS_JOBID", "%j", 0);
    g_string_replace(path, "$PBS_JOBNAME", "%x", 0);
    g_string_replace(path, "^array_index^", "%a", 0);
    if (g_str_has_suffix(path->str, "/"))
        g_string_append_printf(path, "%%x.%c%%j", letter);
    return put(line, letter == 'o' ? OPTION_OUTPUT : OPTION_ERROR, path->str);
}

static bool read_option(const struct pbs_line *line, char letter, const char *value, GError **error)
{
    g_autofree char *before_server = g_strndup(value, strcspn(value, "@"));
    switch (letter) {
    case 'A':
        return put(line, OPTION_ACCOUNT, value);
    case 'N':
        return put(line, OPTION_NAME, value);
    case 'q':
        return put(line, OPTION_PARTITION, before_server);
    case 'J':
    case 't':
        return put(line, OPTION_ARRAY, value);
    case 'd':
    case 'w':
        return put(line, OPTION_DIRECTORY, value);
    case 'o':
    case 'e':
        return put_path(line, letter, value);
    case 'j':
        line->options->pbs_joins_streams = strcmp(value, "n") != 0;
        return text_list_has("oe,eo,n", value) || failure(error, "-j takes oe, eo or n");
    case 'S':
        return put(line, OPTION_SHELL, before_server);
    case 'h':
        return put(line, OPTION_HOLD, "");
    case 'r':
        return put(line, *value == 'n' ? OPTION_NO_REQUEUE : OPTION_REQUEUE, "");
    case 'v':
        return put_more(line, OPTION_EXPORT, "ALL,", value);
    case 'l':
        return read_resources(line, value, error);
    case 'W':
        return read_attribute(line, value, error);
    default:
        return strchr(IGNORED_LETTERS, letter) ||
               failure(error, "#PBS -%c is not supported; leave it out", letter);
    }
}

bool options_read_pbs_words(struct submit_options *options, char *const *words,
                            struct origin origin, GError **error)
{
    const struct pbs_line line = {options, origin};
    while (*words) {
        const char *word = *words++;
        if (word[0] != '-' || !g_ascii_isalpha(word[1]))
            return failure(error, "`%s` is not an option of PBS", word);
        const char *value = word + 2;
        if (!*value && strchr(LETTERS_WITH_VALUES, word[1]) && !(value = *words++))
            return failure(error, "%s needs a value", word);
        if (!read_option(&line, word[1], value, error))
            return false;
    }
    return true;
}

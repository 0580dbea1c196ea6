/* The accounting logs of PBS Pro and TORQUE: `DATE;KIND;ID;key=value key=value ...`. */
#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/draft.h"
#include "formats/jobs/format.h"
#include "formats/jobs/values.h"

#include <string.h>

#define KILLED_BY_SIGNAL 256

enum key {
    KEY_USER,
    KEY_GROUP,
    KEY_ACCOUNT,
    KEY_PROJECT,
    KEY_NAME,
    KEY_QUEUE,
    KEY_CREATED,
    KEY_ELIGIBLE,
    KEY_START,
    KEY_END,
    KEY_HOSTS,
    KEY_EXIT_STATUS,
    KEY_USED_TIME,
    KEY_USED_CPUS,
    KEY_LIMIT,
    KEY_CPUS,
    KEY_PROCESSES,
    KEY_GPUS,
    KEY_NODE_COUNT,
    KEY_NODES,
    KEY_SELECT,
    KEY_MEMORY,
    KEY_SOFTWARE,
    KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {"user",
                                                 "group",
                                                 "account",
                                                 "project",
                                                 "jobname",
                                                 "queue",
                                                 "ctime",
                                                 "etime",
                                                 "start",
                                                 "end",
                                                 "exec_host",
                                                 "Exit_status",
                                                 "resources_used.walltime",
                                                 "resources_used.ncpus",
                                                 "Resource_List.walltime",
                                                 "Resource_List.ncpus",
                                                 "Resource_List.procs",
                                                 "Resource_List.ngpus",
                                                 "Resource_List.nodect",
                                                 "Resource_List.nodes",
                                                 "Resource_List.select",
                                                 "Resource_List.mem",
                                                 "Resource_List.software"};

struct entry {
    char kind;
    const char *id;
    const char *values[KEY_COUNT];
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    const int lines_tried = 20;
    for (int i = 0; head[i] && i < lines_tried; i++)
        if (g_regex_match_simple("^\\d\\d/\\d\\d/\\d{4} [\\d:.]+;[A-Za-z];[^;]*;[^;]*(=|$)",
                                 head[i], G_REGEX_RAW, 0))
            return g_new0(struct entry, 1);
    return NULL;
}

/* A value is quoted, or runs up to the next `key=`, as TORQUE leaves spaces in names. */
static char *end_of_value(char **value)
{
    char *quote = **value == '"' || **value == '\'' ? strchr(*value + 1, **value) : NULL;
    if (quote && (!quote[1] || quote[1] == ' ')) {
        ++*value;
        return quote;
    }
    char *end = strchrnul(*value, ' ');
    while (*end && end[1] && end[1 + strcspn(end + 1, "= ")] != '=')
        end = strchrnul(end + 1, ' ');
    return end;
}

static void cut_pairs(struct entry *entry, char *text)
{
    for (char *value; (value = strchr(text, '='));) {
        const char *key = text + strspn(text, " ");
        *value++ = '\0';
        char *end = end_of_value(&value);
        text = end + (*end != '\0');
        *end = '\0';
        for (int i = 0; i < KEY_COUNT; i++)
            if (*key == *key_names[i] && *value && strcmp(key, key_names[i]) == 0)
                entry->values[i] = value;
    }
}

static bool cut_entry(struct entry *entry, char *text, GError **error)
{
    char *kind = strchr(text, ';');
    char *pairs = kind && kind[1] && kind[2] == ';' ? strchr(kind + 3, ';') : NULL;
    if (!pairs)
        return failure(error, "it is not of the form DATE;KIND;ID;key=value ...");
    *pairs++ = '\0';
    *entry = (struct entry){.kind = kind[1], .id = kind + 3};
    if (strchr("ERS", entry->kind))
        cut_pairs(entry, pairs);
    return true;
}

static bool blame(enum key key, GError **error)
{
    g_prefix_error(error, "%s: ", key_names[key]);
    return false;
}

static bool read_instant(const struct entry *entry, enum key key, int64_t *time_s, GError **error)
{
    int64_t number = 0;
    if (entry->values[key] &&
        !text_to_integer(entry->values[key], 0, DURATION_MAX_S, &number, error))
        return blame(key, error);
    *time_s = number ? number : TIME_NONE;
    return true;
}

static bool read_duration(const struct entry *entry, enum key key, int64_t *time_s, GError **error)
{
    const char *text = entry->values[key];
    return !text ||
           (value_duration(text, 1, time_s, error) &&
            (*time_s != TIME_NEVER || failure(error, "it must have an end"))) ||
           blame(key, error);
}

static bool read_count(const struct entry *entry, enum key key, int32_t *count, GError **error)
{
    return !entry->values[key] || value_count(entry->values[key], count, error) ||
           blame(key, error);
}

/* A size with no unit is in bytes. */
static bool read_memory(const struct entry *entry, int64_t *size_mib, GError **error)
{
    const char *text = entry->values[KEY_MEMORY];
    if (!text)
        return true;
    const char *unit = text + strspn(text, "0123456789");
    if (*unit && g_ascii_strcasecmp(unit, "b") != 0)
        return size_parse(text, size_mib, error) || blame(KEY_MEMORY, error);
    guint64 bytes = g_ascii_strtoull(text, NULL, 10);
    *size_mib = (int64_t)MIN(bytes / BYTES_PER_MIB + (bytes % BYTES_PER_MIB != 0), SIZE_MAX_MIB);
    return true;
}

static int64_t number_at(const char *text)
{
    return (int64_t)MIN(g_ascii_strtoull(text, NULL, 10), INT32_MAX);
}

static int32_t sum(int32_t count, int64_t more)
{
    return (int32_t)CLAMP(count + more, 0, INT32_MAX);
}

/* The number after `name` in one part of a `+` list. */
static int64_t setting(const char *part, const char *end, const char *name, int64_t otherwise)
{
    const char *found = memmem(part, (size_t)(end - part), name, strlen(name));
    return found ? number_at(found + strlen(name)) : otherwise;
}

/* `2:ppn=8:gpus=1+big01:ppn=32`, or with `ncpus=` and `ngpus=`. */
static struct tres amounts_of_chunks(const char *text)
{
    struct tres amounts = {0};
    while (text && *text) {
        const char *end = strchrnul(text, '+');
        int64_t copies = strchr(":+", text[strspn(text, "0123456789")]) ? number_at(text) : 1;
        int64_t cpus = setting(text, end, "ncpus=", setting(text, end, "ppn=", 1));
        amounts.nodes = sum(amounts.nodes, copies);
        amounts.cpus = sum(amounts.cpus, copies * cpus);
        amounts.gpus = sum(amounts.gpus, copies * setting(text, end, "gpus=", 0));
        text = end + (*end == '+');
    }
    return amounts;
}

/* `n1/0+n1/1`, `n1/0-3,8` or `n1/0*36`. */
static int32_t cpus_of_hosts(const char *text)
{
    int32_t cpus = 0;
    while (text && (text = strchr(text, '/'))) {
        do {
            int64_t first = number_at(++text);
            text += strspn(text, "0123456789");
            int64_t count = *text == '-' ? number_at(text + 1) - first + 1 : 1;
            cpus = sum(cpus, *text == '*' ? number_at(text + 1) : count);
            text += strcspn(text, ",+");
        } while (*text == ',');
    }
    return cpus;
}

static bool read_amounts(const struct entry *entry, struct draft *draft, GError **error)
{
    const char *const *values = entry->values;
    draft->requested_tres =
        amounts_of_chunks(values[KEY_SELECT] ? values[KEY_SELECT] : values[KEY_NODES]);
    draft->allocated_tres.cpus = cpus_of_hosts(values[KEY_HOSTS]);
    /* Beside a list of nodes, TORQUE's `ncpus` is only a queue's default. */
    bool has_total = values[KEY_SELECT] || !values[KEY_NODES];
    return read_count(entry, KEY_PROCESSES, &draft->requested.cpus, error) &&
           (!has_total || read_count(entry, KEY_CPUS, &draft->requested.cpus, error)) &&
           (!has_total || read_count(entry, KEY_CPUS, &draft->allocated.cpus, error)) &&
           read_count(entry, KEY_USED_CPUS, &draft->allocated.cpus, error) &&
           read_count(entry, KEY_GPUS, &draft->requested.gpus, error) &&
           read_count(entry, KEY_NODE_COUNT, &draft->requested.nodes, error) &&
           read_memory(entry, &draft->requested.memory_mib, error);
}

static enum job_state state_of(const struct entry *entry, const struct job_record *record)
{
    if (entry->kind != 'E')
        return entry->kind == 'S' ? JOB_RUNNING : JOB_REQUEUED;
    if (record->start_s == TIME_NONE)
        return JOB_CANCELLED;
    const char *text = entry->values[KEY_EXIT_STATUS];
    int64_t status = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    bool is_pro = entry->values[KEY_SELECT] != NULL;
    if (status == 0)
        return JOB_COMPLETED;
    if (status == (is_pro ? -29 : -11) ||
        (record->request.time_limit_s && record->runtime_s >= record->request.time_limit_s))
        return JOB_TIMEOUT;
    if (status == (is_pro ? -27 : -10))
        return JOB_OUT_OF_MEMORY;
    return status == KILLED_BY_SIGNAL + SIGTERM || status == KILLED_BY_SIGNAL + SIGKILL
               ? JOB_CANCELLED
               : JOB_FAILED;
}

static bool read_entry(const struct entry *entry, struct draft *draft, GError **error)
{
    const char *const *values = entry->values;
    struct job_record *record = &draft->record;
    record->id = entry->id;
    record->request.name = values[KEY_NAME];
    record->request.user = values[KEY_USER];
    record->request.groups = values[KEY_GROUP];
    record->request.partition = values[KEY_QUEUE];
    record->tag = values[KEY_SOFTWARE];
    record->request.account = values[KEY_ACCOUNT];
    if (!record->request.account && g_strcmp0(values[KEY_PROJECT], "_pbs_project_default") != 0)
        record->request.account = values[KEY_PROJECT];
    if (entry->kind == 'E' && !values[KEY_END])
        return failure(error, "an E record has no `end`; is it cut short?");
    if (!read_instant(entry, KEY_CREATED, &record->submit_s, error) ||
        !read_instant(entry, KEY_ELIGIBLE, &record->eligible_s, error) ||
        !read_instant(entry, KEY_START, &record->start_s, error) ||
        !read_instant(entry, KEY_END, &record->end_s, error) ||
        !read_duration(entry, KEY_USED_TIME, &record->runtime_s, error) ||
        !read_duration(entry, KEY_LIMIT, &record->request.time_limit_s, error) ||
        !read_amounts(entry, draft, error))
        return false;
    record->state = state_of(entry, record);
    return draft_finish(draft, NULL, error);
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct entry *entry = state;
    struct line line;
    enum row row = job_file_next_line(file, &line, error);
    if (row != ROW_RECORD)
        return row;
    file->row_line = line.number;
    file->origin_s = 0;
    file->ids_are_unique = true;
    if (!*g_strstrip(line.text) || *line.text == '#')
        return ROW_NOTHING;
    if (!cut_entry(entry, line.text, error))
        return ROW_MALFORMED;
    /* `12[]` sums up an array whose tasks have records of their own. */
    if (!strchr("ERS", entry->kind) || strstr(entry->id, "[]") ||
        (entry->kind == 'R' && !entry->values[KEY_START]))
        return ROW_NOTHING;
    struct draft draft;
    draft_begin(&draft);
    if (!read_entry(entry, &draft, error))
        return ROW_MALFORMED;
    *record = draft.record;
    return ROW_RECORD;
}

const struct job_format pbs_format = {recognise, read_row, g_free};

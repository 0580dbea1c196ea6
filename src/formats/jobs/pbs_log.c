/* The accounting logs of PBS Pro and TORQUE: `DATE;KIND;ID;key=value key=value ...`. */
#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/hosts.h"
#include "formats/jobs/losses.h"
#include "formats/jobs/values.h"

#include <math.h>
#include <string.h>

#define KILLED_BY_SIGNAL 256
#define BYTES_PER_WORD 8
/* TORQUE writes these among a node's properties. */
#define GPU_MODES "shared,default,exclusive,exclusive_thread,exclusive_process,reseterr"

// clang-format off
#define KEYS(X) \
    X(USER, "user") \
    X(GROUP, "group") \
    X(ACCOUNT, "account") \
    X(PROJECT, "project") \
    X(NAME, "jobname") \
    X(QUEUE, "queue") \
    X(CREATED, "ctime") \
    X(QUEUED, "qtime") \
    X(ELIGIBLE, "etime") \
    X(START, "start") \
    X(END, "end") \
    X(HOSTS, "exec_host") \
    X(VNODES, "exec_vnode") \
    X(HELD_GPUS, "exec_gpus") \
    X(EXIT_STATUS, "Exit_status") \
    X(USED_TIME, "resources_used.walltime") \
    X(USED_CPUS, "resources_used.ncpus") \
    X(USED_CPU_TIME, "resources_used.cput") \
    X(USED_MEMORY, "resources_used.mem") \
    X(USED_KWH, "resources_used.energy") \
    X(USED_JOULES, "resources_used.energy_used") \
    X(LIMIT, "Resource_List.walltime") \
    X(CPUS, "Resource_List.ncpus") \
    X(PROCESSES, "Resource_List.procs") \
    X(SIZE, "Resource_List.size") \
    X(WIDTH, "Resource_List.mppwidth") \
    X(DEPTH, "Resource_List.mppdepth") \
    X(CRAY_NODES, "Resource_List.mppnodect") \
    X(GPUS, "Resource_List.ngpus") \
    X(SITE_GPU, "Resource_List.gpu") \
    X(SITE_GPUS, "Resource_List.gpus") \
    X(GPU_TYPE, "Resource_List.gpu_type") \
    X(NODE_COUNT, "Resource_List.nodect") \
    X(NODES, "Resource_List.nodes") \
    X(SELECT, "Resource_List.select") \
    X(FEATURE, "Resource_List.feature") \
    X(MEMORY, "Resource_List.mem") \
    X(PROCESS_MEMORY, "Resource_List.pmem") \
    X(PLACE, "Resource_List.place") \
    X(ACCESS, "Resource_List.naccesspolicy") \
    X(QOS, "Resource_List.qos") \
    X(SOFTWARE, "Resource_List.software")

#define AS_KEY(key, name) KEY_##key,
#define AS_NAME(key, name) name,
enum key { KEYS(AS_KEY) KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {KEYS(AS_NAME)};
// clang-format on

struct entry {
    char kind;
    const char *id;
    const char *values[KEY_COUNT];
    struct losses losses;
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    if (!head_has_line(head, "^\\d\\d/\\d\\d/\\d{4} [\\d:.]+;[A-Za-z];[^;]*;[^;]*(=|$)"))
        return NULL;
    struct hosts hosts = hosts_new();
    return g_memdup2(&hosts, sizeof hosts);
}

static void free_state(void *hosts)
{
    hosts_release(hosts);
    g_free(hosts);
}

static bool begins_pair(const char *text)
{
    return memchr(text, '=', (size_t)(strchrnul(text, ' ') - text)) != NULL;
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
    while (*end && end[1] && !begins_pair(end + 1))
        end = strchrnul(end + 1, ' ');
    return end;
}

/* Keys are long, and differ at their ends. */
static guint hash_key(const void *key)
{
    size_t length = strlen(key);
    guint hash = (guint)length;
    for (const char *c = (const char *)key + length - MIN(length, 3); *c; c++)
        hash = hash * 33 + (guchar)*c;
    return hash;
}

static void *index_keys(void *unused G_GNUC_UNUSED)
{
    GHashTable *numbers = g_hash_table_new(hash_key, g_str_equal);
    for (guint i = 0; i < KEY_COUNT; i++)
        g_hash_table_insert(numbers, (char *)key_names[i], GUINT_TO_POINTER(i + 1));
    return numbers;
}

static void cut_pairs(struct entry *entry, char *text)
{
    static GOnce once = G_ONCE_INIT;
    for (char *value; (value = strchr(text, '='));) {
        const char *key = text;
        while (*key == ' ')
            key++;
        *value++ = '\0';
        char *end = end_of_value(&value);
        text = end + (*end != '\0');
        *end = '\0';
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(g_once(&once, index_keys, NULL), key));
        if (number && *value)
            entry->values[number - 1] = value;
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

static void lose(struct entry *entry, enum key key, uint32_t fields, GError *cause)
{
    losses_add(&entry->losses, key_names[key], fields, cause);
}

static int64_t instant_at(struct entry *entry, enum key key, uint32_t field)
{
    int64_t number = 0;
    GError *cause = NULL;
    if (entry->values[key] &&
        (!value_is_digits(entry->values[key], &number) || number > DURATION_MAX_S) &&
        !text_to_integer(entry->values[key], 0, DURATION_MAX_S, &number, &cause))
        lose(entry, key, field, cause);
    return number && !cause ? number : TIME_NONE;
}

static void read_duration(struct entry *entry, enum key key, uint32_t field, int64_t *time_s)
{
    int64_t duration_s = 0;
    GError *cause = NULL;
    if (!entry->values[key])
        return;
    if (value_duration(entry->values[key], 1, &duration_s, &cause) &&
        (duration_s != TIME_NEVER || failure(&cause, "it must have an end")))
        *time_s = duration_s;
    else
        lose(entry, key, field, cause);
}

static void read_count(struct entry *entry, enum key key, uint32_t field, int32_t *count)
{
    GError *cause = NULL;
    if (entry->values[key] && !value_count(entry->values[key], count, &cause))
        lose(entry, key, field, cause);
}

/* A size with no unit is in bytes, and `w` stands for words. NOT_MEASURED if there is none. */
static double size_at_mib(struct entry *entry, enum key key)
{
    char text[32];
    if (!entry->values[key])
        return NOT_MEASURED;
    size_t length = MIN(g_strlcpy(text, entry->values[key], sizeof text), sizeof text - 1);
    bool is_in_words = g_ascii_tolower(text[length - 1]) == 'w';
    text[length - is_in_words] = '\0';
    double size = 0;
    GError *cause = NULL;
    if (value_scaled(text, 1024, &size, &cause))
        return MIN(size * (is_in_words ? BYTES_PER_WORD : 1) / BYTES_PER_MIB, (double)SIZE_MAX_MIB);
    lose(entry, key, FIELD_MEMORY, cause);
    return NOT_MEASURED;
}

static int64_t number_at(const char *text)
{
    int64_t number = 0;
    for (; g_ascii_isdigit(*text); text++)
        number = MIN(number * 10 + (*text - '0'), INT32_MAX);
    return number;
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

/* `(n1:ncpus=4:ngpus=1)+(n2:ncpus=4:ngpus=1)` */
static int32_t gpus_of_vnodes(const char *text)
{
    int32_t gpus = 0;
    for (; text && (text = strstr(text, ":ngpus=")); text++)
        gpus = sum(gpus, number_at(text + strlen(":ngpus=")));
    return gpus;
}

static void read_amounts(struct entry *entry, struct draft *draft)
{
    const char *const *values = entry->values;
    draft->requested_tres =
        amounts_of_chunks(values[KEY_SELECT] ? values[KEY_SELECT] : values[KEY_NODES]);
    draft->allocated_tres.cpus = cpus_of_hosts(values[KEY_HOSTS]);
    /* TORQUE lists GPUs as it lists CPUs. */
    draft->allocated.gpus =
        sum(cpus_of_hosts(values[KEY_HELD_GPUS]), gpus_of_vnodes(values[KEY_VNODES]));
    read_count(entry, KEY_PROCESSES, FIELD_CPUS, &draft->requested.cpus);
    /* Beside a list of nodes, TORQUE's `ncpus` is only a queue's default. */
    if (values[KEY_CPUS] && (values[KEY_SELECT] || !values[KEY_NODES])) {
        read_count(entry, KEY_CPUS, FIELD_CPUS, &draft->requested.cpus);
        draft->allocated.cpus = draft->requested.cpus;
    }
    read_count(entry, KEY_USED_CPUS, FIELD_CPUS, &draft->allocated.cpus);
    const enum key gpu_keys[] = {KEY_GPUS, KEY_SITE_GPUS, KEY_SITE_GPU};
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_keys) && !draft->requested.gpus; i++)
        read_count(entry, gpu_keys[i], FIELD_GPUS, &draft->requested.gpus);
    int32_t cpus = draft->requested.cpus ? draft->requested.cpus : draft->requested_tres.cpus;
    double memory_mib = size_at_mib(entry, KEY_MEMORY);
    if (memory_mib <= 0)
        memory_mib = size_at_mib(entry, KEY_PROCESS_MEMORY) * MAX(cpus, 1);
    draft->requested.memory_mib = (int64_t)CLAMP(ceil(memory_mib), 0, (double)SIZE_MAX_MIB);
}

/* Several chunks may share a host, unless they are to be scattered. */
static void read_placement(struct entry *entry, struct hosts *hosts, struct draft *draft)
{
    for (const char *host = entry->values[KEY_HOSTS]; host && *host; host += *host == '+') {
        hosts_add(hosts, host, strcspn(host, "/+"));
        host = strchrnul(host, '+');
    }
    hosts_give(hosts, draft);
    const char *place = entry->values[KEY_PLACE] ? entry->values[KEY_PLACE] : "";
    int32_t chunks = draft->requested_tres.nodes;
    read_count(entry, KEY_NODE_COUNT, FIELD_NODES, &chunks);
    draft->requested_tres.nodes = 0;
    if (draft->allocated.nodes)
        draft->requested.nodes = draft->allocated.nodes;
    else if (chunks == 1 || strstr(place, "scatter"))
        draft->requested.nodes = chunks;
    else if (strstr(place, "pack"))
        draft->requested.nodes = 1;
    draft->record.nodes_are_least = draft->requested.nodes > 1 && !strstr(place, "scatter");
    draft->record.request.exclusive =
        strstr(place, "excl") || g_strcmp0(entry->values[KEY_ACCESS], "singlejob") == 0;
}

/* On a Cray the host is a service node, and only the request tells of the compute nodes. */
static void read_cray_size(struct entry *entry, struct draft *draft)
{
    int32_t width = 0;
    int32_t depth = 1;
    read_count(entry, entry->values[KEY_SIZE] ? KEY_SIZE : KEY_WIDTH, FIELD_CPUS, &width);
    read_count(entry, KEY_DEPTH, FIELD_CPUS, &depth);
    int32_t cpus = as_count((int64_t)width * depth);
    if (cpus <= draft->allocated_tres.cpus || entry->values[KEY_SELECT])
        return;
    draft->allocated.cpus = draft->requested.cpus = cpus;
    draft->allocated.nodes = draft->requested.nodes = 0;
    read_count(entry, KEY_CRAY_NODES, FIELD_NODES, &draft->requested.nodes);
    draft->record.node_list = NULL;
    draft->record.nodes_are_least = false;
}

/* Properties, as in `2:ppn=8:big`, and `gpu_type=`. Chunks of several kinds have none in common. */
static void read_hardware(const struct entry *entry, struct job_request *request)
{
    const char *const *values = entry->values;
    const char *chunk = values[KEY_SELECT] ? values[KEY_SELECT] : values[KEY_NODES];
    g_autofree char *copy =
        chunk && !strchr(chunk, '+') ? g_strndup(chunk, JOB_TEXT_MAX / 2) : NULL;
    g_autoptr(GString) features = g_string_new(values[KEY_FEATURE]);
    request->gpu_type = values[KEY_GPU_TYPE];
    for (char *rest = copy, *part; (part = strsep(&rest, ":"));) {
        if (g_str_has_prefix(part, "gpu_type=") || g_str_has_prefix(part, "gpu_model="))
            request->gpu_type = g_intern_string(strchr(part, '=') + 1);
        else if (part != copy && *part && !strpbrk(part, "=#") && !text_list_has(GPU_MODES, part))
            g_string_append_printf(features, "%s%s", features->len ? "&" : "", part);
    }
    if (request->gpu_type && (!*request->gpu_type || text_list_has("none,any", request->gpu_type)))
        request->gpu_type = NULL;
    if (features->len > 0 && features->len <= JOB_TEXT_MAX)
        request->features = g_intern_string(g_strdelimit(features->str, ":", '&'));
}

/* A node whose clock is wrong reports years. */
static void check_used_time(struct entry *entry, struct job_record *record)
{
    if (record->start_s == TIME_NONE || record->end_s < record->start_s ||
        record->runtime_s <= 2 * (record->end_s - record->start_s) + 30 * DAY_S)
        return;
    GError *cause = NULL;
    (void)failure(&cause, "`%s` is far longer than from `start` to `end`",
                  entry->values[KEY_USED_TIME]);
    lose(entry, KEY_USED_TIME, FIELD_RUNTIME, cause);
    record->runtime_s = TIME_NONE;
}

static void read_use(struct entry *entry, struct draft *draft)
{
    const double joules_per_kwh = 3.6e6;
    struct job_record *record = &draft->record;
    const char *const *values = entry->values;
    GError *cause = NULL;
    if (values[KEY_USED_CPU_TIME] &&
        !value_cpu_time(values[KEY_USED_CPU_TIME], &record->cpu_time_s, &cause))
        lose(entry, KEY_USED_CPU_TIME, 0, cause);
    /* It is 0 until the node has polled the job. */
    double peak_mib = size_at_mib(entry, KEY_USED_MEMORY);
    record->peak_memory_mib = peak_mib > 0 ? peak_mib : NOT_MEASURED;
    if (values[KEY_USED_JOULES])
        draft->use.energy_j = value_energy_j(values[KEY_USED_JOULES]);
    double energy = 0;
    if (values[KEY_USED_KWH] && text_to_number(values[KEY_USED_KWH], &energy, NULL))
        draft->use.energy_j = MIN(energy * joules_per_kwh, (double)MEASURE_MAX);
    if (values[KEY_EXIT_STATUS] &&
        value_exit_code(values[KEY_EXIT_STATUS], &record->exit_code, NULL) &&
        record->exit_code > KILLED_BY_SIGNAL)
        record->exit_code += EXIT_BY_SIGNAL - KILLED_BY_SIGNAL;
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
    /* Each has a status for the limit on time, on CPU time, and on memory. */
    if (status == (is_pro ? -29 : -11) || status == (is_pro ? -28 : -12) ||
        (record->request.time_limit_s && record->runtime_s >= record->request.time_limit_s))
        return JOB_TIMEOUT;
    if (status == (is_pro ? -27 : -10) || (is_pro && status == -26))
        return JOB_OUT_OF_MEMORY;
    return status == KILLED_BY_SIGNAL + SIGTERM || status == KILLED_BY_SIGNAL + SIGKILL
               ? JOB_CANCELLED
               : JOB_FAILED;
}

static void read_entry(struct entry *entry, struct hosts *hosts, struct draft *draft)
{
    const char *const *values = entry->values;
    struct job_record *record = &draft->record;
    record->id = entry->id;
    record->request.name = values[KEY_NAME];
    record->request.user = values[KEY_USER];
    record->request.groups = values[KEY_GROUP];
    record->request.partition = values[KEY_QUEUE];
    record->request.qos = values[KEY_QOS];
    record->tag = values[KEY_SOFTWARE];
    record->request.account = values[KEY_ACCOUNT];
    if (!record->request.account && g_strcmp0(values[KEY_PROJECT], "_pbs_project_default") != 0)
        record->request.account = values[KEY_PROJECT];
    record->submit_s =
        instant_at(entry, values[KEY_CREATED] ? KEY_CREATED : KEY_QUEUED, FIELD_SUBMIT);
    record->eligible_s = instant_at(entry, KEY_ELIGIBLE, FIELD_ELIGIBLE);
    record->start_s = instant_at(entry, KEY_START, FIELD_START);
    record->end_s = instant_at(entry, KEY_END, FIELD_END);
    read_duration(entry, KEY_USED_TIME, FIELD_RUNTIME, &record->runtime_s);
    read_duration(entry, KEY_LIMIT, FIELD_TIME_LIMIT, &record->request.time_limit_s);
    check_used_time(entry, record);
    read_amounts(entry, draft);
    read_placement(entry, hosts, draft);
    read_cray_size(entry, draft);
    read_hardware(entry, &record->request);
    read_use(entry, draft);
    record->state = state_of(entry, record);
    draft->has_state = true;
}

static enum row read_row(void *hosts, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct line line;
    enum row row = job_file_next_entry(file, &line, error);
    if (row != ROW_RECORD)
        return row;
    struct entry entry = {0};
    if (!cut_entry(&entry, line.text, error))
        return ROW_MALFORMED;
    /* `12[]` sums up an array whose tasks have records of their own. */
    if (!strchr("ERS", entry.kind) || strstr(entry.id, "[]") ||
        (entry.kind == 'R' && !entry.values[KEY_START]))
        return ROW_NOTHING;
    if (entry.kind == 'E' && !entry.values[KEY_END]) {
        (void)failure(error, "an E record has no `end`; is it cut short?");
        return ROW_MALFORMED;
    }
    struct draft draft;
    draft_begin(&draft);
    read_entry(&entry, hosts, &draft);
    row = losses_finish_row(&entry.losses, &draft, NULL, file, error);
    losses_clear(&entry.losses);
    *record = draft.record;
    return row;
}

const struct job_format pbs_format = {recognise, read_row, free_state};

/* The Standard Workload Format: a header of `; Key: value` comments, then 18 numbers a job. */
#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/format.h"

#include <string.h>

enum swf_field {
    SWF_ID,
    SWF_SUBMIT,
    SWF_WAIT,
    SWF_RUNTIME,
    SWF_ALLOCATED_CPUS,
    SWF_CPU_TIME,
    SWF_USED_MEMORY,
    SWF_REQUESTED_CPUS,
    SWF_REQUESTED_TIME,
    SWF_REQUESTED_MEMORY,
    SWF_STATUS,
    SWF_USER, /* from here on some logs have names */
    SWF_GROUP,
    SWF_APPLICATION,
    SWF_QUEUE,
    SWF_PARTITION,
    SWF_FIELD_COUNT = 18,
    SWF_FIELDS_MAX = 30, /* some logs add a few; far more is two lines run together */
};

#define STATUS_FAILED 0
/* A part of a job that was checkpointed or swapped out: one of several, or the last. */
#define STATUS_PART 2
#define STATUS_LAST_PART_FAILED 4
#define STATUS_CANCELLED 5

struct swf {
    int32_t max_procs;
    int32_t max_nodes;
    int64_t last_whole_id;
    bool has_origin;
    bool past_header;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

/* Cuts the line into its fields, keeps the first SWF_FIELD_COUNT, and counts them all. */
static int split_fields(char *text, const char **fields)
{
    int count = 0;
    for (;;) {
        while (is_blank(*text))
            text++;
        if (!*text || *text == ';')
            return count;
        if (count < SWF_FIELD_COUNT)
            fields[count] = text;
        count++;
        while ((unsigned char)*text > ' ' || (*text && !is_blank(*text)))
            text++;
        if (*text)
            *text++ = '\0';
    }
}

/* Fractions are truncated. Nearly every field is a short decimal, which is read by hand. */
static bool read_whole(const char *text, int64_t *number)
{
    const int safe_digits = 15;
    const char *digits = text + (*text == '-');
    int64_t sum = 0;
    int length = 0;
    for (; length < safe_digits && digits[length] >= '0' && digits[length] <= '9'; length++)
        sum = sum * 10 + (digits[length] - '0');
    const char *rest = digits + length;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (length && !*rest) {
        *number = *text == '-' ? -sum : sum;
        return true;
    }
    double value = 0;
    if (!text_to_number(text, &value, NULL))
        return false;
    *number = (int64_t)CLAMP(value, -1e18, 1e18);
    return true;
}

static bool read_numbers(const char *const *fields, int count, int64_t *numbers, GError **error)
{
    static const char *const names[SWF_USER] = {
        "job number",     "submit time",      "wait time",   "run time",
        "processors",     "CPU time",         "used memory", "requested processors",
        "requested time", "requested memory", "status"};
    if (count < SWF_FIELD_COUNT || count > SWF_FIELDS_MAX)
        return failure(error, "it has %d field%s, and an SWF line has %d", count,
                       count == 1 ? "" : "s", SWF_FIELD_COUNT);
    for (int i = 0; i < SWF_USER; i++) {
        if (!read_whole(fields[i], &numbers[i]))
            return failure(error, "field %d (%s): `%.40s` is not a number", i + 1, names[i],
                           fields[i]);
        bool is_time = (i >= SWF_SUBMIT && i <= SWF_RUNTIME) || i == SWF_REQUESTED_TIME;
        if (is_time && numbers[i] > DURATION_MAX_S)
            return failure(error, "field %d (%s): `%.40s` is over 1,000 years", i + 1, names[i],
                           fields[i]);
    }
    return true;
}

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    const int lines_tried = 20;
    for (int i = 0; head[i] && i < lines_tried; i++) {
        g_autofree char *copy = g_strdup(head[i]);
        const char *fields[SWF_FIELD_COUNT];
        int64_t numbers[SWF_USER];
        if (read_numbers(fields, split_fields(copy, fields), numbers, NULL) ||
            g_regex_match_simple("^\\s*;\\s*[A-Za-z][^;]*$", head[i], G_REGEX_RAW, 0))
            return g_new0(struct swf, 1);
    }
    return NULL;
}

/* The first of each key counts. */
static void read_header_line(struct swf *swf, struct job_file *file, char *text)
{
    char *colon = strchr(text, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *key = g_strstrip(text);
    char *value = g_strchug(colon + 1);
    value[strcspn(value, " \t")] = '\0';

    int64_t number = 0;
    if (strcmp(key, "TimeZoneString") == 0 && *value && !file->zone)
        file->zone = g_time_zone_new_identifier(value);
    if (!text_to_integer(value, 0, DURATION_MAX_S, &number, NULL))
        return;
    if (strcmp(key, "UnixStartTime") == 0 && !swf->has_origin && !swf->past_header) {
        swf->has_origin = true;
        file->origin_s = number;
    }
    if (strcmp(key, "MaxProcs") == 0 && !swf->max_procs)
        swf->max_procs = (int32_t)MIN(number, NODE_CPUS_MAX);
    if (strcmp(key, "MaxNodes") == 0 && !swf->max_nodes)
        swf->max_nodes = (int32_t)MIN(number, NODE_CPUS_MAX);
    file->pool_cpus = swf->max_procs ? swf->max_procs : swf->max_nodes;
}

static int32_t cpu_count(int64_t number)
{
    return (int32_t)CLAMP(number, 0, INT32_MAX);
}

static const char *name_or_null(const char *field)
{
    return field[0] == '-' && field[1] == '1' ? NULL : field;
}

/* SWF gives KiB for each processor. */
static int64_t memory_mib(int64_t each_kib, int32_t cpus)
{
    return (CLAMP(each_kib, 0, INT32_MAX) * MAX(cpus, 0) + 1023) / 1024;
}

static void fill_record(struct job_record *record, const char *const *fields,
                        const int64_t *numbers, int64_t origin_s)
{
    *record = job_record_blank();
    record->from_swf = true;
    record->id = fields[SWF_ID];
    record->request.user = record->request.account =
        strcmp(fields[SWF_USER], "-1") == 0 ? UNKNOWN_USER : fields[SWF_USER];
    record->request.groups = name_or_null(fields[SWF_GROUP]);
    record->tag = name_or_null(fields[SWF_APPLICATION]);
    record->request.qos = name_or_null(fields[SWF_QUEUE]);
    record->request.partition = name_or_null(fields[SWF_PARTITION]);
    record->allocated_cpus = cpu_count(numbers[SWF_ALLOCATED_CPUS]);
    record->request.cpus = numbers[SWF_REQUESTED_CPUS] > 0 ? cpu_count(numbers[SWF_REQUESTED_CPUS])
                                                           : record->allocated_cpus;
    if (record->request.cpus == 0)
        record->request.cpus = CPUS_UNKNOWN;
    record->request.memory_mib =
        MIN(memory_mib(numbers[SWF_REQUESTED_MEMORY], record->request.cpus), SIZE_MAX_MIB);
    record->request.time_limit_s = MAX(numbers[SWF_REQUESTED_TIME], 0);
    if (numbers[SWF_STATUS] == STATUS_PART)
        record->state = JOB_PREEMPTED;
    if (numbers[SWF_STATUS] == STATUS_FAILED || numbers[SWF_STATUS] == STATUS_LAST_PART_FAILED)
        record->state = JOB_FAILED;
    if (numbers[SWF_STATUS] == STATUS_CANCELLED)
        record->state = JOB_CANCELLED;
    bool ran =
        numbers[SWF_RUNTIME] > 0 || (numbers[SWF_RUNTIME] == 0 && record->state != JOB_CANCELLED);
    if (ran)
        record->runtime_s = numbers[SWF_RUNTIME];
    /* Both are means over the processors. */
    double cpus = record->allocated_cpus ? record->allocated_cpus : MAX(record->request.cpus, 0);
    if (ran && numbers[SWF_CPU_TIME] >= 0)
        record->cpu_time_s = MIN((double)numbers[SWF_CPU_TIME] * cpus, (double)MEASURE_MAX);
    if (ran && numbers[SWF_USED_MEMORY] >= 0)
        record->peak_memory_mib =
            MIN((double)numbers[SWF_USED_MEMORY] * cpus / KIB_PER_MIB, (double)MEASURE_MAX);
    if (numbers[SWF_SUBMIT] < 0)
        return;
    record->submit_s = origin_s + numbers[SWF_SUBMIT];
    if (numbers[SWF_WAIT] >= 0 && ran) {
        record->start_s = record->submit_s + numbers[SWF_WAIT];
        record->end_s = record->start_s + record->runtime_s;
    }
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct swf *swf = state;
    struct line line;
    enum row row = ROW_END;
    while ((row = job_file_next_line(file, &line, error)) == ROW_RECORD) {
        file->row_line = line.number;
        bool has_zero_byte = strlen(line.text) < line.length;
        const char *fields[SWF_FIELD_COUNT];
        int64_t numbers[SWF_USER];
        int count = split_fields(line.text, fields);
        if (count == 0 && !has_zero_byte) {
            char *comment = strchr(line.text, ';');
            if (comment)
                read_header_line(swf, file, comment + 1);
            continue;
        }
        swf->past_header = true;
        if (!read_numbers(fields, count, numbers, error))
            return ROW_MALFORMED;
        /* A job's parts follow a line that sums them up, if there is one. */
        bool is_part =
            numbers[SWF_STATUS] >= STATUS_PART && numbers[SWF_STATUS] <= STATUS_LAST_PART_FAILED;
        if (is_part && numbers[SWF_ID] == swf->last_whole_id)
            return ROW_STEP;
        swf->last_whole_id = is_part ? 0 : numbers[SWF_ID];
        fill_record(record, fields, numbers, file->origin_s);
        break;
    }
    return row;
}

const struct job_format swf_format = {recognise, read_row, g_free};

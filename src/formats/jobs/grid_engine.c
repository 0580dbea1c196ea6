/* Grid Engine's accounting file, as accounting(5) has it: a line of fields parted by colons for
 * each run, and for each task of a parallel one. */
#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/losses.h"
#include "formats/jobs/values.h"

#include <math.h>
#include <string.h>

enum field {
    AT_QUEUE,
    AT_HOST,
    AT_GROUP,
    AT_USER,
    AT_NAME,
    AT_ID,
    AT_ACCOUNT,
    AT_SUBMIT = 8,
    AT_START,
    AT_END,
    AT_FAILURE,
    AT_EXIT_STATUS,
    AT_MAX_RSS = 16,
    AT_PROJECT = 31,
    AT_SLOTS = 34,
    AT_TASK,
    AT_CPU_TIME,
    AT_CATEGORY = 39,
    AT_IO_WAIT,
    AT_PARALLEL_TASK,
    FIELD_COUNT, /* those that follow are of no use */
};

/* Values of `failed`. */
#define FAILURE_MIGRATED 24
#define FAILURE_RESCHEDULED 25
#define FAILURE_AT_LIMIT 37
#define FAILURE_BY_SIGNAL 100

/* Univa's versions count milliseconds, and so come to more than this. */
#define SECONDS_MAX INT64_C(100000000000)

struct grid_engine {
    GHashTable *task_cpu_s; /* by id: of the parallel tasks whose job's own line is yet to come */
    char id[48];
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    if (!head_has_line(head, "^[^:,|;]+:([^:]*:){4}\\d+:[^:]*:-?\\d+(:\\d+){3}(:[^:]*){25}"))
        return NULL;
    struct grid_engine *state = g_new0(struct grid_engine, 1);
    state->task_cpu_s = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return state;
}

static void free_state(void *state)
{
    g_hash_table_unref(((struct grid_engine *)state)->task_cpu_s);
    g_free(state);
}

/* The category may hold colons, as in `h_rt=1:00:00`. It ends before `iow`, which has a point. */
static char *end_of_category(char *text)
{
    for (char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        if (g_ascii_isdigit(colon[1]) && colon[1 + strspn(colon + 1, "0123456789")] == '.')
            return colon;
    return strchrnul(text, ':');
}

/* Fields past the end are empty. Returns how many there were. */
static int cut_fields(char *text, char **fields)
{
    int count = 1;
    for (int i = 0; i < FIELD_COUNT; i++) {
        fields[i] = text;
        text = i == AT_CATEGORY ? end_of_category(text) : strchrnul(text, ':');
        count += *text == ':';
        if (*text)
            *text++ = '\0';
    }
    return count;
}

static const char *name_in(const char *field)
{
    return *field && !text_list_has("NONE,UNKNOWN", field) ? field : NULL;
}

static int64_t instant_in(const char *field, const char *name, uint32_t gives,
                          struct losses *losses)
{
    int64_t number = 0;
    GError *cause = NULL;
    if (!text_to_integer(field, 0, 1000 * DURATION_MAX_S, &number, &cause)) {
        losses_add(losses, name, gives, cause);
        return TIME_NONE;
    }
    return number ? MIN(number > SECONDS_MAX ? number / 1000 : number, DURATION_MAX_S) : TIME_NONE;
}

/* Memory is asked for each slot, and GPUs as a rule for the job. */
static void read_resource(const char *name, const char *value, struct draft *draft)
{
    struct job_request *request = &draft->record.request;
    double number = 0;
    if (strcmp(name, "h_rt") == 0 && value_cpu_time(value, &number, NULL))
        request->time_limit_s = (int64_t)MIN(number, (double)DURATION_MAX_S);
    else if (text_list_has("exclusive,excl", name))
        request->exclusive = value_is_one_of("true,1", value);
    else if (text_list_has("gpu,gpus,ngpus,gpu_card", name) &&
             value_scaled(value, 1, &number, NULL))
        draft->requested.gpus = (int32_t)MIN(number, INT32_MAX);
    else if (text_list_has("h_vmem,m_mem_free,mem_free,h_rss,h_data", name) &&
             value_scaled(value, 1024, &number, NULL))
        draft->memory_wish = (struct memory_wish){
            (int64_t)MIN(ceil(number / BYTES_PER_MIB), (double)SIZE_MAX_MIB), 'c'};
}

/* `-U staff -l h_rt=3600,h_vmem=2G -pe smp 4` */
static void read_category(char *text, struct draft *draft)
{
    draft->record.interactive = strstr(text, "-I y") != NULL;
    char *list = strstr(text, "-l ");
    if (!list)
        return;
    list += strlen("-l ");
    *strchrnul(list, ' ') = '\0';
    for (char *value; (value = strsep(&list, ","));) {
        const char *name = strsep(&value, "=");
        read_resource(name, value ? value : "true", draft);
    }
}

static enum job_state state_of(char *const *fields, const struct job_record *record)
{
    int64_t failure_code = g_ascii_strtoll(fields[AT_FAILURE], NULL, 10);
    int64_t limit_s = record->request.time_limit_s;
    /* A job that could not be started is tried again. */
    if (record->start_s == TIME_NONE || failure_code == FAILURE_MIGRATED ||
        failure_code == FAILURE_RESCHEDULED)
        return JOB_REQUEUED;
    if (failure_code == 0 && record->exit_code == 0)
        return JOB_COMPLETED;
    if (limit_s && record->end_s - record->start_s >= limit_s)
        return JOB_TIMEOUT;
    if (failure_code == FAILURE_AT_LIMIT)
        return limit_s ? JOB_OUT_OF_MEMORY : JOB_TIMEOUT;
    return failure_code == FAILURE_BY_SIGNAL && record->exit_code == EXIT_BY_SIGNAL + SIGKILL
               ? JOB_CANCELLED
               : JOB_FAILED;
}

static void read_job(char *const *fields, struct draft *draft, struct losses *losses)
{
    struct job_record *record = &draft->record;
    record->request.name = name_in(fields[AT_NAME]);
    record->request.user = name_in(fields[AT_USER]);
    record->request.groups = name_in(fields[AT_GROUP]);
    record->request.partition = name_in(fields[AT_QUEUE]);
    record->request.account = name_in(fields[AT_PROJECT]);
    if (!record->request.account && strcmp(fields[AT_ACCOUNT], "sge") != 0)
        record->request.account = name_in(fields[AT_ACCOUNT]);
    record->submit_s = instant_in(fields[AT_SUBMIT], "submission_time", FIELD_SUBMIT, losses);
    record->start_s = instant_in(fields[AT_START], "start_time", FIELD_START, losses);
    record->end_s = instant_in(fields[AT_END], "end_time", FIELD_END, losses);
    GError *cause = NULL;
    if (!value_count(fields[AT_SLOTS], &draft->plain.cpus, &cause))
        losses_add(losses, "slots", FIELD_CPUS, cause);
    read_category(fields[AT_CATEGORY], draft);
    double peak_kib = 0;
    if (record->start_s != TIME_NONE) {
        (void)value_exit_code(fields[AT_EXIT_STATUS], &record->exit_code, NULL);
        (void)value_cpu_time(fields[AT_CPU_TIME], &record->cpu_time_s, NULL);
        if (value_scaled(fields[AT_MAX_RSS], 1, &peak_kib, NULL) && peak_kib > 0)
            record->peak_memory_mib = peak_kib / KIB_PER_MIB;
        /* Only the first host is named. */
        record->node_list = draft->plain.cpus == 1 ? name_in(fields[AT_HOST]) : NULL;
    }
    record->state = state_of(fields, record);
    draft->has_state = true;
}

static void note_parallel_task(struct grid_engine *state, char *const *fields)
{
    double *sum_s = g_hash_table_lookup(state->task_cpu_s, state->id);
    if (!sum_s)
        g_hash_table_insert(state->task_cpu_s, g_strdup(state->id), sum_s = g_new0(double, 1));
    double time_s = 0;
    if (value_cpu_time(fields[AT_CPU_TIME], &time_s, NULL))
        *sum_s += time_s;
}

static enum row read_row(void *context, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct grid_engine *state = context;
    struct line line;
    enum row row = job_file_next_entry(file, &line, error);
    if (row != ROW_RECORD || !line.text[1])
        return row == ROW_RECORD ? ROW_NOTHING : row;
    char *fields[FIELD_COUNT];
    int count = cut_fields(line.text, fields);
    int64_t number = 0;
    if (count <= AT_CPU_TIME || !value_is_digits(fields[AT_ID], &number)) {
        (void)failure(error,
                      "it lacks the job number or the 45 fields of a line; is it cut short?");
        return ROW_MALFORMED;
    }
    bool is_task = value_is_digits(fields[AT_TASK], &number) && number > 0;
    g_snprintf(state->id, sizeof state->id, "%s%s%s", fields[AT_ID], is_task ? "_" : "",
               is_task ? fields[AT_TASK] : "");
    if (name_in(fields[AT_PARALLEL_TASK])) {
        note_parallel_task(state, fields);
        return ROW_STEP;
    }
    struct draft draft;
    draft_begin(&draft);
    draft.record.id = state->id;
    g_auto(Losses) losses = {0};
    read_job(fields, &draft, &losses);
    const double *task_cpu_s = g_hash_table_lookup(state->task_cpu_s, state->id);
    if (task_cpu_s) {
        draft.record.cpu_time_s =
            MIN(MAX(draft.record.cpu_time_s, 0) + *task_cpu_s, (double)MEASURE_MAX);
        g_hash_table_remove(state->task_cpu_s, state->id);
    }
    row = losses_finish_row(&losses, &draft, NULL, file, error);
    *record = draft.record;
    return row;
}

const struct job_format grid_engine_format = {recognise, read_row, free_state};

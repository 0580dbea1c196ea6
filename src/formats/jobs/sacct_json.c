/* `sacct --json`. A dump can be gigabytes, so the jobs are cut out of the text and parsed one by
 * one, without the bulk of their steps. */
#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/constraint.h"
#include "formats/jobs/losses.h"
#include "formats/jobs/values.h"
#include "formats/json.h"

#include <inttypes.h>
#include <string.h>

#define JOB_MAX_MIB 64
#define JOB_VALUES_MAX 500000
/* From here up, Slurm's 32-bit numbers stand for "none" and "infinite". */
#define SLURM_NO_VALUE INT64_C(0xfffffffe)

struct scanner {
    struct line block; /* what is left of the text in hand */
    int64_t line;
    int depth;
    int list_depth; /* inside the list of jobs; else 0 */
    int bulk_depth; /* inside a part of a step that is left out; else 0 */
    bool is_in_steps;
    bool saw_list;
    bool in_string;
    bool escaped;
    char last_string[12];
    size_t last_length;
    GString *text; /* of the job so far */
    json_t *job;
    char id[64];
    char raw_id[24];
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    g_autofree char *text = g_strjoinv("\n", head);
    if (!g_regex_match_simple("^\\s*(\\[\\s*)?\\{\\s*\"", text, G_REGEX_RAW, 0))
        return NULL;
    struct scanner *scanner = g_new0(struct scanner, 1);
    scanner->text = g_string_new(NULL);
    scanner->line = 1;
    return scanner;
}

static void free_state(void *state)
{
    struct scanner *scanner = state;
    g_string_free(scanner->text, true);
    json_decref(scanner->job);
    g_free(scanner);
}

static bool follows_key(const struct scanner *scanner, const char *key)
{
    return scanner->last_length == strlen(key) &&
           memcmp(scanner->last_string, key, scanner->last_length) == 0;
}

/* Of a step only `time` and `tres.requested.total` are wanted. */
static bool opens_bulk(const struct scanner *scanner)
{
    switch (scanner->list_depth ? scanner->depth - scanner->list_depth : 0) {
    case 4:
        return !follows_key(scanner, "time") && !follows_key(scanner, "tres") &&
               scanner->is_in_steps;
    case 5:
        return follows_key(scanner, "consumed") || follows_key(scanner, "allocated");
    case 6:
        return !follows_key(scanner, "total");
    default:
        return false;
    }
}

static void scan_string(struct scanner *scanner, char c)
{
    scanner->in_string = scanner->escaped || c != '"';
    scanner->escaped = !scanner->escaped && c == '\\';
    if (scanner->in_string && scanner->last_length < sizeof scanner->last_string)
        scanner->last_string[scanner->last_length++] = c;
}

static void scan_structure(struct scanner *scanner, char c)
{
    if (c == '"') {
        scanner->in_string = true;
        scanner->last_length = 0;
    } else if (c == '{' || c == '[') {
        scanner->depth++;
        if (c == '[' && !scanner->list_depth &&
            (scanner->depth == 1 || (scanner->depth == 2 && follows_key(scanner, "jobs")))) {
            scanner->list_depth = scanner->depth;
            scanner->saw_list = true;
        }
        if (scanner->depth == scanner->list_depth + 2)
            scanner->is_in_steps = follows_key(scanner, "steps");
        if (!scanner->bulk_depth && opens_bulk(scanner))
            scanner->bulk_depth = scanner->depth;
    } else if (c == '}' || c == ']') {
        scanner->bulk_depth = scanner->bulk_depth == scanner->depth ? 0 : scanner->bulk_depth;
        scanner->list_depth = scanner->list_depth == scanner->depth ? 0 : scanner->list_depth;
        scanner->depth = MAX(scanner->depth - 1, 0);
    }
}

static bool in_job(const struct scanner *scanner)
{
    return scanner->list_depth && scanner->depth > scanner->list_depth;
}

/* True if this character ends a job. */
static bool scan(struct scanner *scanner, char c, struct job_file *file)
{
    scanner->line += c == '\n';
    if (c == ' ' && !scanner->in_string)
        return false;
    bool was_in_job = in_job(scanner);
    bool was_in_bulk = scanner->bulk_depth;
    (scanner->in_string ? scan_string : scan_structure)(scanner, c);
    if (!was_in_job && in_job(scanner))
        file->row_line = scanner->line;
    if ((was_in_job || in_job(scanner)) && !(was_in_bulk && scanner->bulk_depth))
        g_string_append_c(scanner->text, c);
    return was_in_job && !in_job(scanner);
}

static enum row cut_out_job(struct scanner *scanner, struct job_file *file, GError **error)
{
    struct line *block = &scanner->block;
    g_string_truncate(scanner->text, 0);
    while (scanner->text->len < (size_t)JOB_MAX_MIB << 20 &&
           (block->length || lines_next_block(file->lines, block, error))) {
        block->length--;
        if (scan(scanner, *block->text++, file))
            return ROW_RECORD;
    }
    if (scanner->text->len >= (size_t)JOB_MAX_MIB << 20)
        (void)failure(error, "this job is over %d MiB long; is the JSON damaged?", JOB_MAX_MIB);
    if (*error)
        return ROW_FAILED;
    file->row_line = 0;
    if (!scanner->depth && scanner->saw_list)
        return ROW_END;
    (void)failure(
        error, scanner->depth
                   ? "the JSON is truncated or damaged; dump it again"
                   : "this JSON has no list of `jobs`, as sacct's has; mete knows " KNOWN_FORMATS);
    return ROW_FAILED;
}

static const json_t *at(const json_t *object, const char *key, const char *inner_key)
{
    const json_t *value = json_object_get(object, key);
    return inner_key ? json_object_get(value, inner_key) : value;
}

/* Newer versions wrap a number as {set, infinite, number}. -1 if there is none. */
static int64_t number_of(const json_t *value)
{
    if (json_is_object(value))
        value = json_flag_at(value, "set") && !json_flag_at(value, "infinite")
                    ? at(value, "number", NULL)
                    : NULL;
    int64_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number < 0 || number >= SLURM_NO_VALUE ? -1 : number;
}

static int64_t instant_of(const json_t *value)
{
    return number_of(value) > 0 ? number_of(value) : TIME_NONE;
}

/* Newer versions give a list of words where older ones gave one. NULL if it is empty. */
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(json_is_array(value) ? json_array_get(value, 0) : value);
    return text && *text ? text : NULL;
}

static void read_tres(const json_t *list, struct tres *amounts)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *type = text_of(at(item, "type", NULL));
        const char *kind = text_of(at(item, "name", NULL));
        g_autofree char *name = g_strjoin("/", type, kind, NULL);
        tres_add(amounts, name, json_integer_at(item, "count"));
    }
}

/* As sacct prints it in a table. */
static void write_ids(struct scanner *scanner, int64_t id)
{
    const json_t *job = scanner->job;
    int64_t array = number_of(at(job, "array", "job_id"));
    int64_t task = number_of(at(job, "array", "task_id"));
    int64_t leader = number_of(at(job, "het", "job_id"));
    const char *tasks = text_of(at(job, "array", "task"));
    g_snprintf(scanner->raw_id, sizeof scanner->raw_id, "%" PRId64, id);
    if (array > 0 && task >= 0)
        g_snprintf(scanner->id, sizeof scanner->id, "%" PRId64 "_%" PRId64, array, task);
    else if (array > 0 && tasks)
        g_snprintf(scanner->id, sizeof scanner->id, "%" PRId64 "_[%.32s]", array, tasks);
    else if (leader > 0)
        g_snprintf(scanner->id, sizeof scanner->id, "%" PRId64 "+%" PRId64, leader,
                   MAX(number_of(at(job, "het", "job_offset")), 0));
    else
        g_strlcpy(scanner->id, scanner->raw_id, sizeof scanner->id);
}

static void read_names(const json_t *job, struct draft *draft)
{
    struct job_record *record = &draft->record;
    record->request.name = text_of(at(job, "name", NULL));
    record->request.user = text_of(at(job, "user", NULL));
    if (!record->request.user)
        record->request.user = text_of(at(job, "association", "user"));
    record->request.groups = text_of(at(job, "group", NULL));
    record->request.account = text_of(at(job, "account", NULL));
    record->request.partition = text_of(at(job, "partition", NULL));
    record->request.qos = text_of(at(job, "qos", NULL));
    record->request.reservation = text_of(at(job, "reservation", "name"));
    record->request.licenses = text_of(at(job, "licenses", NULL));
    record->reason = text_of(at(job, "state", "reason"));
    draft->wckey = text_of(at(job, "wckey", "wckey"));
    draft->comment = text_of(at(job, "comment", "job"));
    record->node_list = text_of(at(job, "nodes", NULL));
}

static void read_times(const json_t *time, struct job_record *record)
{
    const json_t *limit = at(time, "limit", NULL);
    record->submit_s = instant_of(at(time, "submission", NULL));
    record->eligible_s = instant_of(at(time, "eligible", NULL));
    record->start_s = instant_of(at(time, "start", NULL));
    record->end_s = instant_of(at(time, "end", NULL));
    if (number_of(at(time, "elapsed", NULL)) >= 0)
        record->runtime_s = number_of(at(time, "elapsed", NULL));
    record->request.time_limit_s = MIN(MAX(number_of(limit), 0) * MINUTE_S, DURATION_MAX_S);
    if (json_is_null(limit) || json_flag_at(limit, "infinite"))
        record->request.time_limit_s = TIME_NEVER;
}

static double seconds_of(const json_t *time)
{
    return MAX(json_number_at(time, "seconds"), 0) +
           MAX(json_number_at(time, "microseconds"), 0) / 1e6;
}

static double count_in(const json_t *list, const char *type, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        double count = json_figure_at(item, "count");
        if (g_strcmp0(text_of(at(item, "type", NULL)), type) == 0 &&
            g_strcmp0(text_of(at(item, "name", NULL)), name) == 0)
            return count >= 0 && count <= (double)MEASURE_MAX ? count : NOT_MEASURED;
    }
    return NOT_MEASURED;
}

/* A step's `requested` is what sacct calls TRESUsageIn, with memory in bytes. */
static struct step_use use_of(const json_t *job)
{
    struct step_use all = NO_STEP_USE;
    const json_t *steps = at(job, "steps", NULL);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const json_t *totals = at(at(step, "tres", "requested"), "total", NULL);
        step_use_add(&all, &(struct step_use){seconds_of(at(step, "time", "total")),
                                              count_in(totals, "mem", NULL) / BYTES_PER_MIB,
                                              count_in(totals, "energy", NULL),
                                              count_in(totals, "gres", "gpuutil")});
    }
    all.cpu_time_s =
        MIN(MAX(all.cpu_time_s, seconds_of(at(job, "time", "total"))), (double)MEASURE_MAX);
    all.energy_j = MAX(all.energy_j, count_in(at(job, "tres", "allocated"), "energy", NULL));
    return all;
}

static int32_t exit_code_of(const json_t *exit)
{
    int64_t signal =
        MAX(number_of(at(exit, "signal", "id")), number_of(at(exit, "signal", "signal_id")));
    if (signal > 0 && signal <= UINT8_MAX)
        return (int32_t)(EXIT_BY_SIGNAL + signal);
    return (int32_t)MIN(number_of(at(exit, "return_code", NULL)), INT32_MAX);
}

/* From 23.11 it is a list: a state, which may be PENDING, and flags that say what became of the
 * run. */
static const char *state_of(const json_t *current)
{
    for (size_t i = 1; i < json_array_size(current); i++) {
        const char *flag = text_of(json_array_get(current, i));
        if (flag && text_list_has("REQUEUED,RESIZING,REVOKED,SPECIAL_EXIT", flag))
            return flag;
    }
    return text_of(current);
}

static void read_outcome(const json_t *job, struct draft *draft, struct losses *losses)
{
    struct job_record *record = &draft->record;
    GError *cause = NULL;
    const char *state = state_of(at(job, "state", "current"));
    draft->has_state = state != NULL;
    draft->missed_deadline = g_strcmp0(state, "DEADLINE") == 0;
    if (state && !value_state(state, &record->state, &cause))
        losses_add(losses, "state", FIELD_STATE, g_steal_pointer(&cause));
    const char *constraint = text_of(at(job, "constraints", NULL));
    if (constraint && !(record->request.features = features_of_constraint(constraint, &cause)))
        losses_add(losses, "constraints", 0, cause);
    record->exit_code = exit_code_of(at(job, "exit_code", NULL));
    draft->use = use_of(job);
}

static bool read_job(struct scanner *scanner, struct draft *draft, GError **error)
{
    if (json_has_more_values(scanner->text->str, scanner->text->len, JOB_VALUES_MAX))
        return failure(error, "a job can hold at most %d values", JOB_VALUES_MAX);
    json_error_t problem;
    g_autofree char *text = g_utf8_make_valid(scanner->text->str, (gssize)scanner->text->len);
    json_decref(scanner->job);
    const json_t *job = scanner->job = json_loads(text, 0, &problem);
    if (!job)
        return failure(error, "this job is not valid JSON: %s", problem.text);
    int64_t id = number_of(at(job, "job_id", NULL));
    if (id < 0 || !json_is_object(at(job, "time", NULL)))
        return failure(error, "it lacks the `job_id` and `time` that sacct gives a job");
    write_ids(scanner, id);
    draft->record.id = scanner->id;
    draft->record.raw_id = scanner->raw_id;
    read_names(job, draft);
    read_times(at(job, "time", NULL), &draft->record);
    read_tres(at(job, "tres", "requested"), &draft->requested_tres);
    read_tres(at(job, "tres", "allocated"), &draft->allocated_tres);
    draft->requested.cpus = (int32_t)CLAMP(number_of(at(job, "required", "CPUs")), 0, INT32_MAX);
    return true;
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    file->origin_s = 0;
    file->ids_are_unique = file->may_have_pieces = true;
    enum row row = cut_out_job(state, file, error);
    if (row != ROW_RECORD)
        return row;
    struct draft draft;
    draft_begin(&draft);
    draft.is_slurms = true;
    if (!read_job(state, &draft, error))
        return ROW_MALFORMED;
    g_auto(Losses) losses = {0};
    read_outcome(((struct scanner *)state)->job, &draft, &losses);
    row = losses_finish_row(&losses, &draft, NULL, file, error);
    *record = draft.record;
    return row;
}

const struct job_format sacct_json_format = {recognise, read_row, free_state};

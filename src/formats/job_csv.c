#include "formats/job_csv.h"

#include "base/text.h"
#include "formats/csv.h"

#define FULL_HEADER                                                                                \
    JOB_CSV_HEADER "raw_id,requested_cpus,requested_gpus,requested_memory,requested_"              \
                   "nodes," JOB_CSV_RUN_HEADER

/* The members that those columns hold under other names. */
#define RENAMED                                                                                    \
    "submit_s,begin_s,eligible_s,start_s,end_s,runtime_s,time_limit_s,memory_mib,cpu_per_core,"    \
    "allocated_cpus,allocated_gpus,allocated_memory_mib,allocated_nodes"

void job_csv_put_text(GString *out, const char *text)
{
    if (text)
        csv_append_text(out, text);
    g_string_append_c(out, ',');
}

void job_csv_put_number(GString *out, double number, bool known)
{
    if (known)
        csv_append_number(out, number);
    g_string_append_c(out, ',');
}

static void put_integer(GString *out, int64_t number, bool known)
{
    if (known)
        csv_append_number(out, (double)number);
    g_string_append_c(out, ',');
}

static void put_times(GString *out, const struct job_record *record, int64_t origin_s)
{
    int64_t begin_s = record->request.begin_s ? record->request.begin_s : TIME_NONE;
    const int64_t instants_s[] = {record->submit_s, begin_s, record->eligible_s, record->start_s,
                                  record->end_s};
    for (size_t i = 0; i < G_N_ELEMENTS(instants_s); i++)
        put_integer(out, instants_s[i] - origin_s, instants_s[i] != TIME_NONE);
    put_integer(out, record->runtime_s, record->runtime_s != TIME_NONE);
    int64_t limit_s = record->request.time_limit_s;
    if (limit_s == TIME_NEVER && record->from_mete)
        job_csv_put_text(out, "UNLIMITED");
    else
        put_integer(out, limit_s, limit_s && limit_s != TIME_NEVER);
}

void job_csv_put_record(GString *out, const struct job_record *record, int64_t origin_s)
{
    const char *const names[] = {record->id,
                                 record->request.name,
                                 record->request.user,
                                 record->request.groups,
                                 record->request.account,
                                 record->request.partition,
                                 record->request.qos,
                                 record->tag};
    const char *const wishes[] = {record->request.cpu_per_core ? "nomultithread" : NULL,
                                  record->request.exclusive ? "yes" : NULL,
                                  record->interactive ? "yes" : NULL,
                                  record->request.gpu_type,
                                  record->request.features,
                                  record->request.licenses,
                                  record->request.reservation};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        job_csv_put_text(out, names[i]);
    put_times(out, record, origin_s);
    put_integer(out, record->request.cpus, record->request.cpus != CPUS_UNKNOWN);
    put_integer(out, record->request.gpus, true);
    put_integer(out, record->request.memory_mib, true);
    put_integer(out, record->request.nodes, record->request.nodes);
    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++)
        job_csv_put_text(out, wishes[i]);
    put_integer(out, record->request.nice, record->request.nice);
    job_csv_put_text(out, record->dependency);
    job_csv_put_text(out, job_state_name(record->state));
}

void job_csv_put_run(GString *out, const struct job_record *record)
{
    job_csv_put_text(out, record->node_list);
    job_csv_put_text(out, record->reason);
    job_csv_put_number(out, record->billing, record->billing >= 0);
}

static void *find_further_fields(void *unused G_GNUC_UNUSED)
{
    GPtrArray *fields = g_ptr_array_new();
    for (const struct job_field *field = record_fields; field->name; field++)
        if (field->flags & IN_HISTORY && !text_list_has(FULL_HEADER RENAMED, field->name))
            g_ptr_array_add(fields, (void *)field);
    g_ptr_array_add(fields, NULL);
    return g_ptr_array_free(fields, false);
}

const struct job_field *const *job_csv_further_fields(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_further_fields, NULL);
}

void job_csv_end_header(GString *out)
{
    for (const struct job_field *const *field = job_csv_further_fields(); *field; field++)
        job_csv_put_text(out, (*field)->name);
    out->str[out->len - 1] = '\n';
}

static void put_field(GString *out, const struct job_field *field, const struct job_record *record)
{
    if (field->type == AS_TEXT) {
        job_csv_put_text(out, *job_field_text(field, record));
        return;
    }
    if (field->type == AS_REAL) {
        job_csv_put_number(out, *job_field_real(field, record),
                           *job_field_real(field, record) >= 0);
        return;
    }
    int64_t number = job_field_number(field, record);
    if (number && field->type == AS_FLAG) {
        job_csv_put_text(out, "yes");
    } else if (number && field->words) {
        g_auto(GStrv) words = g_strsplit(field->words, ",", -1);
        job_csv_put_text(out, words[number]);
    } else {
        put_integer(out, number, number != (field->min == NOT_MEASURED ? NOT_MEASURED : 0));
    }
}

void job_csv_end_row(GString *out, const struct job_record *record)
{
    for (const struct job_field *const *field = job_csv_further_fields(); *field; field++)
        put_field(out, *field, record);
    out->str[out->len - 1] = '\n';
}

void job_csv_put_full_header(GString *out)
{
    job_csv_end_header(g_string_append(out, FULL_HEADER));
}

void job_csv_put_full_row(GString *out, const struct job_record *record)
{
    struct job_record held = *record;
    held.request.cpus = record->allocated_cpus ? record->allocated_cpus : record->request.cpus;
    held.request.gpus = record->allocated_gpus ? record->allocated_gpus : record->request.gpus;
    if (record->allocated_nodes || (record->nodes_are_least && job_record_ran(record)))
        held.request.nodes = record->allocated_nodes;
    held.request.memory_mib =
        record->allocated_memory_mib ? record->allocated_memory_mib : job_record_memory_mib(record);
    job_csv_put_record(out, &held, 0);
    job_csv_put_text(out, record->raw_id);
    put_integer(out, record->request.cpus, record->request.cpus != CPUS_UNKNOWN);
    put_integer(out, record->request.gpus, true);
    put_integer(out, record->request.memory_mib, true);
    put_integer(out, record->request.nodes, record->request.nodes);
    job_csv_put_run(out, record);
    job_csv_end_row(out, record);
}

#include "formats/job_csv.h"

#include "formats/csv.h"

void job_csv_put_text(GString *out, const char *text)
{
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
    job_csv_put_number(out, (double)number, known);
}

static void put_times(GString *out, const struct job_record *record, int64_t origin_s)
{
    const int64_t instants_s[] = {record->submit_s, record->begin_s, record->eligible_s,
                                  record->start_s, record->end_s};
    for (size_t i = 0; i < G_N_ELEMENTS(instants_s); i++)
        put_integer(out, instants_s[i] - origin_s, instants_s[i] != TIME_NONE);
    put_integer(out, record->runtime_s, record->runtime_s != TIME_NONE);
    put_integer(out, record->time_limit_s,
                record->time_limit_s && record->time_limit_s != TIME_NEVER);
}

void job_csv_put_record(GString *out, const struct job_record *record, int64_t origin_s)
{
    const char *const names[] = {record->id,      record->name,      record->user, record->groups,
                                 record->account, record->partition, record->qos,  record->tag};
    const char *const wishes[] = {record->cpu_per_core ? "nomultithread" : NULL,
                                  record->exclusive ? "yes" : NULL,
                                  record->interactive ? "yes" : NULL,
                                  record->gpu_type,
                                  record->features,
                                  record->licenses,
                                  record->reservation};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        job_csv_put_text(out, names[i]);
    put_times(out, record, origin_s);
    put_integer(out, record->cpus, record->cpus != CPUS_UNKNOWN);
    put_integer(out, record->gpus, true);
    put_integer(out, record->memory_mib, true);
    put_integer(out, record->nodes, record->nodes);
    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++)
        job_csv_put_text(out, wishes[i]);
    put_integer(out, record->nice, record->nice);
    job_csv_put_text(out, record->dependency);
    job_csv_put_text(out, job_state_name(record->state));
}

void job_csv_end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}

void job_csv_put_full_row(GString *out, const struct job_record *record)
{
    struct job_record held = *record;
    held.cpus = record->allocated_cpus ? record->allocated_cpus : record->cpus;
    held.gpus = record->allocated_gpus ? record->allocated_gpus : record->gpus;
    held.nodes = record->allocated_nodes ? record->allocated_nodes : record->nodes;
    if (record->allocated_memory_mib)
        held.memory_mib = record->allocated_memory_mib;
    job_csv_put_record(out, &held, 0);
    job_csv_put_text(out, record->raw_id);
    put_integer(out, record->cpus, record->cpus != CPUS_UNKNOWN);
    put_integer(out, record->gpus, true);
    put_integer(out, record->memory_mib, true);
    put_integer(out, record->nodes, record->nodes);
    job_csv_end_row(out);
}

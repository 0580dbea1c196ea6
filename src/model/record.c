#include "model/record.h"

struct job_record job_record_blank(void)
{
    return (struct job_record){
        .submit_s = TIME_NONE,
        .begin_s = TIME_NONE,
        .eligible_s = TIME_NONE,
        .start_s = TIME_NONE,
        .end_s = TIME_NONE,
        .runtime_s = TIME_NONE,
        .cpus = CPUS_UNKNOWN,
        .state = JOB_COMPLETED,
    };
}

void job_record_keep(struct job_record *record, GStringChunk *strings)
{
    const char **repeating[] = {
        &record->name,      &record->user,     &record->groups,   &record->account,
        &record->partition, &record->qos,      &record->tag,      &record->reservation,
        &record->gpu_type,  &record->features, &record->licenses, &record->dependency,
    };
    record->id = g_string_chunk_insert(strings, record->id);
    for (size_t i = 0; i < G_N_ELEMENTS(repeating); i++)
        if (*repeating[i])
            *repeating[i] = g_string_chunk_insert_const(strings, *repeating[i]);
}

bool job_record_ran(const struct job_record *record)
{
    return record->runtime_s > 0 || (record->runtime_s == 0 && record->start_s != TIME_NONE);
}

struct job_request job_record_request(const struct job_record *record)
{
    return (struct job_request){
        .name = record->name,
        .user = record->user,
        .groups = record->groups,
        .account = record->account,
        .partition = record->partition,
        .qos = record->qos,
        .reservation = record->reservation,
        .cpus = record->cpus,
        .nodes = record->nodes,
        .gpus = record->gpus,
        .gpu_type = record->gpu_type,
        .memory_basis = record->memory_mib ? MEMORY_TOTAL : MEMORY_DEFAULT,
        .memory_mib = record->memory_mib,
        .features = record->features,
        .licenses = record->licenses,
        .cpu_per_core = record->cpu_per_core,
        .exclusive = record->exclusive,
        .time_limit_s = record->time_limit_s,
        .begin_s = record->begin_s == TIME_NONE ? 0 : record->begin_s,
        .nice = record->nice,
    };
}

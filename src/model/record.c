#include "model/record.h"

#include <string.h>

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
    if (record->raw_id)
        record->raw_id = g_string_chunk_insert(strings, record->raw_id);
    bool user_is_account = record->account == record->user;
    if (user_is_account)
        record->account = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(repeating); i++)
        if (*repeating[i])
            *repeating[i] = g_string_chunk_insert_const(strings, *repeating[i]);
    if (user_is_account)
        record->account = record->user;
}

void job_record_shift(struct job_record *record, int64_t by_s)
{
    int64_t *instants_s[] = {&record->submit_s, &record->begin_s, &record->eligible_s,
                             &record->start_s, &record->end_s};
    for (size_t i = 0; i < G_N_ELEMENTS(instants_s); i++)
        if (*instants_s[i] != TIME_NONE)
            *instants_s[i] += by_s;
}

bool job_record_ran(const struct job_record *record)
{
    return record->runtime_s > 0 || (record->runtime_s == 0 && record->start_s != TIME_NONE);
}

static void complete_times(struct job_record *record)
{
    bool started = record->start_s != TIME_NONE;
    bool ended = record->end_s != TIME_NONE;
    if (record->runtime_s == TIME_NONE) {
        if (started && ended)
            record->runtime_s = record->end_s - record->start_s;
    } else if (started && !ended && !job_record_unfinished(record)) {
        record->end_s = record->start_s + record->runtime_s;
    } else if (!started && ended && record->runtime_s > 0) {
        record->start_s = record->end_s - record->runtime_s;
    }
}

void job_record_complete(struct job_record *record)
{
    complete_times(record);
    if (record->cpus <= 0 && record->allocated_cpus)
        record->cpus = record->allocated_cpus;
    record->gpus = record->gpus ? record->gpus : record->allocated_gpus;
    record->nodes = record->nodes ? record->nodes : record->allocated_nodes;
    record->memory_mib = record->memory_mib ? record->memory_mib : record->allocated_memory_mib;
    /* Without any times, a file does not say whether the job ran. */
    if (!job_record_ran(record) && (record->runtime_s == 0 || record->submit_s != TIME_NONE) &&
        record->start_s == TIME_NONE) {
        record->allocated_cpus = record->allocated_gpus = record->allocated_nodes = 0;
        record->allocated_memory_mib = 0;
        return;
    }
    if (!record->allocated_cpus)
        record->allocated_cpus = MAX(record->cpus, 0);
    if (!record->allocated_gpus)
        record->allocated_gpus = record->gpus;
    if (!record->allocated_nodes)
        record->allocated_nodes = record->nodes;
    if (!record->allocated_memory_mib)
        record->allocated_memory_mib = record->memory_mib;
}

static uint32_t field_if(bool present, enum record_field field)
{
    return present ? field : 0;
}

uint32_t job_record_fields(const struct job_record *record)
{
    return field_if(record->name, FIELD_NAME) |
           field_if(record->user && strcmp(record->user, UNKNOWN_USER) != 0, FIELD_USER) |
           field_if(record->account, FIELD_ACCOUNT) | field_if(record->partition, FIELD_PARTITION) |
           field_if(record->qos, FIELD_QOS) | field_if(record->tag, FIELD_TAG) |
           field_if(record->submit_s != TIME_NONE, FIELD_SUBMIT) |
           field_if(record->eligible_s != TIME_NONE, FIELD_ELIGIBLE) |
           field_if(record->start_s != TIME_NONE, FIELD_START) |
           field_if(record->end_s != TIME_NONE, FIELD_END) |
           field_if(record->runtime_s != TIME_NONE, FIELD_RUNTIME) |
           field_if(record->time_limit_s, FIELD_TIME_LIMIT) |
           field_if(record->cpus != CPUS_UNKNOWN, FIELD_CPUS) | field_if(record->gpus, FIELD_GPUS) |
           field_if(record->memory_mib, FIELD_MEMORY) | field_if(record->nodes, FIELD_NODES);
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

#include "model/record.h"

#include "base/size.h"
#include "model/policy.h"

#include <string.h>

G_STATIC_ASSERT(offsetof(struct job_record, request) == 0);
G_STATIC_ASSERT(sizeof(enum job_state) == sizeof(int32_t));

#define DESCRIBE_ASKED(...) DESCRIBE_FIELD(struct job_request, __VA_ARGS__)
#define DESCRIBE_OWN(...) DESCRIBE_FIELD(struct job_record, __VA_ARGS__)
const struct job_field record_fields[] = {JOB_FIELDS(DESCRIBE_ASKED)
                                              RECORD_FIELDS(DESCRIBE_OWN){0}};

static inline void keep_text(const char **text, GStringChunk *strings)
{
    if (text && *text)
        *text = g_string_chunk_insert_const(strings, *text);
}

void job_record_keep(struct job_record *record, GStringChunk *strings)
{
#define KEEP_ASKED(type, member, ...) keep_text(TEXT_AT(&record->request.member), strings);
#define KEEP_OWN(type, member, ...) keep_text(TEXT_AT(&record->member), strings);
    JOB_FIELDS(KEEP_ASKED)
    RECORD_FIELDS(KEEP_OWN)
}

/* Byte by byte, as texts are short, and a wide read would wait for the write that ended the cell.
 */
static inline void copy_text(const char **text, struct text_room *room)
{
    if (!text || !*text)
        return;
    char *to = room->next;
    for (const char *from = *text; to < room->end;) {
        if (!(*to++ = *from++)) {
            *text = room->next;
            room->next = to;
            return;
        }
    }
    room->next = room->end;
    *text = g_string_chunk_insert(room->overflow, *text);
}

void job_record_copy_texts(struct job_record *record, struct text_room *room)
{
    struct text_room left = *room; /* which no copied byte can alias */
#define COPY_ASKED(type, member, ...) copy_text(TEXT_AT(&record->request.member), &left);
#define COPY_OWN(type, member, ...) copy_text(TEXT_AT(&record->member), &left);
    JOB_FIELDS(COPY_ASKED)
    RECORD_FIELDS(COPY_OWN)
    *room = left;
}

void job_record_forget_run(struct job_record *record)
{
    record->start_s = record->end_s = record->runtime_s = TIME_NONE;
    record->node_list = record->allocated_gpu_type = record->reason = NULL;
    record->billing = record->imported_usage_rate = record->cpu_time_s = NOT_MEASURED;
    record->peak_memory_mib = record->energy_j = record->gpu_util = NOT_MEASURED;
    record->exit_code = NOT_MEASURED;
    record->is_near_miss = false;
}

bool job_record_ran(const struct job_record *record)
{
    return record->runtime_s > 0 || (record->runtime_s == 0 && record->start_s != TIME_NONE);
}

bool job_record_ran_untimed(const struct job_record *record)
{
    if (job_record_ran(record) || record->from_mete || record->from_swf)
        return false;
    if (record->start_s != TIME_NONE || record->cpu_time_s > 0 || record->peak_memory_mib > 0)
        return true;
    enum job_state state = record->state;
    if (state == JOB_FAILED || state == JOB_NODE_FAIL)
        return record->runtime_s == TIME_NONE;
    return state == JOB_COMPLETED || state == JOB_RUNNING || state == JOB_TIMEOUT ||
           state == JOB_OUT_OF_MEMORY || state == JOB_PREEMPTED;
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

static void complete_request(struct job_record *record)
{
    struct job_request *request = &record->request;
    if (request->cpus <= 0 && record->allocated_cpus)
        request->cpus = record->allocated_cpus;
    if (record->from_mete)
        return;
    request->gpus = request->gpus ? request->gpus : record->allocated_gpus;
    request->nodes = request->nodes ? request->nodes : record->allocated_nodes;
    if (!request->memory_mib && request->memory_basis <= MEMORY_TOTAL)
        request->memory_mib = record->allocated_memory_mib;
}

void job_record_complete(struct job_record *record)
{
    complete_times(record);
    complete_request(record);
    /* Without any times, a file does not say whether the job ran. */
    if (!job_record_ran(record) && (record->runtime_s == 0 || record->submit_s != TIME_NONE) &&
        !job_record_ran_untimed(record)) {
        record->allocated_cpus = record->allocated_gpus = record->allocated_nodes = 0;
        record->allocated_memory_mib = 0;
        return;
    }
    if (!record->allocated_cpus)
        record->allocated_cpus = MAX(record->request.cpus, 0);
    if (!record->allocated_gpus)
        record->allocated_gpus = record->request.gpus;
    if (!record->allocated_nodes && !record->nodes_are_least)
        record->allocated_nodes = record->request.nodes;
    if (!record->allocated_memory_mib)
        record->allocated_memory_mib = job_record_memory_mib(record);
}

static uint32_t field_if(bool present, enum record_field field)
{
    return present ? field : 0;
}

uint32_t job_record_fields(const struct job_record *record)
{
    return field_if(record->request.name, FIELD_NAME) |
           field_if(record->request.user && strcmp(record->request.user, UNKNOWN_USER) != 0,
                    FIELD_USER) |
           field_if(record->from_mete, FIELD_NEAR_MISS) |
           field_if(record->request.account, FIELD_ACCOUNT) |
           field_if(record->request.partition, FIELD_PARTITION) |
           field_if(record->request.qos, FIELD_QOS) | field_if(record->tag, FIELD_TAG) |
           field_if(record->submit_s != TIME_NONE, FIELD_SUBMIT) |
           field_if(record->eligible_s != TIME_NONE, FIELD_ELIGIBLE) |
           field_if(record->start_s != TIME_NONE, FIELD_START) |
           field_if(record->end_s != TIME_NONE, FIELD_END) |
           field_if(record->runtime_s != TIME_NONE, FIELD_RUNTIME) |
           field_if(record->request.time_limit_s, FIELD_TIME_LIMIT) |
           field_if(record->request.cpus != CPUS_UNKNOWN, FIELD_CPUS) |
           field_if(record->request.gpus | record->allocated_gpus, FIELD_GPUS) |
           field_if(record->request.memory_mib | record->allocated_memory_mib, FIELD_MEMORY) |
           field_if(record->request.nodes | record->allocated_nodes, FIELD_NODES);
}

int64_t job_record_memory_mib(const struct job_record *record)
{
    const struct job_request *request = &record->request;
    if (request->memory_basis != MEMORY_PER_NODE)
        return request->memory_mib;
    int32_t nodes = MAX(1, request->nodes ? request->nodes : record->allocated_nodes);
    return MIN(request->memory_mib, SIZE_MAX_MIB / nodes) * nodes;
}

void job_record_total_memory(struct job_record *record)
{
    bool is_whole = record->request.memory_basis == MEMORY_WHOLE_NODE;
    record->request.memory_mib =
        is_whole ? record->allocated_memory_mib : job_record_memory_mib(record);
    record->request.memory_basis = MEMORY_DEFAULT;
}

void job_record_ask_for_allocation(struct job_record *record)
{
    record->request.gpus = record->allocated_gpus;
    record->request.nodes = record->allocated_nodes;
    record->request.memory_mib = record->allocated_memory_mib;
    record->request.memory_basis = MEMORY_DEFAULT;
}

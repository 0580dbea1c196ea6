#include "formats/jobs/run_filter.h"

#include <string.h>

#define FIRST_CAPACITY 1024
/* Earlier instants are not dates: they count from the start of some trace. */
#define FIRST_REAL_DATE_S (10 * YEAR_S)

/* A job's runs share `job`, so they lie together in the table. */
struct run_key {
    uint64_t job; /* never 0 */
    uint32_t start; /* 0 if it has none */
    uint16_t outcome;
    uint16_t file;
};

struct held_run {
    struct run_key key;
    struct job_record record;
    struct row_origin origin;
};

struct run_filter {
    struct run_key *slots; /* open addressing */
    size_t capacity;       /* a power of two */
    size_t count;
    GHashTable *held_by_job; /* the last unfinished record of each job */
    GPtrArray *held;
    guint taken;
    GStringChunk *strings;
};

struct run_filter *run_filter_new(void)
{
    struct run_filter *filter = g_new0(struct run_filter, 1);
    filter->capacity = FIRST_CAPACITY;
    filter->slots = g_new0(struct run_key, filter->capacity);
    filter->held_by_job = g_hash_table_new(g_int64_hash, g_int64_equal);
    filter->held = g_ptr_array_new_with_free_func(g_free);
    filter->strings = g_string_chunk_new(1 << 16);
    return filter;
}

void run_filter_free(struct run_filter *filter)
{
    if (!filter)
        return;
    g_free(filter->slots);
    g_hash_table_unref(filter->held_by_job);
    g_ptr_array_unref(filter->held);
    g_string_chunk_free(filter->strings);
    g_free(filter);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

/* The tasks of an array that still wait, `12_[3-9]`, are one record under a changing name. */
static uint64_t mix_name(uint64_t hash, const char *text)
{
    for (; *text && !(text[0] == '_' && text[1] == '['); text++)
        hash = mix(hash, (unsigned char)*text);
    return mix(hash, (unsigned char)*text);
}

static struct run_key key_of(const struct job_record *record, int file_number)
{
    struct run_key key = {.file = (uint16_t)file_number};
    bool started = record->start_s != TIME_NONE;
    key.job = mix(mix_name(1, record->id), (uint64_t)record->submit_s);
    key.start = started ? (uint32_t)record->start_s + 1 : 0;
    /* Without a real date an id says little, as made-up workloads all count from 1. */
    if (record->submit_s < FIRST_REAL_DATE_S && record->start_s < FIRST_REAL_DATE_S &&
        record->submit_s != TIME_NONE)
        key.job = mix_name(key.job, record->user);
    if (record->start_s < FIRST_REAL_DATE_S)
        key.outcome = (uint16_t)mix(mix(mix(1, (uint64_t)MAX(record->runtime_s, 0)), record->state),
                                    (uint64_t)record->allocated_cpus);
    key.job += !key.job;
    return key;
}

static struct run_key *first_slot(const struct run_filter *filter, uint64_t job)
{
    return &filter->slots[job & (filter->capacity - 1)];
}

static struct run_key *next_slot(const struct run_filter *filter, struct run_key *slot)
{
    return slot + 1 == filter->slots + filter->capacity ? filter->slots : slot + 1;
}

static void grow(struct run_filter *filter)
{
    g_autofree struct run_key *old = filter->slots;
    size_t old_capacity = filter->capacity;
    filter->capacity *= 2;
    filter->slots = g_new0(struct run_key, filter->capacity);
    for (size_t i = 0; i < old_capacity; i++) {
        if (!old[i].job)
            continue;
        struct run_key *slot = first_slot(filter, old[i].job);
        while (slot->job)
            slot = next_slot(filter, slot);
        *slot = old[i];
    }
}

/* In SWF every line of one file is a job. */
static enum verdict offer_finished(struct run_filter *filter, struct run_key key, bool from_swf)
{
    struct run_key *slot = first_slot(filter, key.job);
    for (; slot->job; slot = next_slot(filter, slot))
        if (slot->job == key.job && slot->start == key.start && slot->outcome == key.outcome)
            return from_swf && slot->file == key.file ? RUN_IS_NEW : RUN_IS_REPEATED;
    *slot = key;
    if (++filter->count > filter->capacity / 4 * 3)
        grow(filter);
    return RUN_IS_NEW;
}

/* Of two looks at an unfinished job, the later one shows it further on. */
static bool is_further_on(const struct job_record *a, const struct job_record *b)
{
    if (a->start_s != b->start_s)
        return a->start_s > b->start_s;
    return a->runtime_s != b->runtime_s ? a->runtime_s > b->runtime_s : a->state > b->state;
}

enum verdict run_filter_offer(struct run_filter *filter, const struct job_record *record,
                              const struct row_origin *origin)
{
    struct run_key key = key_of(record, origin->file_number);
    if (!job_record_unfinished(record))
        return offer_finished(filter, key, record->from_swf);
    struct held_run *held = g_hash_table_lookup(filter->held_by_job, &key.job);
    if (held && !is_further_on(record, &held->record))
        return RUN_IS_REPEATED;
    if (!held) {
        held = g_new(struct held_run, 1);
        held->key = key;
        g_ptr_array_add(filter->held, held);
        g_hash_table_insert(filter->held_by_job, &held->key.job, held);
    }
    *held = (struct held_run){key, *record, *origin};
    job_record_keep(&held->record, filter->strings);
    return RUN_IS_HELD;
}

/* A look at a job is out of date once a run that began then or later has ended. */
static bool was_finished(const struct run_filter *filter, const struct run_key *key)
{
    for (struct run_key *slot = first_slot(filter, key->job); slot->job;
         slot = next_slot(filter, slot))
        if (slot->job == key->job && slot->start >= key->start)
            return true;
    return false;
}

bool run_filter_take_held(struct run_filter *filter, struct job_record *record,
                          struct row_origin *origin)
{
    while (filter->taken < filter->held->len) {
        const struct held_run *held = filter->held->pdata[filter->taken++];
        if (!was_finished(filter, &held->key)) {
            *record = held->record;
            *origin = held->origin;
            return true;
        }
    }
    return false;
}
